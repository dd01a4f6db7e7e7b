/* How a run is going, in Prometheus's text format. */
#include "engine/engine.h"
#include "expr/convert.h"

#include <inttypes.h>

static void add_heading(Buffer *out, const char *name, const char *help) {
    buffer_format(out, "# HELP ensue_%s %s\n# TYPE ensue_%s %s\n", name, help, name,
                  text_ends_with(text_of(name), text_of("_total")) ? "counter" : "gauge");
}

static void add_labelled(Buffer *out, const char *name, const char *label, Text value) {
    buffer_format(out, "ensue_%s{%s=\"", name, label);
    for (size_t i = 0; i < value.length; i++) {
        char c = value.bytes[i];
        buffer_repeat(out, '\\', c == '\\' || c == '"' || c == '\n');
        buffer_put(out, c == '\n' ? 'n' : c);
    }
    buffer_append(out, text_of("\"} "));
}

/* One file may be given twice, and a series may not. */
static void add_for_inputs(const Ensue *engine, Buffer *out, const char *name, const char *help,
                           size_t offset) {
    add_heading(out, name, help);
    Names sources = {0};
    uint64_t *counts = NEW_ARRAY(out->cx, uint64_t, engine->inputs.count);
    EACH (input, engine->inputs) {
        counts[names_add(out->cx, &sources, text_of((*input)->reader.name))] +=
            *(const uint64_t *)((const char *)*input + offset);
    }
    for (uint32_t i = 0; i < sources.count; i++) {
        add_labelled(out, name, "input", sources.items[i]);
        buffer_format(out, "%" PRIu64 "\n", counts[i]);
    }
    FREE_ARRAY(out->cx, counts, engine->inputs.count);
    names_destroy(out->cx, &sources);
}

static void add_for_rules(Ensue *engine, Buffer *out) {
    static const char *const series[][2] = {
        {"rows_total", "Rows that a rule has given."},
        {"keys", "Keys that a rule holds a state for."},
        {"state_bytes", "Memory of those states."},
        {"rule_set_aside_total", "Events set aside for one rule."},
        {"rule_stopped", "1 if a rule was stopped for lack of memory."}};
    Runtime *runtime = engine->runtime;
    if (runtime) {
        runtime_weigh(runtime);
    }
    for (size_t kind = 0; kind < COUNT_OF(series); kind++) {
        add_heading(out, series[kind][0], series[kind][1]);
        for (uint32_t rule = 0; rule < engine->program.rules.count; rule++) {
            RuleTotals totals = runtime ? runtime_totals(runtime, rule) : (RuleTotals){0};
            uint64_t figures[COUNT_OF(series)] = {0, totals.keys - totals.idle_keys, totals.bytes,
                                                  totals.set_aside, is_rule_stopped(engine, rule)};
            Value value = kind == 0 && runtime ? runtime_row_count(runtime, rule)
                                               : value_integer((int64_t)figures[kind]);
            add_labelled(out, series[kind][0], "rule", engine->program.rules.items[rule].name);
            buffer_append(out, as_text(&engine->ev, value));
            buffer_put(out, '\n');
        }
    }
}

const char *metrics_of(Ensue *engine) {
    Buffer *out = &engine->replies.metrics;
    out->length = 0;
    live_read_clocks(engine);
    add_for_inputs(engine, out, "events_total", "Events read.",
                   offsetof(Input, admission.record_count));
    add_for_inputs(engine, out, "set_aside_total", "Records set aside.",
                   offsetof(Input, rejects.count));
    add_for_rules(engine, out);
    arena_reset(&engine->ev.arena);
    if (engine->clock.last_event != TIME_MIN && engine->writer.has_times) {
        add_heading(out, "lag_seconds", "How far the clock of the rules is behind the wall clock.");
        buffer_format(out, "ensue_lag_seconds %.3f\n",
                      time_in_seconds(engine->clock.wall) - time_in_seconds(engine->clock.floor));
    }
    add_heading(out, "memory_bytes", "Memory that counts toward --max-memory.");
    buffer_format(out, "ensue_memory_bytes %zu\n", engine->cx.reserved);
    return buffer_string(out);
}
