/* THROTTLE: a row, and then none of its key for a while. */
#include "exec/executor.h"

typedef struct Throttle {
    Time until;
    bool has_kept;
} Throttle;

static size_t open(Operator *op) {
    (void)op;
    return sizeof(Throttle);
}

static bool push(Operator *op, const Event *event) {
    Throttle *throttle = own_state(op);
    if (throttle->has_kept && event->head->time < throttle->until) {
        return false;
    }
    *throttle = (Throttle){time_plus(event->head->time, op->stage->duration), true};
    pipeline_update_hold(op->pipeline);
    return true;
}

static Time hold(const Operator *op, const void *state) {
    (void)op;
    const Throttle *throttle = state;
    return throttle->has_kept ? throttle->until : TIME_MIN;
}

static void serialize(const Operator *op, void *state, Snapshot *s) {
    (void)op;
    Throttle *throttle = state;
    SNAPSHOT(s, throttle->until);
    SNAPSHOT(s, throttle->has_kept);
}

static void close(const Operator *op, void *state) {
    (void)op;
    ((Throttle *)state)->has_kept = false;
}

const OperatorKind throttle_operator = {
    "throttle", 1, open, push, .hold = hold, .serialize = serialize, .close = close};
