#include "match/graph.h"

enum { FIRST_BUDGET = 64, BUDGET_GROWTH = 4 };

static unsigned mortality_at(const Graph *graph, uint32_t place) {
    bool is_start = place_at(graph, place)->may_open && !graph->trail.is_backward;
    return DIES_IF_USED | (is_start ? DIES_IF_STARTED : 0);
}

static void trim_places(Graph *graph, Time floor, uint64_t through) {
    for (uint32_t i = 0; i < graph->automaton->places.count; i++) {
        lane_trim(graph->base.cx, &graph->state->lanes[i], floor, through);
    }
}

/* An absence is decided a window after its start, and a leading NOT looks a window before it. */
static bool looks_back_twice(const Pattern *pattern) {
    return pattern_is_absence(pattern) && pattern->steps.items->is_negated;
}

static void expire(Graph *graph, Time now) {
    const Pattern *pattern = graph->base.pattern;
    Time floor = time_back(now, pattern->within);
    trim_places(graph, floor, 0);
    EACH_STEP (step, pattern->negated) {
        lane_trim(graph->base.cx, negated_lane(graph, step),
                  looks_back_twice(pattern) ? time_back(floor, pattern->within) : floor, 0);
    }
}

static void add_ancestor(Graph *graph, Vertex *vertex, uint32_t place) {
    hide(&graph->hiding, vertex, 1);
    ARRAY_PUSH(graph->base.cx, graph->ancestors, (Ancestor){vertex, vertex->event->order, place});
}

/* Finds the vertices from which `end` can be reached. False if that takes more than the budget. */
static bool find_ancestors(Graph *graph, const StoredEvent *end, uint64_t budget) {
    graph->ancestors.count = 0;
    for (uint32_t place = 0; place < graph->automaton->places.count; place++) {
        Lane *lane = &graph->state->lanes[place];
        if (place_at(graph, place)->may_close && !lane_is_empty(lane) &&
            lane->items[lane->end - 1].event == end &&
            lane->items[lane->end - 1].hidden_at != DEAD) {
            add_ancestor(graph, &lane->items[lane->end - 1], place);
        }
    }
    for (uint32_t i = 0; i < graph->ancestors.count && budget > 0; i++) {
        Ancestor from = graph->ancestors.items[i];
        EACH (edge, place_at(graph, from.place)->earlier) {
            Cursor cursor = edge_open_backward(graph, edge, from.vertex->event, from.place);
            for (Vertex *vertex; budget > 0 && (vertex = cursor_peek(&cursor, &graph->hiding));
                 budget--) {
                cursor_step(&cursor);
                if (edge_joins(graph, edge, from.vertex->event, from.place, vertex->event, true)) {
                    add_ancestor(graph, vertex, edge->place);
                }
            }
        }
    }
    reveal(&graph->hiding, 1);
    return budget > 0;
}

static int oldest_first(const void *a, const void *b) {
    return COMPARE(((const Ancestor *)a)->order, ((const Ancestor *)b)->order);
}

/* Starts only ever go, so an ancestor that none of them reaches is dead for good. */
static void walk_ancestors(Graph *graph, Walk *request) {
    Context *cx = graph->base.cx;
    ARRAY_SORT(graph->ancestors, oldest_first);
    EACH (ancestor, graph->ancestors) {
        StoredEvent *event = ancestor->vertex->event;
        if (place_at(graph, ancestor->place)->may_open ||
            has_predecessor(graph, event, ancestor->place)) {
            lane_add(cx, &graph->ancestor_lanes[ancestor->place], event,
                     mortality_at(graph, ancestor->place));
        } else {
            ancestor->vertex->hidden_at = DEAD;
        }
    }
    request->lanes = graph->ancestor_lanes;
    request->budget = UINT64_MAX;
    walk(graph, request);
    EACH (ancestor, graph->ancestors) {
        lane_trim(cx, &graph->ancestor_lanes[ancestor->place], TIME_MIN, AFTER_ALL);
    }
}

static void report_best(Graph *graph) {
    matcher_report(&graph->base, graph->best.items, graph->best.count, graph->best_spans);
    if (graph->base.pattern->skipping == SKIP_PAST_END) {
        trim_places(graph, TIME_MIN, ARRAY_LAST(graph->best)->order);
    } else if (graph->base.pattern->skipping == SKIP_START) {
        graph->best.items[0]->has_started = true;
    } else {
        EACH (event, graph->best) {
            (*event)->is_used = true;
        }
    }
}

/* Going forward is quick if the old starts reach the end, and going backward if few vertices do.
 * Nobody knows which is the case, so they take turns, with growing budgets. */
static void report_matches(Graph *graph, StoredEvent *end) {
    Lane *lanes = graph->state->lanes;
    if (graph->base.pattern->selection == SELECT_LATEST) {
        walk(graph, &(Walk){GOAL_LATEST, lanes, {end->order - 1, AFTER_ALL}, NULL, UINT64_MAX});
        return;
    }
    Goal goal = graph->base.pattern->selection == SELECT_ALL  ? GOAL_ALL
                : graph->base.pattern->skipping == SKIP_START ? GOAL_EACH_START
                                                              : GOAL_FIRST;
    Walk request = {goal, lanes, {0, AFTER_ALL}, end, FIRST_BUDGET};
    for (; !walk(graph, &request); request.budget *= BUDGET_GROWTH) {
        if (find_ancestors(graph, end, request.budget * BUDGET_GROWTH)) {
            walk_ancestors(graph, &request);
            break;
        }
    }
    if (graph->best.count > 0) {
        report_best(graph);
    }
}

static const StoredEvent *oldest_start(Graph *graph) {
    const StoredEvent *oldest = NULL;
    EACH (entry, graph->automaton->entries) {
        Lane *lane = &graph->state->lanes[entry->place];
        lane_trim(graph->base.cx, lane, TIME_MIN, 0);
        const StoredEvent *start = lane_is_empty(lane) ? NULL : lane->items[lane->begin].event;
        oldest = start && (!oldest || start->order < oldest->order) ? start : oldest;
    }
    return oldest;
}

static Due due_of(Graph *graph) {
    const Pattern *pattern = graph->base.pattern;
    Due due = due_after_window(&graph->base, graph->state->newest);
    if (!pattern_is_absence(pattern)) {
        return due;
    }
    const StoredEvent *start = oldest_start(graph);
    if (start) {
        return (Due){due_after_window(&graph->base, start->head.time).time, start->order};
    }
    return looks_back_twice(pattern) ? due : NOTHING_DUE;
}

static Due push(Matcher *matcher, void *state, const Arrival *arrival) {
    Graph *graph = (Graph *)matcher;
    const Pattern *pattern = matcher->pattern;
    graph->state = state;
    graph->state->newest = arrival->head->time;
    graph->state->newest_order = arrival->order;
    expire(graph, arrival->head->time);

    StoredEvent *event = matcher_keep(matcher, arrival);
    bool may_end = false;
    EACH_STEP (step, arrival->steps & pattern->positive) {
        EACH (place, graph->automaton->of_step[step]) {
            if (place_at(graph, *place)->may_open || has_predecessor(graph, event, *place)) {
                lane_add(matcher->cx, &graph->state->lanes[*place], event,
                         mortality_at(graph, *place));
                may_end |= place_at(graph, *place)->may_close;
            }
        }
    }
    if (may_end && !pattern_is_absence(pattern) && !pattern->slide) {
        report_matches(graph, event);
        for (uint32_t place = 0; place < graph->automaton->places.count; place++) {
            if (place_at(graph, place)->later.count == 0) {
                lane_trim(matcher->cx, &graph->state->lanes[place], TIME_MIN, AFTER_ALL);
            }
        }
    }
    EACH_STEP (step, arrival->steps & pattern->negated) {
        lane_add(matcher->cx, negated_lane(graph, step), event, 0);
    }
    stored_event_release(matcher->cx, event);
    return due_of(graph);
}

/* The starts that have the same time as the oldest. */
static Stretch starts_due(const Graph *graph, const StoredEvent *oldest) {
    uint64_t last = oldest->order;
    EACH (entry, graph->automaton->entries) {
        const Lane *lane = &graph->state->lanes[entry->place];
        uint32_t low = lane->begin;
        for (uint32_t high = lane->end; low < high;) {
            uint32_t middle = low + (high - low) / 2;
            if (lane->items[middle].event->head.time <= oldest->head.time) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        last = low > lane->begin ? MAX(last, lane->items[low - 1].event->order) : last;
    }
    return (Stretch){0, last + 1};
}

static Due advance(Matcher *matcher, void *state, Time due) {
    Graph *graph = (Graph *)matcher;
    graph->state = state;
    const StoredEvent *oldest = pattern_is_absence(matcher->pattern) ? oldest_start(graph) : NULL;
    if (!oldest) {
        return matcher_expire(matcher, state, due);
    }
    uint64_t expected = oldest->order;
    Walk request = {GOAL_EARLIEST_END, graph->state->lanes, starts_due(graph, oldest), NULL,
                    UINT64_MAX};
    walk(graph, &request);
    /* If the oldest start came to nothing, another key may now have an older one. */
    if (due_of(graph).oldest != expected) {
        return due_of(graph);
    }
    if (matcher->pattern->selection == SELECT_ALL) {
        request.goal = GOAL_ALL;
        walk(graph, &request);
    }
    while (graph->best.count > 0) {
        report_best(graph);
        walk(graph, &request);
    }
    trim_places(graph, TIME_MIN, request.origins.before - 1);
    return due_of(graph);
}

static Due finish(Matcher *matcher, void *state) {
    Graph *graph = (Graph *)matcher;
    graph->state = state;
    const StoredEvent *oldest = pattern_is_absence(matcher->pattern) ? oldest_start(graph) : NULL;
    if (!oldest) {
        return matcher_drop(matcher, state);
    }
    uint32_t count = 0;
    EACH (seal, graph->state->seals) {
        graph->state->seals.items[count] = *seal;
        count += *seal >= oldest->order;
    }
    graph->state->seals.count = count;
    ARRAY_PUSH(matcher->cx, graph->state->seals, graph->state->newest_order);
    return due_of(graph);
}

static void report_all(Matcher *matcher, void *state) {
    Graph *graph = (Graph *)matcher;
    graph->state = state;
    walk(graph, &(Walk){GOAL_ALL, graph->state->lanes, {0, AFTER_ALL}, NULL, UINT64_MAX});
}

static void destroy(Matcher *matcher, void *state) {
    GraphState *own = state;
    for (uint32_t i = 0; i < ((Graph *)matcher)->lane_count; i++) {
        lane_destroy(matcher->cx, &own->lanes[i]);
    }
    ARRAY_FREE(matcher->cx, own->seals);
}

static void serialize(Matcher *matcher, void *memory, Snapshot *s) {
    GraphState *state = memory;
    SNAPSHOT(s, state->newest);
    SNAPSHOT(s, state->newest_order);
    SNAPSHOT_ARRAY(s, state->seals);
    snapshot_words(s, state->seals.items, state->seals.count);
    for (uint32_t i = 0; i < ((Graph *)matcher)->lane_count; i++) {
        lane_serialize(&state->lanes[i], s);
    }
}

Matcher *graph_create(const Matcher *base) {
    static const MatcherKind kind = {push, advance, finish, destroy, serialize, report_all};
    const Pattern *pattern = base->pattern;
    bool is_backward = pattern->selection == SELECT_LATEST;
    Graph *graph = NEW(base->cx, Graph);
    graph->base = *base;
    graph->base.kind = &kind;
    graph->automaton = automaton_make(base->cx, pattern, is_backward);
    graph->lane_count = graph->automaton->places.count;
    graph->ancestor_lanes = NEW_ARRAY(base->cx, Lane, graph->lane_count);
    EACH_STEP (step, pattern->negated) {
        graph->negated_lane[step] = graph->lane_count++;
        graph->negations[step] = negation_make(base->cx, pattern, (uint32_t)step);
    }
    edges_classify_negations(graph);
    graph->trail = trail_make(base->ev, pattern, is_backward);
    graph->neighbours = trail_make(base->ev, pattern, false);
    graph->neighbours.is_closed = true;
    graph->hiding.cx = base->cx;
    graph->base.state_size = sizeof(GraphState) + graph->lane_count * sizeof(Lane);
    return &graph->base;
}
