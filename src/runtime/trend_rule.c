/* What a rule with SLIDE does with each window's trends: counts them, sums them up, or lists them.
 */
#include "expr/convert.h"
#include "match/trends/slide.h"
#include "runtime/pattern_rule.h"

enum { MOST_LISTED_UNANNOUNCED = 10000000 };

static void open_window(void *listener, Time start, Time end) {
    Operator *op = listener;
    op->window_start = start;
    op->window_end = end;
}

static void close_window(void *listener) {
    Operator *op = listener;
    for (uint32_t i = 0; i < op->rule->stages.count; i++) {
        const GroupPlan *group = op->rule->stages.items[i].group;
        if (group && group->follows_trends &&
            ((const Group *)stage_state(op, op->state, i))->is_open) {
            group_stage_close(op, i, op->window_end, op->window_start);
        }
    }
}

static void count_trends(Operator *op, TrendWindow *window) {
    Runtime *rt = op->rt;
    Wide count = trends_count(window);
    if (op->rule->is_printed && rt->has_limit) {
        Value number = wide_value(count, &rt->ev->arena);
        uint64_t rows = number.kind == VALUE_INTEGER ? (uint64_t)number.integer : UINT64_MAX;
        count_rows(op, MIN(rows, rt->sink.limit));
    } else {
        wide_accumulate(rt->cx, &op->totals.counted_trends, count);
    }
}

static void announce(Operator *op, TrendWindow *window) {
    Evaluator *ev = op->rt->ev;
    Text count = as_text(ev, wide_value(trends_count(window), &ev->arena));
    notify(
        ev->cx,
        "note: rule %s has %s trends to list in the window from %s; %s, and --limit N stops early",
        SHOWN(op->rule->name),
        count.length < 30 ? SHOWN(count)
                          : arena_format(&ev->arena, "about %.1s.%.2se%zu", count.bytes,
                                         count.bytes + 1, count.length - 1),
        SHOWN(as_text(ev, value_time(op->window_start))),
        op->keeps_each_row && !op->rt->plan->streams.items[op->rule->stream].is_read
            ? "--count or AGGREGATE count(*) counts them at once"
            : "its stages or the rules that read it need each one; without those, --count counts "
              "them at once");
}

static void list_trends(Operator *op, TrendWindow *window) {
    Runtime *rt = op->rt;
    Listing *listing = listing_make(window, rt->sink.piece_budget);
    bool stops_early =
        op->rule->is_printed && op->keeps_each_row && rt->sink.limit <= MOST_LISTED_UNANNOUNCED;
    if (listing_total(listing) > MOST_LISTED_UNANNOUNCED && !stops_early) {
        announce(op, window);
    }
    uint64_t done = list_in_parallel(op, listing);
    listing_run(listing, rt->cx, done, listing_total(listing) - done, op->matcher->report, op);
}

static void take_trends(void *listener, TrendWindow *window) {
    Operator *op = listener;
    Evaluator *ev = op->rt->ev;
    const Event *arriving = ev->event;
    ArenaMark mark = arena_mark(&ev->arena);
    if (op->only_counts) {
        count_trends(op, window);
    } else if (!op->summed_group) {
        list_trends(op, window);
    } else if (trends_aggregate(window, op->summed_group, op->slots)) {
        group_stage_emit(op, 0, op->window_end, op->window_start);
    }
    arena_rewind(&ev->arena, mark);
    ev->event = arriving;
}

Matcher *trend_rule_create(Operator *op) {
    const Rule *rule = op->rule;
    const GroupPlan *group = rule->stages.count > 0 ? rule->stages.items->group : NULL;
    op->summed_group =
        group && group->follows_trends && trends_can_aggregate(rule->pattern, group) ? group : NULL;
    op->has_slide = op->may_deliver_early = true;
    const Plan *plan = op->rt->plan;
    for (const Rule *later = rule + 1; later < plan->rules.items + plan->rules.count; later++) {
        EACH (source, later->sources) {
            op->may_deliver_early &=
                later->sources.count == 1 || plan->streams.items[*source].rule == NO_RULE;
        }
    }
    return slide_create(
        op->rt->ev, rule,
        (SlideListener){open_window, close_window, take_trends, op->rt->sink.thread_count});
}
