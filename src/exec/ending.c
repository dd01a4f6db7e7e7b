/* The end of input: rule by rule, windows, runs and groups close, and the clock stays. */
#include "exec/journal.h"
#include "exec/shards.h"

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
    const Table *table = &op->partitioner->keys.table;
    for (size_t i = 0; i < table->capacity; i++) {
        State *state = table->slots[i].item ? key_state(table->slots[i].item, op->number) : NULL;
        const Group *group = state && stage != NO_STAGE ? stage_state(op, state, stage) : NULL;
        if (group ? group->is_open : state && state->due.time != TIME_MIN) {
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
    if (closings.count == 0 && op->partitioner->keys.width == 0) {
        op->partitioner->event = NULL;
        State *state = state_find(op, &(Event){0});
        ARRAY_PUSH(op->rt->cx, closings, (Closing){0, state ? state : state_create(op)});
        op->partitioner->event = NULL;
    }
    EACH (closing, closings) {
        op->state = closing->state;
        op->rt->now.cause = closing->oldest;
        group_stage_close(op, stage, clock, clock);
    }
    ARRAY_FREE(op->rt->cx, closings);
}

/* A state has one timer, so that of FORGET AFTER may stand in for a window's. */
static void set_aside_timer(Runtime *rt, Timer timer, Timers *waiting) {
    Operator *op = &rt->operators[timer.rule];
    State *state = timer.state;
    if (op->has_slide && state->due.time != TIME_MIN) {
        state->timer = TIME_NEVER;
        state->forget_at = TIME_NEVER - 1;
        state_schedule(op, state);
    } else if (op->matcher) {
        ARRAY_PUSH(rt->cx, *waiting, timer);
    }
}

/* The last windows above may have given rows that are later than the clock. Between those, time
 * passes for this rule as usual, but for absences, which are only counted. */
static void deliver_last_rows(Operator *op) {
    Runtime *rt = op->rt;
    while (rt->deliveries.count > 0 && rt->deliveries.items->rule == op->number) {
        Time time = rt->deliveries.items->event->head->time;
        if (rt->timers.count > 0 && rt->timers.items->time < time) {
            const Pattern *pattern = rt->program->rules.items[rt->timers.items->rule].pattern;
            rt->counts_pending = pattern && pattern_is_absence(pattern);
            clock_fire(rt, timers_pop(&rt->timers));
            rt->counts_pending = false;
        } else {
            rt->now.time = time;
            deliver_next(rt);
        }
    }
}

static void close_windows(Runtime *rt, Timers *waiting) {
    while (rt->timers.count > 0) {
        Timer timer = timers_pop(&rt->timers);
        if (timer.phase == PHASE_CLOSE) {
            clock_fire(rt, timer);
        } else {
            set_aside_timer(rt, timer, waiting);
        }
    }
}

static void end_rule(Operator *op, Time clock, Timers *waiting) {
    Runtime *rt = op->rt;
    const Pattern *pattern = op->rule->pattern;
    if (op->is_elsewhere) {
        replay_turn(rt, op->number, true);
        return;
    }
    deliver_last_rows(op);
    rt->now = (Stamp){MAX(clock, op->latest), PHASE_END_OF_INPUT, .rule = op->number};
    if (pattern && pattern->policy == POLICY_CONTIGUOUS) {
        close_runs(op);
    }
    close_windows(rt, waiting);
    bool has_moved = rt->has_passed_deadlines || op->rule->forget_after != TIME_NEVER;
    for (uint32_t stage = 0; (stage = next_lasting_group(op, stage)) < op->rule->stages.count;
         stage++) {
        rt->now = (Stamp){has_moved ? MAX(clock, op->latest) : clock, PHASE_END_OF_INPUT,
                          .rule = op->number};
        close_groups(op, stage, rt->now.time);
        close_windows(rt, waiting);
    }
}

static void count_pending_absences(Runtime *rt, const Timers *waiting) {
    rt->counts_pending = true;
    rt->now.rule = NO_RULE;
    replay_turn(rt, NO_RULE, true);
    EACH (timer, *waiting) {
        const Pattern *pattern = rt->program->rules.items[timer->rule].pattern;
        Operator *op = &rt->operators[timer->rule];
        State *state = timer->state;
        while (pattern && pattern_is_absence(pattern) && state->due.time != TIME_MIN) {
            state->due =
                op->matcher->kind->advance(op->matcher, matcher_state(op, state), state->due.time);
        }
    }
}

void runtime_finish(Runtime *rt) {
    shards_finish(rt);
    Time clock = rt->now.time;
    Timers all = rt->timers;
    Timers waiting = {0};
    rt->timers = (Timers){0};
    rt->horizon = MIN(rt->horizon, clock);
    ARRAY_SORT(all, by_rule);
    for (uint32_t rule = 0, next = 0; rule < rt->program->rules.count; rule++) {
        for (; next < all.count && all.items[next].rule == rule; next++) {
            /* Most rules have nothing to do with the timers that only free their states. */
            if (all.items[next].phase == PHASE_CLOSE || rt->operators[rule].has_slide ||
                rt->deliveries.count > 0) {
                timers_push(rt->cx, &rt->timers, all.items[next]);
            } else {
                set_aside_timer(rt, all.items[next], &waiting);
            }
        }
        end_rule(&rt->operators[rule], clock, &waiting);
    }
    count_pending_absences(rt, &waiting);
}
