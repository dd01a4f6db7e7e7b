/* The clock, and the life of states.
 *
 * A state's needs mostly move later, so its timer is left where it is, and set again when it goes
 * off too soon. A state is freed when it holds nothing and no timer points to it. */
#include "exec/journal.h"

enum { FEW_KEYS = 1024, LITTLE_MEMORY = 16 << 20, WINDOWS_OF_GRACE = 15 };

/* Of two values that are one key. It may say no where they are. */
static bool are_spelled_alike(Value a, Value b) {
    return a.kind == b.kind &&
           (a.kind == VALUE_TEXT ||
            (a.kind < VALUE_NUMERAL && a.decimals == b.decimals && a.integer == b.integer));
}

static void keep_spelling(const Operator *op, State *state) {
    const Partitioner *partitioner = op->partitioner;
    for (uint32_t i = 0; i < partitioner->keys.width; i++) {
        if (!are_spelled_alike(partitioner->values[i], state->key->values[i])) {
            *(Value *)state->parts =
                value_own(op->rt->cx, value_list(partitioner->values, partitioner->keys.width));
            return;
        }
    }
}

/* A few keys mostly come again, and to keep their states costs less than to make them anew. */
static Time grace_for_states(const Operator *op) {
    const Context *cx = op->rt->cx;
    Time within = op->rule->pattern->within;
    bool is_cheap = op->totals.keys <= FEW_KEYS && cx->used < MIN(cx->limit / 64, LITTLE_MEMORY);
    bool is_unseen = op->keeps_each_row && op->rule->forget_after == TIME_NEVER;
    return is_cheap && is_unseen && within < TIME_NEVER / WINDOWS_OF_GRACE
               ? within * WINDOWS_OF_GRACE
               : 0;
}

State *state_create(Operator *op) {
    Context *cx = op->rt->cx;
    Partitioner *partitioner = op->partitioner;
    State *state = memory_zeroed(cx, op->state_size);
    if (!partitioner->key) {
        partitioner->key = keys_add(cx, &partitioner->keys, partitioner->values, partitioner->hash);
    }
    key_attach(cx, partitioner->key, op->number, state);
    *state = (State){partitioner->key, NOTHING_DUE, TIME_MIN,
                     TIME_NEVER,       TIME_NEVER,  .bytes = op->state_size + sizeof(Key)};
    op->totals.keys++;
    if (op->matcher) {
        op->matcher->grace = grace_for_states(op);
    }
    if (op->prints_key) {
        keep_spelling(op, state);
    }
    return state;
}

void state_free(Operator *op, State *state) {
    if (op->matcher) {
        op->matcher->kind->destroy(op->matcher, matcher_state(op, state));
    }
    stages_destroy(op, state);
    if (op->prints_key) {
        value_disown(op->rt->cx, *(Value *)state->parts);
    }
    op->totals.keys--;
    key_detach(op->rt->cx, &op->partitioner->keys, state->key, op->number);
    memory_free(op->rt->cx, state, op->state_size);
}

void clock_add_timer(Runtime *rt, Timer timer) {
    timers_push(rt->cx, &rt->timers, timer);
    rt->next_timer = MIN(rt->next_timer, timer.time);
}

void state_add_timer(Operator *op, State *state, Timer timer) {
    clock_add_timer(op->rt, timer);
    state->timer_count++;
}

/* A pattern's windows close before the events of their last instant, and all else comes after. */
static Phase phase_of_wake(const Operator *op, const State *state) {
    bool is_window = op->has_slide && state_wake(state) == state->due.time;
    return is_window ? PHASE_CLOSE : PHASE_ABSENCE;
}

/* The oldest event of what a state will report when it wakes: a session's, or its matcher's. */
static uint64_t oldest_of_wake(const Operator *op, State *state) {
    if (op->rule->forget_after != TIME_NEVER && state_wake(state) != state->due.time) {
        uint32_t stage = next_lasting_group(op, 0);
        const Group *session =
            stage < op->rule->stages.count ? stage_state(op, state, stage) : NULL;
        return session && session->is_open ? session->oldest : state->due.oldest;
    }
    return state->due.oldest;
}

static Time last_instant_before(Time time, Phase phase) {
    return time - (phase == PHASE_CLOSE);
}

void state_schedule(Operator *op, State *state) {
    Time wake = state_wake(state);
    Phase phase = phase_of_wake(op, state);
    if (wake == TIME_MIN && state->timer_count == 0) {
        state_free(op, state);
    } else if (wake != TIME_MIN && last_instant_before(wake, phase) < state->timer) {
        state->timer = last_instant_before(wake, phase);
        state_add_timer(
            op, state,
            (Timer){wake, (uint16_t)phase, NO_STAGE, op->number, oldest_of_wake(op, state), state});
    }
}

static bool is_forgotten(const Operator *op, const State *state) {
    return op->rule->forget_after != TIME_NEVER && state->forget_at == TIME_NEVER;
}

static void wake_up(Operator *op, State *state, Time time) {
    Matcher *matcher = op->matcher;
    if (state->due.time == time) {
        state->due = matcher->kind->advance(matcher, matcher_state(op, state), time);
    } else if (state->forget_at == time) {
        state->forget_at = TIME_NEVER;
        if (state->due.time != TIME_MIN) {
            state->due = matcher->kind->finish(matcher, matcher_state(op, state));
        }
        stages_forget(op, time);
        return;
    }
    if (state->held_until <= time) {
        state->held_until = TIME_MIN;
    }
    /* What finishes after its key was forgotten must leave nothing behind. */
    if (is_forgotten(op, state) && state->due.time == TIME_MIN) {
        stages_forget(op, time);
    }
}

/* A timer that was set again for an older event goes off next, and its stamp must not go back. */
static Stamp stamp_of_timer(const Stamp *last, Timer timer) {
    bool is_same_turn =
        last->time == timer.time && last->phase == timer.phase && last->rule == timer.rule;
    return (Stamp){timer.time, timer.phase, MAX(timer.oldest, is_same_turn ? last->cause : 0),
                   timer.rule, 0};
}

void clock_fire(Runtime *rt, Timer timer) {
    Operator *op = &rt->operators[timer.rule];
    rt->now = stamp_of_timer(&rt->now, timer);
    if (op->is_elsewhere) {
        replay(rt, timer.state);
        return;
    }
    State *state = op->state = timer.state;
    size_t used_before = rt->cx->used;
    state->timer_count--;
    const Group *group = timer.stage != NO_STAGE ? stage_state(op, state, timer.stage) : NULL;
    if (group && group->is_open && group->end == timer.time && group->oldest != timer.oldest) {
        /* The window was still empty when its timer was set. */
        timer.oldest = group->oldest;
        state_add_timer(op, state, timer);
    } else if (group) {
        group_stage_close_due(op, timer.stage, timer.time);
        if (is_forgotten(op, state) && !group->is_open) {
            stages_forget(op, timer.time);
        }
    } else if (last_instant_before(timer.time, timer.phase) == state->timer) {
        state->timer = TIME_NEVER;
        if (state_wake(state) == timer.time && oldest_of_wake(op, state) == timer.oldest &&
            phase_of_wake(op, state) == timer.phase) {
            wake_up(op, state, timer.time);
        }
    }
    state->bytes += rt->cx->used - used_before;
    state_schedule(op, state);
}

static bool is_due(const Runtime *rt, Time time, Phase phase) {
    const Timer *timer = rt->timers.items;
    return rt->timers.count > 0 &&
           (timer->time < time || (timer->time == time && timer->phase < phase));
}

/* As a timer nears the top of the heap, first its state is fetched, and then that state's key. */
static void fetch_next_states(const Runtime *rt) {
    const Timer *timers = rt->timers.items;
    heap_fetch(timers[1].state, 2 * sizeof(State));
    heap_fetch(timers[2].state, 2 * sizeof(State));
    if (!rt->operators[timers->rule].is_elsewhere) {
        __builtin_prefetch(((const State *)timers->state)->key);
    }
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
        clock_fire(rt, timers_pop(&rt->timers));
        if (rt->timers.count > LARGEST_CACHED_HEAP) {
            fetch_next_states(rt);
        }
    }
    rt->next_timer = rt->timers.count > 0 ? rt->timers.items->time : TIME_NEVER;
}
