/* The stages of a rule, which a row goes through one by one. */
#include "exec/journal.h"

typedef struct Throttle {
    Time until;
    bool has_kept;
} Throttle;

static size_t lay_out(Evaluator *ev, const Stage *stage, StageShape *shape) {
    const SlidingPlan *sliding = stage->sliding;
    switch (stage->kind) {
    case STAGE_WHEN:
        return sizeof(int64_t);
    case STAGE_THROTTLE:
        return sizeof(Throttle);
    case STAGE_SLIDING:
        shape->series = series_shape(ev, &sliding->series, sliding->size.measure != MEASURE_ALL);
        shape->hold =
            sliding->size.measure == MEASURE_TIME &&
                    (sliding->offset.measure == MEASURE_TIME || sliding->offset.amount == 0)
                ? time_plus(sliding->size.amount, sliding->offset.amount)
                : TIME_NEVER;
        return shape->series.state_size;
    case STAGE_GROUP:
        shape->group = group_shape(ev, stage->group);
        return shape->group.state_size;
    default:
        return 0;
    }
}

void stages_lay_out(Operator *op) {
    op->stage_shapes = NEW_ARRAY(op->rt->cx, StageShape, op->rule->stages.count);
    EACH (stage, op->rule->stages) {
        op->prints_key |= stage->kind == STAGE_GROUP;
    }
    op->matcher_offset = op->prints_key ? sizeof(Value) : 0;
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        op->stage_shapes[i].offset = (uint32_t)op->matcher_offset;
        op->matcher_offset += lay_out(op->rt->ev, &op->rule->stages.items[i], &op->stage_shapes[i]);
    }
}

static Time sliding_hold(const StageShape *shape, Time newest) {
    return shape->hold == TIME_NEVER ? TIME_NEVER : time_plus(newest, shape->hold);
}

/* Until when a stage's state makes a difference. */
static Time hold_of(const Operator *op, uint32_t stage) {
    const StageShape *shape = &op->stage_shapes[stage];
    const void *state = stage_state(op, op->state, stage);
    const Series *series = state;
    switch (op->rule->stages.items[stage].kind) {
    case STAGE_WHEN:
        return *(const bool *)state ? TIME_NEVER : TIME_MIN;
    case STAGE_THROTTLE:
        return ((const Throttle *)state)->has_kept ? ((const Throttle *)state)->until : TIME_MIN;
    case STAGE_SLIDING:
        return series->appended > 0
                   ? sliding_hold(shape,
                                  series_row(&shape->series, series, series->appended - 1)->time)
                   : TIME_MIN;
    case STAGE_GROUP:
        return ((const Group *)state)->is_open ? TIME_NEVER : TIME_MIN;
    default:
        return TIME_MIN;
    }
}

void stages_update_hold(const Operator *op) {
    Time until = TIME_MIN;
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        Time hold = hold_of(op, i);
        until = hold > op->rt->now.time ? MAX(until, hold) : until;
    }
    op->state->held_until = until;
}

static void empty_stage(const Operator *op, State *state, uint32_t stage) {
    void *own = stage_state(op, state, stage);
    switch (op->rule->stages.items[stage].kind) {
    case STAGE_WHEN:
        *(bool *)own = false;
        break;
    case STAGE_THROTTLE:
        ((Throttle *)own)->has_kept = false;
        break;
    case STAGE_SLIDING:
        series_destroy(&op->stage_shapes[stage].series, own);
        break;
    case STAGE_GROUP:
        group_destroy(&op->stage_shapes[stage].group, own);
        break;
    default:
        break;
    }
}

void stages_destroy(const Operator *op, State *state) {
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        empty_stage(op, state, i);
    }
}

void stages_serialize(const Operator *op, State *state, Snapshot *s) {
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        void *own = stage_state(op, state, i);
        switch (op->rule->stages.items[i].kind) {
        case STAGE_WHEN:
            SNAPSHOT(s, *(bool *)own);
            break;
        case STAGE_THROTTLE:
            SNAPSHOT(s, ((Throttle *)own)->until);
            SNAPSHOT(s, ((Throttle *)own)->has_kept);
            break;
        case STAGE_SLIDING:
            series_serialize(&op->stage_shapes[i].series, own, s);
            break;
        case STAGE_GROUP:
            group_serialize(&op->stage_shapes[i].group, own, s);
            break;
        default:
            break;
        }
    }
}

/* Sessions close. Open windows still finish, and no more are filled in. */
void stages_forget(Operator *op, Time time) {
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        Group *group =
            op->rule->stages.items[i].kind == STAGE_GROUP ? stage_state(op, op->state, i) : NULL;
        if (!group) {
            empty_stage(op, op->state, i);
        } else if (group->is_open && group->end == TIME_NEVER) {
            group_stage_close(op, i, time, time);
        } else {
            group->is_filling = false;
        }
    }
    stages_update_hold(op);
}

static bool passes_when(Operator *op, uint32_t stage) {
    bool *was_true = stage_state(op, op->state, stage);
    bool is_true = evaluate_condition(op->rt->ev, op->rule->stages.items[stage].expr);
    if (is_true == *was_true) {
        return false;
    }
    *was_true = is_true;
    stages_update_hold(op);
    return is_true;
}

static bool passes_throttle(Operator *op, uint32_t stage, Time time) {
    Throttle *throttle = stage_state(op, op->state, stage);
    if (throttle->has_kept && time < throttle->until) {
        return false;
    }
    *throttle = (Throttle){time_plus(time, op->rule->stages.items[stage].duration), true};
    stages_update_hold(op);
    return true;
}

static void explode(Operator *op, const Event *event, uint32_t stage) {
    Evaluator *ev = op->rt->ev;
    Value value = evaluate(ev, op->rule->stages.items[stage].expr);
    Value list = value_as_list(&value);
    ArenaMark mark = arena_mark(&ev->arena);
    for (uint32_t i = 0; i < list.length; i++) {
        op->slots[op->rule->stages.items[stage].slot] = list.items[i];
        stages_run(op, event, stage + 1);
        arena_rewind(&ev->arena, mark);
    }
}

void stages_emit(Operator *op, const Event *event) {
    Runtime *rt = op->rt;
    op->latest = event->head->time;
    if (rt->journal && op->hands_on_rows) {
        journal_add_row(op, event);
        return;
    }
    if (op->rule->row) {
        Stamp stamp = {event->head->time, rt->now.phase, rt->now.cause, op->number,
                       op->totals.rows};
        rt->sink.take(rt->sink.user, &stamp, record_of_row(op, rt->ev));
    }
    count_rows(op, 1);
    if (rt->program->streams.items[op->rule->stream].is_read) {
        derive_row(op, event);
    }
}

void stages_run(Operator *op, const Event *event, uint32_t first_stage) {
    Evaluator *ev = op->rt->ev;
    ev->event = event;
    ev->slots = op->slots;
    for (uint32_t i = first_stage; i < op->rule->stages.count; i++) {
        const Stage *stage = &op->rule->stages.items[i];
        bool passes = true;
        switch (stage->kind) {
        case STAGE_WHERE:
            passes = evaluate_condition(ev, stage->expr);
            break;
        case STAGE_WHEN:
            passes = passes_when(op, i);
            break;
        case STAGE_THROTTLE:
            passes = passes_throttle(op, i, event->head->time);
            break;
        case STAGE_SET:
            op->slots[stage->slot] = evaluate(ev, stage->expr);
            break;
        case STAGE_EXPLODE:
            explode(op, event, i);
            return;
        case STAGE_TALLY:
            count_rows(op, MIN((uint64_t)evaluate(ev, stage->expr).integer,
                               op->rule->is_printed ? op->rt->sink.limit : UINT64_MAX));
            return;
        case STAGE_SLIDING:
            series_slide(&op->stage_shapes[i].series, stage_state(op, op->state, i),
                         stage->sliding);
            op->state->held_until =
                MAX(op->state->held_until, sliding_hold(&op->stage_shapes[i], event->head->time));
            break;
        case STAGE_GROUP:
            group_stage_add(op, i, event);
            return;
        }
        if (!passes) {
            return;
        }
    }
    stages_emit(op, event);
}
