/* Inputs, merged by time, through the runtime to the writer. It stops wherever an input needs
 * bytes, and goes on from there at the next call. */
#include "engine/engine.h"
#include "engine/merge.h"

#include <errno.h>

enum { BATCHES_BETWEEN_PAUSES = 8 };

static void write_rows(void *owner, Text bytes) {
    Ensue *engine = owner;
    int error = engine->host.write_rows
                    ? engine->host.write_rows(engine->host.user, bytes.bytes, bytes.length)
                    : 0;
    if (error) {
        engine->host.write_rows = NULL;
        fail(&engine->cx, error == EPIPE ? FAILURE_ENOUGH : FAILURE_RUNNING,
             "cannot write the rows: %s", strerror(error));
    }
}

static void take_row(void *user, const Stamp *stamp, Value record) {
    Ensue *engine = user;
    if (engine->observer.row) {
        engine->observer.row(engine->observer.user, stamp, record);
    }
    if (engine->host.write_rows) {
        writer_add(&engine->writer, engine->program.rules.items[stamp->rule].name, stamp->time,
                   record);
    }
}

static void format_row(void *user, Buffer *out, RowHeading *heading, const Stamp *stamp,
                       Value record) {
    const Ensue *engine = user;
    writer_format(&engine->writer, out, heading, engine->program.rules.items[stamp->rule].name,
                  stamp->time, record);
}

static void take_formatted(void *user, Text rows) {
    writer_add_formatted(&((Ensue *)user)->writer, rows);
}

static void open_output(Ensue *engine, bool has_times) {
    bool only_counts = engine->compiling.only_counts;
    if (!engine->has_output_format) {
        engine->output_format = engine->program.rows_are_documents && !only_counts ? OUTPUT_XML
                                : engine->is_on_terminal                           ? OUTPUT_TABLE
                                                                                   : OUTPUT_JSONL;
    }
    engine->writer = (Writer){&engine->cx,
                              engine->output_format,
                              &engine->ev.time_style,
                              has_times && !only_counts,
                              engine->keeps_formulas,
                              write_rows,
                              .owner = engine,
                              .shows_any_time = engine->is_stateless && !only_counts,
                              .has_documents = engine->program.rows_are_documents && !only_counts};
    Names columns = {0};
    bool is_open = false;
    EACH (rule, engine->program.rules) {
        is_open |= rule->has_open_columns;
        EACH (name, rule->columns) {
            names_add(&engine->cx, &columns, *name);
        }
    }
    writer_init(&engine->writer, &columns, is_open || only_counts);
}

/* Returns whether all rows have times. */
static bool choose_time_style(Ensue *engine) {
    bool has_times = true;
    EACH (input, engine->inputs) {
        has_times &= !(*input)->is_timeless;
    }
    engine->ev.time_style.unit = style_unit_of_inputs(engine);
    return has_times;
}

static void start_clock(Ensue *engine) {
    Time start = TIME_NEVER;
    EACH (turn, engine->turns) {
        bool has_time = !turn->is_roster && turn->time != TIME_MIN &&
                        !engine->inputs.items[turn->input]->is_timeless;
        start = has_time ? MIN(start, turn->time) : start;
    }
    engine->start = start != TIME_NEVER ? start : engine->idle_inputs.count > 0 ? engine->wall : 0;
    EACH (turn, engine->turns) {
        const Input *input = engine->inputs.items[turn->input];
        if (input->is_timeless && start != TIME_NEVER && !engine->compiling.only_counts) {
            notify(&engine->cx,
                   "note: %s has no time, so no row%s has a _time; if it is a roster, say --time "
                   "start",
                   SHOWN(text_of(input->reader.name)), engine->is_stateless ? " of it" : "");
            break;
        }
    }
    date_rosters(engine, &engine->turns);
}

void pipeline_start(Ensue *engine, bool has_times) {
    check_fields(engine, false);
    open_output(engine, has_times);
    engine->merged = engine->inputs.count > 1
                         ? batch_make(&engine->cx, engine->program.projection.fields.count)
                         : engine->merged;
    engine->runtime = runtime_create(
        &engine->ev,
        (RowSink){take_row,
                  engine->output_format == OUTPUT_JSONL && !engine->observer.row ? format_row
                                                                                 : NULL,
                  take_formatted, engine, MIN(engine->piece_budget, engine->cx.limit / 4),
                  engine->row_limit, engine->sharding});
    if (engine->until) {
        options_until(engine);
    }
    if (engine->row_limit == 0) {
        fail(&engine->cx, FAILURE_ENOUGH, "no row is wanted");
    }
}

/* Gives each input that needs one a turn, if it can. Returns one that needs bytes, or null. */
static Input *refill(Ensue *engine) {
    for (; QUEUE_COUNT(engine->needing_input) > 0; engine->needing_input.begin++) {
        Input *input = QUEUE_FRONT(engine->needing_input);
        Readiness readiness = input_advance(input);
        input->is_ready = readiness == INPUT_READY;
        if (readiness == INPUT_NEEDS_BYTES && !input->is_idle) {
            return input;
        }
        if (readiness == INPUT_NEEDS_BYTES) {
            ARRAY_PUSH(&engine->cx, engine->idle_inputs, input);
        } else if (readiness == INPUT_READY) {
            enter_merge(&engine->turns, input);
        }
        input->is_idle = false;
    }
    return NULL;
}

/* Idle inputs are asked again after any step, so that one which wakes is not left behind. */
static void ask_idle_inputs(Ensue *engine) {
    EACH (input, engine->idle_inputs) {
        QUEUE_PUSH(&engine->cx, engine->needing_input, *input);
    }
    engine->idle_inputs.count = 0;
}

static void push(Ensue *engine, const Batch *batch) {
    if (engine->observer.batch) {
        engine->observer.batch(engine->observer.user, batch);
    }
    runtime_push(engine->runtime, batch);
    engine->floor = engine->last_event = batch->heads[batch->count - 1].time;
}

static void push_merged(Ensue *engine) {
    if (engine->merged.count > 0) {
        push(engine, &engine->merged);
        engine->merged.count = 0;
    }
}

static bool may_be_unordered(const Input *input) {
    return input->engine->is_stateless && input->times.has_read &&
           (input->timing == TIMING_OPTIONAL || input->timing == TIMING_ARRIVAL);
}

/* Runs events until an input has used up its batch or must wake, and returns that input. */
static Input *run_some(Ensue *engine) {
    Batch *merged = &engine->merged;
    for (;;) {
        Input *input = engine->inputs.items[merge_heap_pop(&engine->turns).input];
        if (input->stage == INPUT_DORMANT) {
            push_merged(engine);
            return input;
        }
        Batch *batch = input->ready;
        const MergeEntry *rival = engine->turns.count > 0 ? engine->turns.items : NULL;
        MergeEntry last = entry_at(input, batch->count - 1);
        if (merged->count == 0 && input->next_row == 0 &&
            (!rival || (entry_precedes(&last, rival) && !may_be_unordered(input)))) {
            push(engine, batch);
            return input;
        }
        batch_copy_row(merged, merged->count++, batch, input->next_row++);
        if (input->next_row == batch->count || merged->count == merged->capacity) {
            push_merged(engine);
        }
        if (input->next_row == batch->count) {
            return input;
        }
        enter_merge(&engine->turns, input);
    }
}

EnsueStatus pipeline_run(Ensue *engine) {
    for (;;) {
        if (engine->has_live_input) {
            live_read_clocks(engine);
        }
        if ((engine->waited_for = refill(engine))) {
            return ENSUE_NEEDS_INPUT;
        }
        LiveStep step = engine->idle_inputs.count > 0 ? live_step(engine) : LIVE_GOES_ON;
        if (step == LIVE_GOES_ON && !engine->runtime) {
            start_clock(engine);
            pipeline_start(engine, choose_time_style(engine));
        }
        ask_idle_inputs(engine);
        if (step == LIVE_WAITS) {
            return ENSUE_WAITING;
        }
        if (step == LIVE_HAS_RELEASED) {
            continue;
        }
        if (engine->turns.count == 0) {
            break;
        }
        Input *input = run_some(engine);
        input->is_ready = false;
        QUEUE_PUSH(&engine->cx, engine->needing_input, input);
        /* What is sorted needs no more bytes, and the host would get no chance to save. */
        if (engine->is_resumable && input->sorter &&
            ++engine->batches_since_pause % BATCHES_BETWEEN_PAUSES == 0) {
            engine->wait = 0;
            return ENSUE_WAITING;
        }
    }
    if (engine->until) {
        runtime_advance(engine->runtime, options_until(engine));
    }
    runtime_finish(engine->runtime);
    if (engine->observer.end) {
        engine->observer.end(engine->observer.user);
    }
    check_fields(engine, true);
    check_streams_at_end(engine);
    return ENSUE_OK;
}

/* Returns false if it needs bytes. */
static bool check_input(Input *input) {
    if (input->stage == INPUT_UNOPENED) {
        input->stage = INPUT_DORMANT;
        input_wake(input, false);
    }
    while (!are_fields_settled(input)) {
        bool has_batch = input_read(input);
        if (has_batch && !input->times.has_read && input->timing == TIMING_OWN) {
            event_time_read(&input->times, &input->reader, 0, &input->newest);
        }
        if (!has_batch && !input->reader.has_ended) {
            return false;
        }
        if (!has_batch) {
            break;
        }
    }
    if (input_can_sleep(input)) {
        input_sleep(input);
    }
    return true;
}

EnsueStatus pipeline_check(Ensue *engine) {
    for (; engine->checked_count < engine->inputs.count; engine->checked_count++) {
        if (!check_input(engine->inputs.items[engine->checked_count])) {
            engine->waited_for = engine->inputs.items[engine->checked_count];
            return ENSUE_NEEDS_INPUT;
        }
    }
    check_fields(engine, true);
    return ENSUE_OK;
}

void pipeline_close_output(Ensue *engine) {
    bool has_counts = engine->compiling.only_counts && engine->status == ENSUE_OK;
    for (uint32_t i = 0; has_counts && i < engine->program.rules.count; i++) {
        const Rule *rule = &engine->program.rules.items[i];
        Value pair[] = {value_text(text_of("count")), runtime_row_count(engine->runtime, i)};
        if (rule->is_printed) {
            writer_add(&engine->writer, rule->name, 0, value_of_items(VALUE_RECORD, pair, 1));
        }
    }
    writer_flush(&engine->writer, true);
}
