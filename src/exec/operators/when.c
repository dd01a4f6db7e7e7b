/* WHEN: the row with which an incident starts. One for which the condition is null says nothing. */
#include "exec/executor.h"

static size_t open(Operator *op) {
    (void)op;
    return sizeof(bool);
}

static bool push(Operator *op, const Event *event) {
    (void)event;
    bool *is_on = own_state(op);
    Truth truth = as_truth(pipeline_value(op->pipeline, op->stage->expr));
    if (truth == TRUTH_UNKNOWN || truth == *is_on || op->pipeline->rt->ev->has_fault) {
        return false;
    }
    *is_on = truth;
    pipeline_update_hold(op->pipeline);
    return truth;
}

static void expect(Operator *op, const RowSet *rows) {
    pipeline_expect(op->pipeline, op->stage->expr, rows);
}

static Time hold(const Operator *op, const void *state) {
    (void)op;
    return *(const bool *)state ? TIME_NEVER : TIME_MIN;
}

static void serialize(const Operator *op, void *state, Snapshot *s) {
    (void)op;
    SNAPSHOT(s, *(bool *)state);
}

static void close(const Operator *op, void *state) {
    (void)op;
    *(bool *)state = false;
}

const OperatorKind when_operator = {
    "when", 1, open, push, .expect = expect, .hold = hold, .serialize = serialize, .close = close};
