/* What a rule with SLIDE does with each window's trends: counts them, sums them up, or lists them.
 */
#include "base/hash.h"
#include "exec/operators/aggregate.h"
#include "exec/operators/match.h"
#include "exec/saving/signature.h"
#include "expr/convert.h"
#include "match/trends/slide.h"

enum { MAX_LISTED_UNANNOUNCED = 10000000 };

static void open_window(void *listener, Time start, Time end) {
    Pipeline *pipeline = listener;
    pipeline->window_start = start;
    pipeline->window_end = end;
    pipeline->repeats_window = key_clock_note_window(pipeline, end - 1, end);
}

static void close_window(void *listener) {
    Pipeline *pipeline = listener;
    for (uint32_t i = 0; i < pipeline->rule->stages.count; i++) {
        const GroupPlan *group = pipeline->rule->stages.items[i].group;
        if (group && group->follows_trends) {
            aggregate_close_if_open(&pipeline->operators[i], pipeline->window_end,
                                    pipeline->window_start);
        }
    }
}

static void count_trends(Pipeline *pipeline, TrendWindow *window) {
    Runtime *rt = pipeline->rt;
    Wide count = trends_count(window);
    if (pipeline->rule->is_printed && rt->has_limit) {
        Value number = wide_value(count, &rt->ev->arena);
        uint64_t rows = number.kind == VALUE_INTEGER ? (uint64_t)number.integer : UINT64_MAX;
        count_rows(pipeline, MIN(rows, rt->sink.limit));
    } else {
        wide_accumulate(rt->cx, &pipeline->totals.counted_trends, count);
    }
}

static void announce(Pipeline *pipeline, TrendWindow *window) {
    Evaluator *ev = pipeline->rt->ev;
    Text count = as_text(ev, wide_value(trends_count(window), &ev->arena));
    notify(
        ev->cx,
        "note: rule %s has %s trends to list in the window from %s; %s, and --limit N stops early",
        SHOWN(pipeline->rule->name),
        count.length < 30 ? SHOWN(count)
                          : arena_format(&ev->arena, "about %.1s.%.2se%zu", count.bytes,
                                         count.bytes + 1, count.length - 1),
        SHOWN(as_text(ev, value_time(pipeline->window_start))),
        pipeline->keeps_each_row &&
                !pipeline->rt->program->streams.items[pipeline->rule->stream].is_read
            ? "--count or AGGREGATE count(*) counts them at once"
            : "its stages or the rules that read it need each one; without those, --count counts "
              "them at once");
}

/* Only the same pattern, with the same columns, in the same version, can list a graph. */
static uint64_t signature_of_graph(const Pipeline *pipeline) {
    const Runtime *rt = pipeline->rt;
    uint64_t signature = hash_long_text(
        text_of(ENSUE_VERSION), signature_of_rule(rt->cx, rt->program, pipeline->rule, NULL));
    for (uint32_t i = 0; i < pipeline->rule->pattern->columns.count; i++) {
        signature = hash_word(signature_of_column(rt->cx, rt->program, pipeline->rule->pattern, i),
                              signature);
    }
    return signature;
}

static void serialize_window(Pipeline *pipeline, Snapshot *s) {
    SNAPSHOT(s, pipeline->window_start);
    SNAPSHOT(s, pipeline->window_end);
    SNAPSHOT(s, pipeline->rt->ev->time_style.unit);
}

/* checksum of the rest | rule | signature | window | listing */
static void hand_out_graph(Pipeline *pipeline, const Listing *listing) {
    Runtime *rt = pipeline->rt;
    if (listing_total(listing) == UINT64_MAX) {
        fail(rt->cx, FAILURE_RUNNING,
             "rule %s has more than 1.8e19 trends in one window, which no number of machines can "
             "list; AGGREGATE count(*) counts them",
             SHOWN(pipeline->rule->name));
    }
    Snapshot s = snapshot_for_saving(rt->cx);
    uint64_t checksum = 0;
    snapshot_words(&s, &checksum, 1);
    snapshot_number(&s, pipeline->number);
    snapshot_number(&s, (int64_t)signature_of_graph(pipeline));
    serialize_window(pipeline, &s);
    listing_save(listing, &s);
    checksum = hash_long_text(text_after(buffer_text(&s.out), sizeof checksum), 0);
    memcpy(s.out.bytes, &checksum, sizeof checksum);
    rt->program->share.take_graph(rt->program->share.owner, buffer_text(&s.out),
                                  listing_total(listing));
    snapshot_destroy(&s);
}

void runtime_list_graph(Runtime *rt, Text graph, uint64_t first, uint64_t count) {
    if (graph.length < sizeof(uint64_t) ||
        load_64(graph.bytes) != hash_long_text(text_after(graph, sizeof(uint64_t)), 0)) {
        fail(rt->cx, FAILURE_RUNNING, "the graph is damaged");
    }
    Snapshot s = snapshot_for_loading(rt->cx, text_after(graph, sizeof(uint64_t)));
    uint64_t number = (uint64_t)snapshot_number(&s, 0);
    Pipeline *pipeline = number < rt->program->rules.count ? &rt->pipelines[number] : NULL;
    if (!pipeline || !pipeline->has_slide ||
        (uint64_t)snapshot_number(&s, 0) != signature_of_graph(pipeline)) {
        fail(rt->cx, FAILURE_USAGE,
             "the graph is of other rules, or from another version of ensue");
    }
    serialize_window(pipeline, &s);
    const Listing *listing =
        listing_load(slide_window(pipeline->matcher), rt->sink.piece_budget, &s);
    first = MIN(first, listing_total(listing));
    rt->now = (Stamp){.time = pipeline->window_end, .phase = PHASE_CLOSE};
    listing_run(listing, rt->cx, first, MIN(count, listing_total(listing) - first),
                pipeline->matcher->report, pipeline);
    snapshot_destroy(&s);
}

static void list_trends(Pipeline *pipeline, TrendWindow *window) {
    Runtime *rt = pipeline->rt;
    Listing *listing = listing_make(window, rt->sink.piece_budget);
    if (rt->program->share.take_graph) {
        if (listing_total(listing) > 0) {
            hand_out_graph(pipeline, listing);
        }
        return;
    }
    bool stops_early = pipeline->rule->is_printed && pipeline->keeps_each_row &&
                       rt->sink.limit <= MAX_LISTED_UNANNOUNCED;
    if (listing_total(listing) > MAX_LISTED_UNANNOUNCED && !stops_early) {
        announce(pipeline, window);
    }
    uint64_t done = list_in_parallel(pipeline, listing);
    listing_run(listing, rt->cx, done, listing_total(listing) - done, pipeline->matcher->report,
                pipeline);
}

static void take_trends(void *listener, TrendWindow *window) {
    Pipeline *pipeline = listener;
    Evaluator *ev = pipeline->rt->ev;
    const Event *arriving = ev->event;
    ArenaMark mark = arena_mark(&ev->arena);
    if (pipeline->only_counts) {
        count_trends(pipeline, window);
    } else if (!pipeline->summed_group) {
        list_trends(pipeline, window);
    } else if (trends_aggregate(window, pipeline->summed_group, pipeline->slots)) {
        aggregate_emit(pipeline->operators, pipeline->window_end, pipeline->window_start,
                       pipeline->repeats_window);
    }
    arena_rewind(&ev->arena, mark);
    ev->event = arriving;
}

Matcher *trend_rule_create(Pipeline *pipeline) {
    const Rule *rule = pipeline->rule;
    const GroupPlan *group = rule->stages.count > 0 ? rule->stages.items->group : NULL;
    pipeline->summed_group =
        group && group->follows_trends && trends_can_aggregate(rule->pattern, group) ? group : NULL;
    pipeline->has_slide = pipeline->may_deliver_early = true;
    const Program *program = pipeline->rt->program;
    for (const Rule *later = rule + 1; later < program->rules.items + program->rules.count;
         later++) {
        EACH (source, later->sources) {
            pipeline->may_deliver_early &=
                later->sources.count == 1 || program->streams.items[*source].rule == NO_RULE;
        }
    }
    return slide_open(pipeline->rt->ev, pipeline->rt->plan->rules[pipeline->number].pattern,
                      rule->name, (SlideListener){open_window, close_window, take_trends});
}
