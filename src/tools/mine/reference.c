/* Combines the logs' trends, and writes the reference file that load() reads. */
#include "engine/tool.h"
#include "expr/function.h"
#include "expr/functions/distance.h"
#include "tools/mine/mine.h"
#include "value/identity.h"

static const double threshold_share = 0.99;

/* Fills `sets` with each log's, and gives a list of the one that holds them all. */
static Value union_of(Evaluator *ev, const Logs *logs, Value *sets) {
    ARRAY(Value) members = {0};
    for (uint32_t i = 0; i < logs->count; i++) {
        sets[i] = trend_as_set(&logs->items[i].trend, &ev->arena);
        for (uint32_t j = 0; j < sets[i].length; j++) {
            ARRAY_PUSH(ev->cx, members, sets[i].items[j]);
        }
    }
    Value *all = ARENA_ARRAY(&ev->arena, Value, 1);
    *all = value_list(members.items, members.count);
    *all = trend_as_set(all, &ev->arena);
    return value_list(all, 1);
}

static double threshold_of(const Space *space, Value points, Value centres, MinedLog *logs) {
    Value *distances = ARENA_ARRAY(&space->ev->arena, Value, points.length);
    for (uint32_t i = 0; i < points.length; i++) {
        logs[i].distance = space_nearest(space, points.items[i], centres, &logs[i].nearest);
        distances[i] = value_real(logs[i].distance);
    }
    return space_quantile(space, distances, points.length, threshold_share);
}

typedef struct Numbered {
    Value trend;
    uint32_t number;
} Numbered;

/* Puts them in the order of the file, and has the logs follow. */
static void sort_references(Arena *arena, Value *references, uint32_t count, MinedLog *logs,
                            uint32_t log_count) {
    Numbered *sorted = ARENA_ARRAY(arena, Numbered, count);
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        sorted[i] = (Numbered){references[i], i};
    }
    sort_items(sorted, count, sizeof *sorted, identity_order);
    for (uint32_t i = 0; i < count; i++) {
        references[i] = sorted[i].trend;
        places[sorted[i].number] = i;
    }
    for (uint32_t i = 0; i < log_count; i++) {
        logs[i].nearest = places[logs[i].nearest];
    }
}

static const char *as_json(const Evaluator *ev, const Settings *settings, Value references,
                           double threshold) {
    const TimeStyle style = {0};
    Buffer out = buffer_make(ev->cx);
    buffer_format(&out, "{\n  \"version\": %d,\n  \"trend\": ", REFERENCE_VERSION);
    print_json_text(&out, text_of(settings->given[MINE_TREND]));
    buffer_format(&out, ",\n  \"metric\": \"%s\",\n  \"reference\": [",
                  function_of_program(ev->program, settings->metric)->name);
    for (uint32_t i = 0; i < references.length; i++) {
        buffer_append(&out, text_of(i == 0 ? "\n    " : ",\n    "));
        print_json(&out, references.items[i], &style);
    }
    buffer_append(&out, text_of("\n  ],\n  \"threshold\": "));
    print_json(&out, value_real(threshold), &style);
    buffer_append(&out, text_of("\n}\n"));
    return buffer_string(&out);
}

const char *reference_of(Evaluator *ev, const Logs *logs, const Settings *settings, Buffer *summary,
                         MineFindings *findings) {
    Space space = {.ev = ev, .metric = settings->metric, .random = settings->seed};
    Value *places = ARENA_ARRAY(&ev->arena, Value, logs->count);
    Value points = value_list(places, logs->count);
    Method method = settings->method;
    if (method != METHOD_UNION) {
        space_place(&space, logs, places);
    }
    buffer_format(summary, "%u log%s", logs->count, plural(logs->count));
    Value centres = method == METHOD_UNION    ? union_of(ev, logs, places)
                    : method == METHOD_KMEANS ? kmeans(&space, points, settings, summary)
                    : method == METHOD_DBSCAN ? dbscan(&space, points, settings, summary)
                                              : space_means(&space, points, logs->items, NULL, 1);
    MinedLog *mined = ARENA_ARRAY(&ev->arena, MinedLog, logs->count);
    for (uint32_t i = 0; i < logs->count; i++) {
        mined[i] = (MinedLog){.trend = logs->items[i].trend};
    }
    double threshold = threshold_of(&space, points, centres, mined);
    buffer_format(summary, ", %u reference%s, threshold %g", centres.length, plural(centres.length),
                  threshold);

    Value *references = ARENA_ARRAY(&ev->arena, Value, centres.length);
    for (uint32_t i = 0; i < centres.length; i++) {
        references[i] =
            method == METHOD_UNION ? centres.items[i] : space_trend(&space, centres.items[i]);
    }
    sort_references(&ev->arena, references, centres.length, mined, logs->count);
    *findings = (MineFindings){ev,
                               settings->given[MINE_TREND],
                               settings->given[MINE_USING],
                               function_of_program(ev->program, settings->metric)->name,
                               method == METHOD_UNION,
                               value_list(references, centres.length),
                               threshold,
                               mined,
                               logs->count};
    return as_json(ev, settings, findings->references, threshold);
}
