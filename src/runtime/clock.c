/* The clock, and the life of states.
 *
 * A state's needs mostly move later, so its timer is left where it is, and set again when it goes
 * off too soon. A state is freed when it holds nothing and no timer points to it. */
#include "runtime/operators.h"

State *state_create(Operator *op) {
    Context *cx = op->rt->cx;
    Keying *keying = op->keying;
    size_t used_before = cx->used;
    State *state = memory_zeroed(cx, op->state_size);
    if (!keying->key) {
        keying->key = keys_add(cx, &keying->keys, keying->values, keying->hash);
    }
    key_attach(cx, keying->key, op->number, state);
    *state = (State){keying->key, NOTHING_DUE,           TIME_DAWN, TIME_NEVER, TIME_NEVER,
                     0,           cx->used - used_before};
    return state;
}

static void state_free(Operator *op, State *state) {
    if (op->matcher) {
        op->matcher->kind->destroy(op->matcher, matcher_state(op, state));
    }
    key_detach(op->rt->cx, &op->keying->keys, state->key, op->number);
    memory_free(op->rt->cx, state, op->state_size);
}

void state_schedule(Operator *op, State *state) {
    Runtime *rt = op->rt;
    Time wake = state_wake(state);
    if (wake == TIME_DAWN && state->timer_count == 0) {
        state_free(op, state);
    } else if (wake != TIME_DAWN && wake < state->timer) {
        timers_push(rt->cx, &rt->timers,
                    (Timer){wake, PHASE_ABSENCE, op->number, state->due.oldest, state});
        rt->next_timer = MIN(rt->next_timer, wake);
        state->timer = wake;
        state->timer_count++;
    }
}

static void wake_up(Operator *op, State *state, Time time) {
    Matcher *matcher = op->matcher;
    op->state = state;
    if (state->due.time == time) {
        state->due = matcher->kind->advance(matcher, matcher_state(op, state), time);
    } else if (state->forget_at == time && state->due.time != TIME_DAWN) {
        state->due = matcher->kind->finish(matcher, matcher_state(op, state));
        state->forget_at = state->due.time == TIME_DAWN ? time : TIME_NEVER;
    }
    bool is_forgotten = op->rule->forget_after != TIME_NEVER &&
                        (state->forget_at == TIME_NEVER || state->forget_at == time);
    if (is_forgotten && state->due.time == TIME_DAWN) {
        stages_forget(op, state);
    } else if (state->held_until <= time) {
        state->held_until = TIME_DAWN;
    }
}

static void fire(Runtime *rt, Timer timer) {
    Operator *op = &rt->operators[timer.rule];
    State *state = timer.state;
    state->timer_count--;
    if (timer.time == state->timer) {
        state->timer = TIME_NEVER;
        if (state_wake(state) == timer.time && state->due.oldest == timer.oldest) {
            size_t used_before = rt->cx->used;
            rt->now = (Stamp){.time = timer.time, .phase = timer.phase, .cause = timer.oldest};
            rt->origin = &rt->root;
            wake_up(op, state, timer.time);
            state->bytes += rt->cx->used - used_before;
        }
    }
    state_schedule(op, state);
}

static bool is_due(const Runtime *rt, Time time, Phase phase) {
    const Timer *timer = rt->timers.items;
    return rt->timers.count > 0 &&
           (timer->time < time || (timer->time == time && timer->phase < phase));
}

/* Fires the timers before that moment. Rows that one derives may set others, or cancel them. */
void clock_advance(Runtime *rt, Time time, Phase phase) {
    for (;;) {
        bool has_timer = is_due(rt, time, phase);
        if (rt->deliveries.count > 0) {
            const Timer *timer = rt->timers.items;
            uint32_t rule = rt->deliveries.items->rule;
            if (!has_timer || timer->time != rt->now.time || timer->phase != rt->now.phase ||
                rule <= timer->rule) {
                deliver_before(rt, rule + 1);
                continue;
            }
        } else {
            tick_end(rt);
        }
        if (!has_timer) {
            break;
        }
        fire(rt, timers_pop(&rt->timers));
    }
    rt->next_timer = rt->timers.count > 0 ? rt->timers.items->time : TIME_NEVER;
}
