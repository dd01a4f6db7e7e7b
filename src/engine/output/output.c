#include "engine/engine.h"

#include <errno.h>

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

static Time time_shown(const Ensue *engine, const Stamp *stamp) {
    return indexes_contain(&engine->bindings.timeless_rules, stamp->rule) ? TIME_MIN : stamp->time;
}

static void take_row(void *user, const Stamp *stamp, Value record) {
    Ensue *engine = user;
    observers_show_row(&engine->observers, stamp, record);
    if (engine->host.write_rows) {
        writer_add(&engine->writer, engine->program.rules.items[stamp->rule].name,
                   time_shown(engine, stamp), record);
    }
}

static void format_row(void *user, Buffer *out, RowHeading *heading, const Stamp *stamp,
                       Value record) {
    const Ensue *engine = user;
    writer_format(&engine->writer, out, heading, engine->program.rules.items[stamp->rule].name,
                  time_shown(engine, stamp), record);
}

static void take_formatted(void *user, Text rows) {
    writer_add_formatted(&((Ensue *)user)->writer, rows);
}

static bool has_timed_input(const Ensue *engine) {
    EACH (input, engine->inputs) {
        if ((*input)->admission.times.has_read && !(*input)->admission.is_timeless) {
            return true;
        }
    }
    return false;
}

RowSink engine_output_open(Ensue *engine, bool has_times) {
    bool only_counts = engine->options.compiling.only_counts;
    if (!engine->options.has_output_format) {
        engine->options.output_format = engine->program.rows_are_documents && !only_counts
                                            ? OUTPUT_XML
                                        : engine->options.is_on_terminal ? OUTPUT_TABLE
                                                                         : OUTPUT_JSONL;
    }
    /* A grid needs the column as soon as some rows have a time. */
    bool has_some_times = !has_times && has_timed_input(engine);
    OutputFormat format = engine->options.output_format;
    has_times |= has_some_times && format != OUTPUT_JSONL && format != OUTPUT_XML;
    engine->writer = (Writer){&engine->cx,
                              engine->options.output_format,
                              &engine->ev.time_style,
                              has_times && !only_counts,
                              engine->options.keeps_formulas,
                              write_rows,
                              .owner = engine,
                              .shows_any_time =
                                  (engine->bindings.is_stateless || has_some_times) && !only_counts,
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
    return (RowSink){take_row,
                     engine->options.output_format == OUTPUT_JSONL && !engine->observers.want_rows
                         ? format_row
                         : NULL,
                     take_formatted,
                     engine,
                     MIN(engine->options.piece_budget, engine->cx.limit / 4),
                     engine->options.row_limit,
                     engine->options.sharding,
                     set_aside_for_rule};
}

void engine_output_close(Ensue *engine) {
    bool has_counts = engine->options.compiling.only_counts && engine->status == ENSUE_OK;
    for (uint32_t i = 0; has_counts && i < engine->program.rules.count; i++) {
        const Rule *rule = &engine->program.rules.items[i];
        Value pair[] = {value_text(text_of("count")), runtime_row_count(engine->runtime, i)};
        if (rule->is_printed) {
            writer_add(&engine->writer, rule->name, 0, value_of_items(VALUE_RECORD, pair, 1));
        }
    }
    writer_flush(&engine->writer, true);
}
