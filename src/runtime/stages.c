/* The stages of a rule, which a row goes through one by one. */
#include "runtime/operators.h"

typedef struct Throttle {
    Time until;
    bool has_kept;
} Throttle;

static size_t state_size_of(const Stage *stage) {
    return stage->kind == STAGE_WHEN       ? sizeof(int64_t)
           : stage->kind == STAGE_THROTTLE ? sizeof(Throttle)
                                           : 0;
}

void stages_lay_out(Operator *op) {
    op->stage_offsets = NEW_ARRAY(op->rt->cx, uint32_t, op->rule->stages.count);
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        op->stage_offsets[i] = (uint32_t)op->matcher_offset;
        op->matcher_offset += state_size_of(&op->rule->stages.items[i]);
    }
}

static void *state_of_stage(const Operator *op, uint32_t stage) {
    return op->state->parts + op->stage_offsets[stage];
}

/* A WHEN that was true is needed for ever, and a THROTTLE until it lets rows through again. */
static void update_hold(const Operator *op) {
    Time until = TIME_DAWN;
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        StageKind kind = op->rule->stages.items[i].kind;
        if (kind == STAGE_WHEN && *(bool *)state_of_stage(op, i)) {
            until = TIME_NEVER;
        } else if (kind == STAGE_THROTTLE) {
            const Throttle *throttle = state_of_stage(op, i);
            until = throttle->has_kept && throttle->until > op->rt->now.time
                        ? MAX(until, throttle->until)
                        : until;
        }
    }
    op->state->held_until = until;
}

void stages_forget(const Operator *op, State *state) {
    memset(state->parts, 0, op->matcher_offset);
    state->held_until = TIME_DAWN;
}

static bool passes_when(Operator *op, uint32_t stage) {
    bool *was_true = state_of_stage(op, stage);
    bool is_true = evaluate_condition(op->rt->ev, op->rule->stages.items[stage].program);
    if (is_true == *was_true) {
        return false;
    }
    *was_true = is_true;
    update_hold(op);
    return is_true;
}

static bool passes_throttle(Operator *op, uint32_t stage, Time time) {
    Throttle *throttle = state_of_stage(op, stage);
    if (throttle->has_kept && time < throttle->until) {
        return false;
    }
    *throttle = (Throttle){time_plus(time, op->rule->stages.items[stage].duration), true};
    update_hold(op);
    return true;
}

static void explode(Operator *op, const Event *event, uint32_t stage) {
    Evaluator *ev = op->rt->ev;
    Value value = evaluate(ev, op->rule->stages.items[stage].program);
    Value list = value_as_list(&value);
    ArenaMark mark = arena_mark(&ev->arena);
    for (uint32_t i = 0; i < list.length; i++) {
        op->slots[op->rule->stages.items[stage].slot] = list.items[i];
        stages_run(op, event, stage + 1);
        arena_rewind(&ev->arena, mark);
    }
}

static void emit_row(Operator *op, const Event *event) {
    Runtime *rt = op->rt;
    rt->last_row_time = rt->now.time;
    if (op->rule->row.length > 0) {
        rt->now.rule = op->number;
        rt->now.ordinal = op->totals.rows;
        rt->sink.take(rt->sink.user, &rt->now, evaluate(rt->ev, op->rule->row));
    }
    count_row(op);
    if (rt->plan->streams.items[op->rule->stream].is_read) {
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
            passes = evaluate_condition(ev, stage->program);
            break;
        case STAGE_WHEN:
            passes = passes_when(op, i);
            break;
        case STAGE_THROTTLE:
            passes = passes_throttle(op, i, event->head->time);
            break;
        case STAGE_SET:
            op->slots[stage->slot] = evaluate(ev, stage->program);
            break;
        case STAGE_EXPLODE:
            explode(op, event, i);
            return;
        }
        if (!passes) {
            return;
        }
    }
    emit_row(op, event);
}
