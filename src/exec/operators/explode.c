/* EXPLODE: a row for each item of a list; or only their number, if they would just be counted. */
#include "exec/executor.h"

static bool push_items(Operator *op, const Event *event) {
    Pipeline *pipeline = op->pipeline;
    Evaluator *ev = pipeline->rt->ev;
    Value value = evaluate(ev, op->stage->expr);
    Value list = value_as_list(&value);
    ArenaMark mark = arena_mark(&ev->arena);
    for (uint32_t i = 0; i < list.length && !ev->has_fault; i++) {
        pipeline->slots[op->stage->slot] = list.items[i];
        pipeline_run_from(pipeline, event, op->number + 1);
        arena_rewind(&ev->arena, mark);
    }
    return false;
}

static bool push_count(Operator *op, const Event *event) {
    (void)event;
    Pipeline *pipeline = op->pipeline;
    uint64_t count = (uint64_t)evaluate(pipeline->rt->ev, op->stage->expr).integer;
    if (UNLIKELY(pipeline->rt->ev->has_fault)) {
        return false;
    }
    count_rows(pipeline,
               MIN(count, pipeline->rule->is_printed ? pipeline->rt->sink.limit : UINT64_MAX));
    return false;
}

const OperatorKind explode_operator = {"explode", 1, .push = push_items};
const OperatorKind tally_operator = {"tally", 1, .push = push_count};
