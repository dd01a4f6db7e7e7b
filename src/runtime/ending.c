/* The end of input: rule by rule, windows, runs and groups close, and the clock stays. */
#include "runtime/operators.h"

typedef struct Closing {
    uint64_t oldest;
    State *state;
} Closing;

typedef ARRAY(Closing) Closings;

static int oldest_first(const void *a, const void *b) {
    return COMPARE(((const Closing *)a)->oldest, ((const Closing *)b)->oldest);
}

static int by_rule(const void *a, const void *b) {
    return COMPARE(((const Timer *)a)->rule, ((const Timer *)b)->rule);
}

/* The states whose matcher holds something; or, for a stage, whose group is open. */
static Closings open_states(Operator *op, uint32_t stage) {
    Closings closings = {0};
    const Table *table = &op->keying->keys.table;
    for (size_t i = 0; i < table->capacity; i++) {
        State *state = table->slots[i].item ? key_state(table->slots[i].item, op->number) : NULL;
        const Group *group = state && stage != NO_STAGE ? stage_state(op, state, stage) : NULL;
        if (group ? group->is_open : state && state->due.time != TIME_DAWN) {
            ARRAY_PUSH(op->rt->cx, closings,
                       (Closing){group ? group->oldest : state->due.oldest, state});
        }
    }
    ARRAY_SORT(closings, oldest_first);
    return closings;
}

static void close_runs(Operator *op) {
    Closings closings = open_states(op, NO_STAGE);
    EACH (closing, closings) {
        op->state = closing->state;
        op->rt->now.cause = closing->oldest;
        op->state->due = op->matcher->kind->finish(op->matcher, matcher_state(op, op->state));
    }
    ARRAY_FREE(op->rt->cx, closings);
}

static void close_groups(Operator *op, uint32_t stage, Time clock) {
    Closings closings = open_states(op, stage);
    if (closings.count == 0 && op->keying->keys.width == 0) {
        op->keying->event = NULL;
        State *state = state_find(op, &(Event){0});
        ARRAY_PUSH(op->rt->cx, closings, (Closing){0, state ? state : state_create(op)});
        op->keying->event = NULL;
    }
    EACH (closing, closings) {
        op->state = closing->state;
        op->rt->now.cause = closing->oldest;
        group_stage_close(op, stage, clock, clock);
    }
    ARRAY_FREE(op->rt->cx, closings);
}

/* A state has one timer, so that of FORGET AFTER may stand in for a window's. */
static void set_aside_timer(Operator *op, Timer timer, Timers *waiting) {
    State *state = timer.state;
    if (op->rule->pattern && op->rule->pattern->slide && state->due.time != TIME_DAWN) {
        state->timer = TIME_NEVER;
        state->forget_at = TIME_NEVER - 1;
        state_schedule(op, state);
    } else if (op->matcher) {
        ARRAY_PUSH(op->rt->cx, *waiting, timer);
    }
}

/* Hands the rule what the rules above have left it, and closes its windows, in time order. Its
 * other timers go to `waiting`. */
static void close_windows(Operator *op, Timers *waiting) {
    Runtime *rt = op->rt;
    for (;;) {
        const Delivery *delivery = rt->deliveries.count > 0 ? rt->deliveries.items : NULL;
        const Timer *timer = rt->timers.count > 0 ? rt->timers.items : NULL;
        if (timer && timer->phase != PHASE_CLOSE) {
            set_aside_timer(op, timers_pop(&rt->timers), waiting);
        } else if (delivery && delivery->rule == op->number &&
                   (!timer || delivery->event->head->time <= timer->time)) {
            rt->now.time = delivery->event->head->time;
            deliver_next(rt);
        } else if (timer) {
            clock_fire(rt, timers_pop(&rt->timers));
        } else {
            return;
        }
    }
}

static void end_rule(Operator *op, Time clock, Timers *waiting) {
    Runtime *rt = op->rt;
    const Pattern *pattern = op->rule->pattern;
    rt->now.time = clock;
    if (pattern && pattern->policy == POLICY_CONTIGUOUS) {
        while (rt->deliveries.count > 0 && rt->deliveries.items->rule == op->number) {
            rt->now.time = rt->deliveries.items->event->head->time;
            deliver_next(rt);
        }
        close_runs(op);
    }
    close_windows(op, waiting);
    for (uint32_t stage = 0; (stage = next_lasting_group(op, stage)) < op->rule->stages.count;
         stage++) {
        rt->now = (Stamp){.time = clock, .phase = PHASE_END_OF_INPUT};
        close_groups(op, stage, clock);
        close_windows(op, waiting);
    }
}

static void count_pending_absences(Runtime *rt, const Timers *waiting) {
    rt->counts_pending = true;
    EACH (timer, *waiting) {
        const Pattern *pattern = rt->plan->rules.items[timer->rule].pattern;
        Operator *op = &rt->operators[timer->rule];
        State *state = timer->state;
        while (pattern && pattern_is_absence(pattern) && state->due.time != TIME_DAWN) {
            state->due =
                op->matcher->kind->advance(op->matcher, matcher_state(op, state), state->due.time);
        }
    }
}

void runtime_finish(Runtime *rt) {
    Time clock = rt->now.time;
    Timers all = rt->timers;
    Timers waiting = {0};
    rt->timers = (Timers){0};
    rt->horizon = MIN(rt->horizon, clock);
    ARRAY_SORT(all, by_rule);
    for (uint32_t rule = 0, next = 0; rule < rt->plan->rules.count; rule++) {
        for (; next < all.count && all.items[next].rule == rule; next++) {
            if (all.items[next].phase == PHASE_CLOSE) {
                timers_push(rt->cx, &rt->timers, all.items[next]);
            } else {
                set_aside_timer(&rt->operators[rule], all.items[next], &waiting);
            }
        }
        rt->now.phase = PHASE_END_OF_INPUT;
        end_rule(&rt->operators[rule], clock, &waiting);
    }
    count_pending_absences(rt, &waiting);
}
