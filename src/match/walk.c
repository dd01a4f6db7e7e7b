/* A depth-first search of the match graph, which meets candidates in the order that the policy
 * prefers. Frame 0 is the root, and frame k holds event k - 1 of the trail.
 *
 * A vertex from which the walk failed is hidden for as long as the reason stands: until the
 * deepest frame that was blamed is left. With no distant conditions nothing is ever blamed, so
 * each vertex is tried once. */
#include "match/graph.h"

typedef struct Walker {
    Graph *graph;
    Trail *trail;
    Walk *request;
    bool is_backward;
    bool has_blame;          /* the pattern has conditions that can blame */
    uint64_t before;         /* events from here on are of no use */
    uint64_t tried;          /* since the last report */
    uint64_t reported_start; /* the walk cannot give up while this start has more to report */
} Walker;

/* The last hit in the stretch, if it is at or after the time `floor`; else null. */
static const StoredEvent *last_hit(Walker *w, uint64_t step, Stretch stretch, Time floor) {
    const Negation *negation = &w->graph->negations[step];
    Cursor cursor = negation_open(negation, w->trail, negated_lane(w->graph, step), stretch, true);
    const StoredEvent *hit = negation_next_hit(negation, w->trail, &cursor);
    if (!hit || hit->head.time < floor) {
        return NULL;
    }
    negation_blame(negation, w->trail);
    return hit;
}

/* Where the trail first passes a negated step between others, or 0 if it has not. */
static uint32_t crossing_of(const Walker *w, uint32_t negated) {
    const Trail *trail = w->trail;
    uint32_t crossing = 0;
    EACH_STEP (step, trail->pattern->positive &
                         (w->is_backward ? steps_before(negated) : steps_after(negated))) {
        Span span = trail->spans[step];
        crossing =
            span.begin < span.end && (!crossing || span.begin < crossing) ? span.begin : crossing;
    }
    return crossing;
}

static bool names_only_end(const Walker *w, uint32_t step) {
    EACH (reference, w->graph->negations[step].named) {
        if (reference->step != w->trail->pinned_step ||
            !names_last(w->trail->pattern, *reference)) {
            return false;
        }
    }
    return true;
}

/* TRUTH_UNKNOWN if the trail has not come far enough to tell. */
static Truth passes_negation(Walker *w, uint32_t step) {
    Trail *trail = w->trail;
    const Pattern *pattern = trail->pattern;
    StoredEvent **events = trail->events.items;
    StoredEvent *newest = ARRAY_LAST(trail->events);
    if (!negation_is_ready(&w->graph->negations[step], trail)) {
        return TRUTH_UNKNOWN;
    }
    if (!(pattern->positive & steps_after(step))) {
        return !trail->is_closed
                   ? TRUTH_UNKNOWN
                   : !last_hit(w, step, (Stretch){newest->order, AFTER_ALL}, TIME_MIN);
    }
    if (!(pattern->positive & steps_before(step))) {
        if (!trail->is_closed && !trail->pinned) {
            return TRUTH_UNKNOWN;
        }
        const StoredEvent *first = w->is_backward ? newest : events[0];
        const StoredEvent *last = w->is_backward  ? events[0]
                                  : trail->pinned ? trail->pinned
                                                  : newest;
        if (!last_hit(w, step, (Stretch){0, first->order},
                      time_back(last->head.time, pattern->within))) {
            return TRUTH_TRUE;
        }
        /* The same hit lies before every later start. */
        if (trail->pinned && names_only_end(w, step)) {
            w->before = 0;
        }
        trail_blame(trail, 0, BLAME_EVENT);
        return TRUTH_FALSE;
    }
    uint32_t crossing = crossing_of(w, step);
    if (crossing == 0) {
        return TRUTH_UNKNOWN;
    }
    uint64_t near = events[crossing - 1]->order;
    uint64_t far = events[crossing]->order;
    if (!last_hit(w, step, (Stretch){MIN(near, far), MAX(near, far)}, TIME_MIN)) {
        return TRUTH_TRUE;
    }
    trail_blame(trail, crossing - 1, BLAME_EVENT);
    trail_blame(trail, crossing, BLAME_EVENT | BLAME_ENTRY);
    return TRUTH_FALSE;
}

/* Tests what has become testable, and takes the negated steps among that off `untested`. */
static bool is_consistent(Walker *w, StepMask *untested) {
    if (w->trail->has_tests && !trail_holds(w->trail)) {
        return false;
    }
    EACH_STEP (step, *untested) {
        Truth truth = passes_negation(w, (uint32_t)step);
        if (truth == TRUTH_FALSE) {
            return false;
        }
        *untested ^= truth == TRUTH_TRUE ? STEP_BIT(step) : 0;
    }
    return true;
}

static bool is_candidate(Walker *w) {
    const Frame *top = &ARRAY_LAST(w->graph->frames);
    const Place *place = place_at(w->graph, top->place);
    if (!(w->is_backward ? place->may_open : place->may_close) ||
        (w->request->end && w->request->end != top->vertex->event)) {
        return false;
    }
    StepMask untested = top->untested;
    w->trail->is_closed = true;
    bool holds = is_consistent(w, &untested);
    w->trail->is_closed = false;
    return holds;
}

static const Edges *edges_of(const Walker *w, const Frame *frame) {
    if (!frame->vertex) {
        return &w->graph->automaton->entries;
    }
    const Place *place = place_at(w->graph, frame->place);
    return w->is_backward ? &place->earlier : &place->later;
}

/* An absence cannot end before the last event that hits it whatever its end is. */
static uint64_t last_certain_hit(Walker *w) {
    const Pattern *pattern = w->trail->pattern;
    uint64_t order = 1;
    EACH_STEP (step, pattern->negated & steps_after(last_step_of(pattern->positive))) {
        if (negation_is_ready(&w->graph->negations[step], w->trail)) {
            const StoredEvent *hit = last_hit(w, step, (Stretch){order, AFTER_ALL}, TIME_MIN);
            order = hit ? hit->order : order;
        }
    }
    return order;
}

/* A place from which only the end can come next is narrowed by the links to the end. */
static void narrow_by_end(const Walker *w, Probe *probe, const Place *place) {
    const Edge *edge = place->later.items;
    if (w->request->end && !place->may_close && place->later.count == 1 &&
        place_at(w->graph, edge->place)->later.count == 0) {
        links_narrow(edge->links, probe, w->trail->ev, w->trail->pattern, w->request->end, true);
    }
}

static void open_cursors(Walker *w, const Frame *frame) {
    Graph *graph = w->graph;
    EACH (edge, *edges_of(w, frame)) {
        Lane *lane = &w->request->lanes[edge->place];
        const Place *target = place_at(graph, edge->place);
        Stretch stretch = w->request->origins;
        Probe probe = NO_PROBE;
        if (frame->vertex && !lane_is_empty(lane)) {
            stretch = edge_stretch(graph, edge, frame->vertex->event, frame->place, w->is_backward);
            probe = edge_probe(graph, edge, lane, frame->vertex->event, w->is_backward);
        }
        if (frame->vertex && !w->is_backward && target->later.count == 0) {
            uint64_t hit = last_certain_hit(w);
            stretch.after = MAX(stretch.after, hit - 1);
        }
        if (lane_is_long(lane)) {
            narrow_by_end(w, &probe, target);
            trail_narrow(w->trail, &probe, &w->trail->distant, target->step);
        }
        ARRAY_PUSH(graph->base.cx, graph->cursors,
                   cursor_open(graph->base.ev, lane, stretch, w->is_backward, &probe));
    }
}

/* Takes the vertex that the policy prefers off the top frame's cursors. Of two with one event,
 * that is the one whose cursor comes first. */
static Vertex *take_next(Walker *w, const Edge **edge) {
    Graph *graph = w->graph;
    const Frame *top = &ARRAY_LAST(graph->frames);
    Vertex *best = NULL;
    uint32_t chosen = 0;
    for (uint32_t i = top->first_cursor; i < graph->cursors.count; i++) {
        Vertex *vertex = cursor_peek(&graph->cursors.items[i], &graph->hiding);
        if (vertex && (!best || (w->is_backward ? vertex->event->order > best->event->order
                                                : vertex->event->order < best->event->order))) {
            best = vertex;
            chosen = i;
        }
    }
    if (!best || best->event->order >= w->before) {
        return NULL;
    }
    cursor_step(&graph->cursors.items[chosen]);
    *edge = &edges_of(w, top)->items[chosen - top->first_cursor];
    return best;
}

static void leave(Walker *w) {
    Graph *graph = w->graph;
    const Frame *top = &ARRAY_LAST(graph->frames);
    reveal(&graph->hiding, graph->frames.count);
    graph->cursors.count = top->first_cursor;
    if (top->vertex) {
        trail_pop(w->trail, place_at(graph, top->place)->step);
    }
    graph->frames.count--;
}

static void leave_down_to(Walker *w, uint32_t frame_count) {
    while (w->graph->frames.count > frame_count) {
        leave(w);
    }
}

/* Whether nothing but its place in the order decides what can come after a frame's vertex. */
static bool leads_anywhere(const Walker *w, const Frame *frame) {
    const Place *place = place_at(w->graph, frame->place);
    EACH (edge, *edges_of(w, frame)) {
        if (edge->links->count > 0 || edge->negated) {
            return false;
        }
    }
    return !(w->is_backward ? place->may_open : place->may_close) &&
           w->graph->state->seals.count == 0;
}

/* The rest of its lane has only less to choose from than a vertex that failed through no fault of
 * its own. */
static void skip_rest_of_lane(Walker *w, uint32_t place) {
    const Frame *parent = &ARRAY_LAST(w->graph->frames);
    const Edges *edges = edges_of(w, parent);
    for (uint32_t i = 0; i < edges->count; i++) {
        Cursor *cursor = &w->graph->cursors.items[parent->first_cursor + i];
        cursor->at = edges->items[i].place == place ? cursor->stop : cursor->at;
    }
}

/* Leaves a frame that has nothing more to try. */
static void give_up(Walker *w) {
    Graph *graph = w->graph;
    Frame top = ARRAY_LAST(graph->frames);
    uint8_t blame = ARRAY_LAST(w->trail->blames);
    bool depends_on_entry = blame & BLAME_ENTRY;
    leave(w);
    if (!blame && !top.has_succeeded && leads_anywhere(w, &top)) {
        skip_rest_of_lane(w, top.place);
    }
    ARRAY_LAST(graph->frames).has_succeeded |= top.has_succeeded;
    uint32_t blamed = w->has_blame ? w->trail->blames.count : 0;
    while (blamed > 0 && !w->trail->blames.items[blamed - 1]) {
        blamed--;
    }
    bool is_hopeless_start =
        w->request->goal == GOAL_EARLIEST_END && graph->frames.count == 1 && graph->best.count == 0;
    if (is_hopeless_start || (w->is_backward && blamed == 0 && !depends_on_entry)) {
        top.vertex->hidden_at = DEAD;
    } else if (!top.has_succeeded && !depends_on_entry) {
        hide(&graph->hiding, top.vertex, blamed + 1);
    }
}

static void keep_as_best(Walker *w) {
    Graph *graph = w->graph;
    graph->best.count = 0;
    EACH (event, w->trail->events) {
        ARRAY_PUSH(graph->base.cx, graph->best, *event);
    }
    memcpy(graph->best_spans, w->trail->spans, sizeof(Span) * w->trail->pattern->steps.count);
    w->before = ARRAY_LAST(graph->best)->order;
}

/* Returns whether the walk has reached its goal. */
static bool accept(Walker *w) {
    Goal goal = w->request->goal;
    if (goal == GOAL_FIRST || goal == GOAL_EARLIEST_END) {
        keep_as_best(w);
        return goal == GOAL_FIRST;
    }
    StoredEvent *start = w->trail->events.items[0];
    trail_report(w->trail, &w->graph->base);
    w->tried = 0;
    if (goal == GOAL_EACH_START) {
        start->has_started = true;
        leave_down_to(w, 1);
    } else {
        ARRAY_LAST(w->graph->frames).has_succeeded = true;
        w->reported_start = start->order;
    }
    return goal == GOAL_LATEST;
}

static bool is_over_budget(Walker *w, const Vertex *next) {
    if (w->reported_start && w->graph->frames.count == 1 &&
        next->event->order > w->reported_start) {
        w->request->origins.after = w->reported_start;
        w->reported_start = 0;
    }
    if (w->has_blame) {
        matcher_check_work(&w->graph->base, w->trail->work + w->tried, next->event);
    }
    return ++w->tried > w->request->budget && !w->reported_start;
}

/* Returns whether the walk has reached its goal. */
static bool enter(Walker *w, Vertex *vertex, uint32_t place) {
    Graph *graph = w->graph;
    Frame frame = {vertex, place, graph->cursors.count, ARRAY_LAST(graph->frames).untested, false};
    ARRAY_PUSH(graph->base.cx, graph->frames, frame);
    trail_push(w->trail, vertex->event, place_at(graph, place)->step);
    if (w->has_blame && !is_consistent(w, &ARRAY_LAST(graph->frames).untested)) {
        give_up(w);
        return false;
    }
    if (vertex->event != w->request->end) {
        open_cursors(w, &frame);
    }
    return !w->is_backward && is_candidate(w) && accept(w);
}

static bool search(Walker *w) {
    Graph *graph = w->graph;
    for (;;) {
        const Frame *top = &ARRAY_LAST(graph->frames);
        const Edge *edge;
        Vertex *next = take_next(w, &edge);
        if (!next) {
            /* From the back, the longer list wins, so stopping here is the last thing to try. */
            if (!top->vertex || (w->is_backward && is_candidate(w) && accept(w))) {
                return true;
            }
            give_up(w);
        } else if (is_over_budget(w, next)) {
            return false;
        } else if ((!top->vertex || edge_joins(graph, edge, top->vertex->event, top->place,
                                               next->event, w->is_backward)) &&
                   enter(w, next, edge->place)) {
            return true;
        }
    }
}

bool walk(Graph *graph, Walk *request) {
    const Pattern *pattern = graph->base.pattern;
    Trail *trail = &graph->trail;
    StepMask untested = pattern->negated & ~graph->local;
    Walker w = {graph,     trail, request, trail->is_backward, trail->distant.count > 0 || untested,
                AFTER_ALL, 0,     0};
    uint32_t last_step = last_step_of(pattern->positive);
    trail->pinned = request->end;
    trail->pinned_step =
        request->end && pattern->steps.items[last_step].least > 0 ? last_step : NO_STEP;
    trail->work = 0;
    graph->best.count = 0;
    ARRAY_PUSH(graph->base.cx, graph->frames, (Frame){.untested = untested});
    open_cursors(&w, graph->frames.items);
    bool is_finished = search(&w);
    leave_down_to(&w, 0);
    return is_finished;
}
