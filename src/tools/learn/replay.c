/* Runs learned rules, as text, on an engine of their own. So every figure that is reported is that
 * of what `ensue run` will be given. */
#include "tools/learn/rule/writer.h"
#include "tools/learn/scorer.h"
#include "tools/learn/trainer.h"

/* How a stream of the history enters the plan. */
typedef struct Route {
    uint32_t stream;   /* or NO_STREAM */
    uint32_t *columns; /* for each of the program's fields */
} Route;

static Route *make_routes(const History *history, Ensue *engine) {
    const Program *program = &engine->program;
    Route *routes = NEW_ARRAY(&engine->cx, Route, history->stream_infos.count);
    for (uint32_t stream = 0; stream < history->stream_infos.count; stream++) {
        Route *route = &routes[stream];
        route->stream =
            names_find(&engine->cx, &program->stream_names, history->streams.items[stream]);
        route->columns = NEW_ARRAY(&engine->cx, uint32_t, program->projection.fields.count);
        for (uint32_t field = 1; field < program->projection.fields.count; field++) {
            route->columns[field] =
                history_column(history, stream, program->projection.fields.items[field]);
        }
    }
    return routes;
}

static void push_history(const History *history, Ensue *engine, Runtime *runtime, Time from) {
    static const Value no_pairs[1];
    const Route *routes = make_routes(history, engine);
    Batch batch = batch_make(&engine->cx, engine->program.projection.fields.count);
    batch.is_one_stream = false;
    EACH (event, history->events) {
        const Route *route = &routes[event->stream];
        if (event->time < from || route->stream == NO_STREAM) {
            continue;
        }
        batch.heads[batch.count] = (EventHead){event->time, 0, route->stream, NO_SOURCE};
        batch_column(&batch, FIELD_RECORD)[batch.count] = value_of_items(VALUE_RECORD, no_pairs, 0);
        for (uint32_t field = 1; field < batch.width; field++) {
            uint32_t column = route->columns[field];
            batch_column(&batch, field)[batch.count] =
                column == NO_COLUMN
                    ? value_null()
                    : cell_value(&history->symbols, history_cell(history, column, event->row));
        }
        if (++batch.count == batch.capacity) {
            runtime_push(runtime, &batch);
            batch.count = 0;
        }
    }
    runtime_push(runtime, &batch);
    runtime_finish(runtime);
}

static bool run_trapped(const History *history, Ensue *engine, Detector *detector, Time from) {
    jmp_buf trap;
    engine->cx.trap = &trap;
    if (setjmp(trap)) {
        return false;
    }
    push_history(history, engine, detector_start(detector), from);
    engine->cx.trap = NULL;
    return true;
}

static void release_engine(void *engine) {
    ensue_destroy(engine);
}

const char *replay_history(Trainer *trainer, const RuleSet *rule_set, Time from,
                           Occurrences *detections) {
    static const Names no_key;
    Context *cx = trainer->history->cx;
    TrainingSet *training = &trainer->model.training;
    Buffer rules = buffer_make(cx);
    write_rules(&rules, trainer->history, rule_set, training->key_fields);
    trainer->replaying =
        trainer->replaying ? trainer->replaying : context_on_destroy(cx, release_engine);
    Ensue *engine = *trainer->replaying = ensue_create(
        &(EnsueHost){.user = cx->user, .reallocate = trainer->engine->host.reallocate});
    if (!engine) {
        fail(cx, FAILURE_MEMORY, "out of memory");
    }
    engine->cx.limit = cx->limit - MIN(cx->reserved, cx->limit);
    Detector detector = {&engine->ev, training->marks_have_key ? training->key_fields : &no_key,
                         &trainer->history->symbols, .keys = &training->keys};
    bool has_run =
        ensue_compile(engine, "the learned rules", rules.bytes, rules.length) == ENSUE_OK &&
        run_trapped(trainer->history, engine, &detector, from);
    const char *fault =
        has_run ? NULL : arena_copy(&trainer->engine->arena, text_of(ensue_message(engine))).bytes;
    ensue_destroy(engine);
    *trainer->replaying = NULL;
    buffer_destroy(&rules);
    *detections = detector.detections;
    return fault;
}
