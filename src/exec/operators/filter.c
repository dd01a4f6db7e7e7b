/* WHERE and HAVING, where they follow another stage or a pattern. */
#include "exec/executor.h"

static bool push(Operator *op, const Event *event) {
    (void)event;
    return evaluate_condition(op->pipeline->rt->ev, op->stage->expr);
}

static void push_batch(Operator *op, RowSet *rows) {
    vector_select(op->pipeline->rt->router.vectors, op->stage->expr, rows);
}

const OperatorKind filter_operator = {"filter", 1, .push = push, .push_batch = push_batch};
