/* One item of LET, SELECT or AGGREGATE. */
#include "exec/executor.h"

static bool push(Operator *op, const Event *event) {
    (void)event;
    op->pipeline->slots[op->stage->slot] = pipeline_value(op->pipeline, op->stage->expr);
    return !op->pipeline->rt->ev->has_fault;
}

static void push_batch(Operator *op, RowSet *rows) {
    Vectors *vectors = op->pipeline->rt->router.vectors;
    const Vector *values = vector_evaluate(vectors, op->stage->expr, rows);
    Value *slots = vectors->slots + op->stage->slot;
    EACH_ROW (row, rows) {
        slots[row * vectors->slot_count] = vector_value(values, row);
    }
}

static void expect(Operator *op, const RowSet *rows) {
    pipeline_expect(op->pipeline, op->stage->expr, rows);
}

const OperatorKind project_operator = {"project", 1, .push = push, .push_batch = push_batch,
                                       .expect = expect};
