/* The life of a study. */
#include "time/time_text.h"
#include "tools/explain/tracker.h"
#include "value/number.h"

#include <stdio.h>

typedef void Action(Study *study, void *user);

static bool attempt(Study *study, Action *action, void *user) {
    ATTEMPT(&study->cx, action(study, user));
    return study->cx.failure == FAILURE_NONE;
}

static void read_focus(Study *study) {
    const TimeStyle *style = &study->ev.time_style;
    Text text = text_of(study->wanted_time);
    Value number = number_from_text(text, &study->ev.arena);
    Time *time = &study->focus.time;
    study->focus.has_time =
        number.kind != VALUE_NULL
            ? number_to_time(number, style->unit ? style->unit : SECOND, time)
            : time_read(text, &(TimeSpelling){.zone = style->zone, .previous = TIME_MIN}, time) ==
                  TIME_READ;
    if (!study->focus.has_time) {
        fail(&study->cx, FAILURE_USAGE,
             "--at takes an ISO 8601 time, or a number in the input's unit, not '%s'", SHOWN(text));
    }
}

static Evaluator evaluator_for(Study *study, const Program *program) {
    Evaluator ev = evaluator_like(&study->cx, &study->engine->ev);
    ev.program = program;
    return ev;
}

/* The same source and options give the same numbers to fields and streams. */
static void start(Study *study) {
    Context *cx = &study->cx;
    const Ensue *engine = study->engine;
    CompileOptions options = engine->compiling;
    study->source = (SourceText){cx, engine->source.name, engine->source.text};
    study->ev = evaluator_for(study, &study->program);
    study->ev.time_style = study->style_at_compiling;
    compile_again(&study->program, &engine->program, &study->source, options, &study->ev);
    study->ev.time_style = engine->ev.time_style;
    if (study->wanted_time) {
        read_focus(study);
    }
    study->has_times = true;
    EACH (input, engine->inputs) {
        study->has_times &= !(*input)->is_timeless;
    }
    study->origin_field = names_add(cx, &study->program.projection.fields, text_of("\n(origin)"));
    study->entry_field = names_add(cx, &study->program.projection.fields, text_of("\n(entry)"));
    study->rules = NEW_ARRAY(cx, RuleStudy, study->program.rules.count);
    for (uint32_t i = 0; i < study->program.rules.count; i++) {
        study->rules[i] = (RuleStudy){study, &study->program.rules.items[i], .number = i};
        watch_prepare(&study->rules[i]);
    }
    taps_install(study);
    study->batch = batch_make(cx, study->program.projection.fields.count);
    study->run_ev = evaluator_for(study, &study->tapped);
    if (study->listener.start) {
        study->listener.start(study->listener.user);
    }
    study->runtime = runtime_create(
        &study->run_ev, (RowSink){.piece_budget = MIN(engine->piece_budget, cx->limit / 4),
                                  .limit = engine->row_limit});
}

/* Evaluation marks the text that it has warned of, so the engine's own cells must be left alone. */
static void copy_rows(Study *study, const Batch *batch, uint32_t first, uint32_t count) {
    Batch *copy = &study->batch;
    copy->count = count;
    copy->is_one_stream = batch->is_one_stream;
    memcpy(copy->heads, batch->heads + first, count * sizeof *copy->heads);
    for (uint32_t field = 0; field < study->origin_field; field++) {
        memcpy(batch_column(copy, field), batch_column(batch, field) + first,
               count * sizeof(Value));
    }
    for (uint32_t row = 0; row < count; row++) {
        batch_column(copy, study->origin_field)[row] =
            value_integer((int64_t)++study->origin_count);
    }
}

static void take_batch(Study *study, void *given) {
    const Batch *batch = given;
    if (!study->runtime) {
        start(study);
        study->first_time = batch->heads->time;
    }
    if (study->listener.batch) {
        study->listener.batch(study->listener.user, batch);
    }
    for (uint32_t row = 0; row < batch->count; row += study->batch.count) {
        copy_rows(study, batch, row, MIN(batch->count - row, study->batch.capacity));
        study->event_count += study->batch.count;
        study->clock = study->last_time = study->batch.heads[study->batch.count - 1].time;
        runtime_push(study->runtime, &study->batch);
        for (uint32_t i = 0; i < study->program.rules.count; i++) {
            if (study->rules[i].tracker) {
                tracker_advance(study->rules[i].tracker, study->clock);
            }
        }
    }
}

static void take_end(Study *study, void *until) {
    if (!study->runtime) {
        start(study);
    }
    if (until) {
        runtime_advance(study->runtime, *(Time *)until);
        study->clock = MAX(study->clock, time_plus(*(Time *)until, 1));
    }
    runtime_finish(study->runtime);
    study->has_ended = true;
}

/* The study may have what the run leaves of --max-memory, and gives way when that is used. */
static void follow(Study *study, Action *action, void *user) {
    const Context *run = &study->engine->cx;
    study->cx.limit = run->limit - MIN(run->limit, run->reserved);
    if (study->interruption[0] || attempt(study, action, user)) {
        return;
    }
    if (study->cx.failure == FAILURE_USAGE) {
        fail(&study->engine->cx, FAILURE_USAGE, "%s", study->cx.message);
    }
    snprintf(study->interruption, sizeof study->interruption, "%.250s",
             study->cx.failure == FAILURE_MEMORY ? "they would need more than --max-memory"
                                                 : study->cx.message);
}

static void observe_batch(void *study, const Batch *batch) {
    if (batch->count > 0) {
        follow(study, take_batch, (Batch *)batch);
    }
}

static void observe_end(void *user) {
    Study *study = user;
    Time until = study->engine->until ? options_until(study->engine) : 0;
    follow(study, take_end, study->engine->until ? &until : NULL);
}

static void destroy(void *study) {
    context_destroy(&((Study *)study)->cx);
}

static void attach(Ensue *engine, size_t listener_size) {
    Context *run = &engine->cx;
    Study *study = NEW(run, Study);
    *study =
        (Study){.engine = engine, .style_at_compiling = engine->ev.time_style, .clock = TIME_MIN};
    study->listener.user = memory_zeroed(run, listener_size);
    context_init(&study->cx);
    study->cx.user = run->user;
    study->cx.reallocate = run->reallocate;
    /* So that it can look into the engine's tables. */
    study->cx.hash_seed = run->hash_seed;
    *context_on_destroy(run, destroy) = study;
    engine->observer = (Observer){study, observe_batch, .end = observe_end};
}

Study *study_attach(Ensue *engine, size_t listener_size) {
    jmp_buf trap;
    engine->observer = (Observer){0};
    engine->cx.trap = &trap;
    if (!setjmp(trap)) {
        attach(engine, listener_size);
    }
    engine->cx.trap = NULL;
    return engine->observer.user;
}

/* A live run moves its clock with no event, and is stopped before its input ends. */
static void catch_up(Study *study, void *unused) {
    (void)unused;
    Time clock = runtime_clock(study->engine->runtime);
    if (clock > study->clock) {
        runtime_advance(study->runtime, clock);
        study->clock = clock;
    }
}

static void conclude(Study *study, void *unused) {
    (void)unused;
    study->ev.event = NULL;
    study->ev.bound = NULL;
    for (uint32_t i = 0; study->runtime && i < study->program.rules.count; i++) {
        watch_settle(&study->rules[i]);
        if (study->rules[i].tracker) {
            tracker_finish(study->rules[i].tracker);
        }
    }
}

const char *study_call(Study *study, Action *action, void *user) {
    if (study->runtime && !study->has_ended) {
        follow(study, catch_up, NULL);
    }
    study->cx.limit = SIZE_MAX;
    bool is_done = attempt(study, conclude, NULL) && attempt(study, action, user);
    return is_done ? NULL : study->cx.message;
}

Value study_row_count(Study *study, const RuleStudy *rule) {
    return runtime_row_count(study->runtime, 2 * rule->number + 1);
}
