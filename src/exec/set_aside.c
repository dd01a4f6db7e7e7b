/* Events that one rule cannot take. A shard leaves the report to the main runtime, so reports come
 * in the order of one thread. */
#include "exec/parallel/journal.h"

/* Those that rules read, or all if the event has them at hand. A rule's own rows have none. */
static Value fields_of(Evaluator *ev, const Event *event) {
    const Program *program = ev->program;
    const Indexes *fields =
        event->cells ? &program->streams.items[event->head->stream].fields : &(Indexes){0};
    Value *pairs = ARENA_ARRAY(&ev->arena, Value, 2 * (size_t)fields->count);
    size_t count = 0;
    EACH (field, *fields) {
        Value value = *event_field(event, *field);
        if (*field == FIELD_RECORD && value.kind == VALUE_RECORD) {
            return value;
        }
        if (*field != FIELD_RECORD && value.kind != VALUE_NULL) {
            pairs[2 * count] = value_text(program->projection.fields.items[*field]);
            pairs[2 * count++ + 1] = value;
        }
    }
    return value_of_items(VALUE_RECORD, pairs, count);
}

void runtime_report_reject(Runtime *rt, const RuleReject *reject) {
    rt->pipelines[reject->rule].totals.set_aside++;
    if (rt->sink.set_aside) {
        rt->sink.set_aside(rt->sink.user, reject);
    }
}

void pipeline_set_aside(Pipeline *pipeline, const Event *event, const char *cause) {
    Runtime *rt = pipeline->rt;
    Evaluator *ev = rt->ev;
    ArenaMark mark = arena_mark(&ev->arena);
    bool is_input = event->cells && rt->program->streams.items[event->head->stream].rule == NO_RULE;
    RuleReject reject = {pipeline->number, *event->head, is_input ? event->head : NULL, cause,
                         fields_of(ev, event)};
    if (rt->journal) {
        journal_add_reject(rt, reject);
    } else {
        runtime_report_reject(rt, &reject);
    }
    arena_rewind(&ev->arena, mark);
}
