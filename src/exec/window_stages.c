/* AGGREGATE among a rule's stages: when its groups close, and the rows that they then give. */
#include "exec/operators.h"

static Group *group_of(const Operator *op, uint32_t stage) {
    return stage_state(op, op->state, stage);
}

/* One timer for each window. One whose window has closed by other means does nothing. */
static void set_timer(Operator *op, uint32_t stage) {
    const Group *group = group_of(op, stage);
    size_t used_before = op->rt->cx->used;
    if (group->is_open && group->end != TIME_NEVER) {
        state_add_timer(op, op->state,
                        (Timer){group->end, PHASE_CLOSE, (uint16_t)stage, op->number, group->oldest,
                                op->state});
    }
    /* The heap of timers is not this key's. */
    op->state->bytes -= op->rt->cx->used - used_before;
}

void group_stage_emit(Operator *op, uint32_t stage, Time time, Time window) {
    Runtime *rt = op->rt;
    const GroupPlan *plan = op->rule->stages.items[stage].group;
    for (uint32_t i = 0; i < op->partitioner->keys.width; i++) {
        op->slots[plan->first_key_slot + i] = state_key(op, op->state)[i];
    }
    op->slots[plan->window_slot] = value_time(window);
    EventHead head = {time, 0, op->rule->stream, NO_SOURCE};
    Event event = {.head = &head,
                   .order = next_order(rt),
                   .ends_window = plan->within || plan->follows_trends};
    stages_run(op, &event, stage + 1);
}

void group_stage_close(Operator *op, uint32_t stage, Time time, Time window) {
    Runtime *rt = op->rt;
    const GroupShape *shape = &op->stage_shapes[stage].group;
    Group *group = group_of(op, stage);
    const Event *arriving = rt->ev->event;
    ArenaMark mark = arena_mark(&rt->ev->arena);
    group_results(shape, group, op->slots);
    group_stage_emit(op, stage, time, window);
    arena_rewind(&rt->ev->arena, mark);
    rt->ev->event = arriving;
    group_advance(shape, group, rt->horizon);
    set_timer(op, stage);
    stages_update_hold(op);
}

void group_stage_close_due(Operator *op, uint32_t stage, Time time) {
    const Group *group = group_of(op, stage);
    while (group->is_open && group->end <= time) {
        group_stage_close(op, stage, group->end,
                          hopping_start(&op->stage_shapes[stage].group.hopping, group->window));
    }
}

void group_stage_add(Operator *op, uint32_t stage, const Event *event) {
    Group *group = group_of(op, stage);
    Time time = event->head->time - event->ends_window;
    /* The row for an empty input has no time, and so is in no window. */
    if (time == TIME_MIN && op->rule->stages.items[stage].group->within) {
        return;
    }
    group_stage_close_due(op, stage, time);
    bool was_open = group->is_open;
    group_add(&op->stage_shapes[stage].group, group, op->rt->ev, time);
    if (!was_open) {
        set_timer(op, stage);
        stages_update_hold(op);
    }
}

static bool lasts_as_long_as_key(const Stage *stage) {
    return stage->kind == STAGE_GROUP && !stage->group->within && !stage->group->follows_trends;
}

uint32_t next_lasting_group(const Operator *op, uint32_t from) {
    while (from < op->rule->stages.count && !lasts_as_long_as_key(&op->rule->stages.items[from])) {
        from++;
    }
    return from;
}
