/* Keys that hold nothing but their clocks. There is a bound on how many are kept, past which those
 * that have been silent longest are forgotten. That is done at fixed places in the input, and for
 * all shards together, so neither batches nor threads change which are. */
#include "exec/disorder/key_clock.h"

enum {
    MAX_IDLE_KEYS = 32768,
    BYTES_OF_LIMIT_FOR_KEY = 8192, /* so that they take a small part of --max-memory */
    MAX_SWEEP_INTERVAL = 8192,
    MIN_SWEEP_INTERVAL = 1024,
};

static uint64_t most_idle_keys(const Runtime *rt) {
    return MIN(MAX_IDLE_KEYS, rt->sink.memory_limit / BYTES_OF_LIMIT_FOR_KEY);
}

uint32_t idle_keys_rows_until_sweep(const Runtime *rt) {
    uint64_t interval = most_idle_keys(rt) / rt->program->rules.count;
    interval = MAX(MIN_SWEEP_INTERVAL, MIN(interval, MAX_SWEEP_INTERVAL));
    return (uint32_t)(interval - rt->events_seen % interval);
}

void idle_keys_add(Pipeline *pipeline, State *state) {
    KeyClock *clock = key_clock_of(pipeline, state);
    if (!clock->is_listed) {
        ARRAY_PUSH(pipeline->cx, pipeline->idle, state);
        clock->is_listed = true;
    }
    key_clock_set_mode(pipeline, state, KEY_IDLE);
}

/* When the key last spoke, by the run's clock. */
static Time heard_at(const KeyClock *clock) {
    return time_plus(clock->latest, clock->lag);
}

typedef struct IdleSum {
    uint64_t count;
    __extension__ __int128 times;
} IdleSum;

/* Frees the states that were last heard before `time`, and adds up those that stay. */
static void forget_before(Pipeline *pipeline, Time time, IdleSum *sum) {
    State **kept = pipeline->idle.items;
    EACH (state, pipeline->idle) {
        KeyClock *clock = key_clock_of(pipeline, *state);
        if (clock->mode != KEY_IDLE) {
            clock->is_listed = false;
        } else if (heard_at(clock) < time || time == TIME_NEVER) {
            state_free(pipeline, *state);
        } else {
            sum->count++;
            sum->times += heard_at(clock);
            *kept++ = *state;
        }
    }
    pipeline->idle.count = (uint32_t)(kept - pipeline->idle.items);
}

static IdleSum forget_in_all_parts(Runtime *rt, Time time) {
    IdleSum sum = {0};
    EACH (part, rt->parts) {
        for (uint32_t i = 0; i < rt->program->rules.count; i++) {
            forget_before(&(*part)->pipelines[i], time, &sum);
        }
    }
    return sum;
}

void idle_keys_sweep(Runtime *rt) {
    uint64_t count = 0;
    EACH (part, rt->parts) {
        for (uint32_t i = 0; i < rt->program->rules.count; i++) {
            count += (*part)->pipelines[i].totals.idle_keys;
        }
    }
    if (count <= most_idle_keys(rt)) {
        return;
    }
    /* The mean of their times parts off about the older half, and needs no sorting. */
    for (IdleSum sum = forget_in_all_parts(rt, TIME_MIN); sum.count > most_idle_keys(rt);) {
        sum = forget_in_all_parts(rt, time_plus((Time)(sum.times / (int64_t)sum.count), 1));
    }
}
