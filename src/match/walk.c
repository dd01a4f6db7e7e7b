/* A depth-first search of the match graph, which meets candidates in the order that the policy
 * prefers. Frame 0 is the root, and frame k holds event k - 1 of the partial match.
 *
 * A vertex from which the walk failed is hidden for as long as the reason stands: until the
 * deepest frame that was blamed is left. With no distant conditions nothing is ever blamed, so
 * each vertex is tried once. */
#include "match/graph.h"

#include <assert.h>

typedef struct Walker {
    Graph *graph;
    PartialMatch *partial;
    WalkRequest *request;
    bool is_backward;
    bool has_blame;          /* the pattern has conditions that can blame */
    uint64_t before;         /* events from here on are of no use */
    uint64_t tried;          /* since the last report */
    uint64_t reported_start; /* the walk cannot give up while this start has more to report */
} Walker;

/* The last hit in the stretch, if it is at or after the time `floor`; else null. */
static const StoredEvent *last_hit(Walker *w, uint64_t step, Stretch stretch, Time floor) {
    const Negation *negation = &w->graph->negations[step];
    BufferCursor cursor =
        negation_open(negation, w->partial, negated_buffer(w->graph, step), stretch, true);
    const StoredEvent *hit = negation_next_hit(negation, w->partial, &cursor);
    if (!hit || hit->head.time < floor) {
        return NULL;
    }
    negation_blame(negation, w->partial);
    return hit;
}

/* Where the partial match first passes a negated step between others, or 0 if it has not. */
static uint32_t crossing_of(const Walker *w, uint32_t negated) {
    const PartialMatch *partial = w->partial;
    uint32_t crossing = 0;
    EACH_STEP (step, partial->pattern->positive &
                         (w->is_backward ? steps_before(negated) : steps_after(negated))) {
        Span span = partial->spans[step];
        crossing =
            span.begin < span.end && (!crossing || span.begin < crossing) ? span.begin : crossing;
    }
    return crossing;
}

static bool names_only_end(const Walker *w, uint32_t step) {
    EACH (reference, w->graph->negations[step].named) {
        if (reference->step != w->partial->pinned_step ||
            !names_last(w->partial->pattern, *reference)) {
            return false;
        }
    }
    return true;
}

/* TRUTH_UNKNOWN if the partial match has not come far enough to tell. */
static Truth passes_negation(Walker *w, uint32_t step) {
    PartialMatch *partial = w->partial;
    const Pattern *pattern = partial->pattern;
    StoredEvent **events = partial->events.items;
    StoredEvent *newest = ARRAY_LAST(partial->events);
    if (!negation_is_ready(&w->graph->negations[step], partial)) {
        return TRUTH_UNKNOWN;
    }
    if (!(pattern->positive & steps_after(step))) {
        return !partial->is_closed
                   ? TRUTH_UNKNOWN
                   : !last_hit(w, step, (Stretch){newest->order, AFTER_ALL}, TIME_MIN);
    }
    if (!(pattern->positive & steps_before(step))) {
        if (!partial->is_closed && !partial->pinned) {
            return TRUTH_UNKNOWN;
        }
        const StoredEvent *first = w->is_backward ? newest : events[0];
        const StoredEvent *last = w->is_backward    ? events[0]
                                  : partial->pinned ? partial->pinned
                                                    : newest;
        if (!last_hit(w, step, (Stretch){0, first->order},
                      time_back(last->head.time, pattern->within))) {
            return TRUTH_TRUE;
        }
        /* The same hit lies before every later start. */
        if (partial->pinned && names_only_end(w, step)) {
            w->before = 0;
        }
        partial_match_blame(partial, 0, BLAME_EVENT);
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
    partial_match_blame(partial, crossing - 1, BLAME_EVENT);
    partial_match_blame(partial, crossing, BLAME_EVENT | BLAME_ENTRY);
    return TRUTH_FALSE;
}

/* Tests what has become testable, and takes the negated steps among that off `untested`. */
static bool is_consistent(Walker *w, StepMask *untested) {
    if (w->partial->has_tests && !partial_match_holds(w->partial)) {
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
    const NfaState *state = state_at(w->graph, top->state);
    if (!(w->is_backward ? state->may_open : state->may_close) ||
        (w->request->end && w->request->end != top->vertex->event)) {
        return false;
    }
    StepMask untested = top->untested;
    w->partial->is_closed = true;
    bool holds = is_consistent(w, &untested);
    w->partial->is_closed = false;
    return holds;
}

static const NfaEdges *edges_of(const Walker *w, const Frame *frame) {
    if (!frame->vertex) {
        return &w->graph->automaton->entries;
    }
    const NfaState *state = state_at(w->graph, frame->state);
    return w->is_backward ? &state->earlier : &state->later;
}

/* An absence cannot end before the last event that hits it whatever its end is. */
static uint64_t last_certain_hit(Walker *w) {
    const Pattern *pattern = w->partial->pattern;
    uint64_t order = 1;
    EACH_STEP (step, pattern->negated & steps_after(last_step_of(pattern->positive))) {
        if (negation_is_ready(&w->graph->negations[step], w->partial)) {
            const StoredEvent *hit = last_hit(w, step, (Stretch){order, AFTER_ALL}, TIME_MIN);
            order = hit ? hit->order : order;
        }
    }
    return order;
}

/* A state from which only the end can come next is narrowed by the links to the end. */
static void narrow_by_end(const Walker *w, Probe *probe, const NfaState *state) {
    const NfaEdge *edge = state->later.items;
    if (w->request->end && !state->may_close && state->later.count == 1 &&
        state_at(w->graph, edge->target)->later.count == 0) {
        links_narrow(edge->links, probe, w->partial->ev, w->partial->pattern, w->request->end,
                     true);
    }
}

static void open_cursors(Walker *w, const Frame *frame) {
    Graph *graph = w->graph;
    EACH (edge, *edges_of(w, frame)) {
        EventBuffer *buffer = &w->request->buffers[edge->target];
        const NfaState *target = state_at(graph, edge->target);
        Stretch stretch = w->request->origins;
        Probe probe = NO_PROBE;
        if (frame->vertex && !event_buffer_is_empty(buffer)) {
            stretch = edge_stretch(graph, edge, frame->vertex->event, frame->state, w->is_backward);
            probe = edge_probe(graph, edge, buffer, frame->vertex->event, w->is_backward);
        }
        if (frame->vertex && !w->is_backward && target->later.count == 0) {
            uint64_t hit = last_certain_hit(w);
            stretch.after = MAX(stretch.after, hit - 1);
        }
        if (event_buffer_is_long(buffer)) {
            narrow_by_end(w, &probe, target);
            partial_match_narrow(w->partial, &probe, &w->partial->distant, target->step);
        }
        ARRAY_PUSH(graph->base.cx, graph->cursors,
                   cursor_open(graph->base.ev, buffer, stretch, w->is_backward, &probe));
    }
}

/* Takes the vertex that the policy prefers off the top frame's cursors. Of two with one event,
 * that is the one whose cursor comes first. */
static Vertex *take_next(Walker *w, const NfaEdge **edge) {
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
        partial_match_pop(w->partial, state_at(graph, top->state)->step);
    }
    graph->frames.count--;
}

static void leave_down_to(Walker *w, uint32_t frame_count) {
    while (w->graph->frames.count > frame_count) {
        leave(w);
    }
}

/* Whether nothing but its position in the order decides what can come after a frame's vertex. */
static bool leads_anywhere(const Walker *w, const Frame *frame) {
    const NfaState *state = state_at(w->graph, frame->state);
    EACH (edge, *edges_of(w, frame)) {
        if (edge->links->count > 0 || edge->negated) {
            return false;
        }
    }
    return !(w->is_backward ? state->may_open : state->may_close) &&
           w->graph->state->seals.count == 0;
}

/* The rest of its buffer has only less to choose from than a vertex that failed through no fault of
 * its own. */
static void skip_rest_of_buffer(Walker *w, uint32_t state) {
    const Frame *parent = &ARRAY_LAST(w->graph->frames);
    const NfaEdges *edges = edges_of(w, parent);
    for (uint32_t i = 0; i < edges->count; i++) {
        BufferCursor *cursor = &w->graph->cursors.items[parent->first_cursor + i];
        cursor->at = edges->items[i].target == state ? cursor->stop : cursor->at;
    }
}

/* Leaves a frame that has nothing more to try. */
static void give_up(Walker *w) {
    Graph *graph = w->graph;
    Frame top = ARRAY_LAST(graph->frames);
    uint8_t blame = ARRAY_LAST(w->partial->blames);
    bool depends_on_entry = blame & BLAME_ENTRY;
    leave(w);
    if (!blame && !top.has_succeeded && leads_anywhere(w, &top)) {
        skip_rest_of_buffer(w, top.state);
    }
    ARRAY_LAST(graph->frames).has_succeeded |= top.has_succeeded;
    uint32_t blamed = w->has_blame ? w->partial->blames.count : 0;
    while (blamed > 0 && !w->partial->blames.items[blamed - 1]) {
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
    EACH (event, w->partial->events) {
        ARRAY_PUSH(graph->base.cx, graph->best, *event);
    }
    memcpy(graph->best_spans, w->partial->spans, sizeof(Span) * w->partial->pattern->steps.count);
    w->before = ARRAY_LAST(graph->best)->order;
}

/* Returns whether the walk has reached its goal. */
static bool accept(Walker *w) {
    Goal goal = w->request->goal;
    if (goal == GOAL_FIRST || goal == GOAL_EARLIEST_END) {
        keep_as_best(w);
        return goal == GOAL_FIRST;
    }
    StoredEvent *start = w->partial->events.items[0];
    partial_match_report(w->partial, &w->graph->base);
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
    const StoredEvent *subject = w->request->end                ? w->request->end
                                 : w->partial->events.count > 0 ? w->partial->events.items[0]
                                                                : next->event;
    if (w->has_blame && !work_take_step(&w->graph->base, &w->partial->work, subject)) {
        return true;
    }
    return ++w->tried > w->request->budget && !w->reported_start;
}

/* Returns whether the walk has reached its goal. */
static bool enter(Walker *w, Vertex *vertex, uint32_t state) {
    Graph *graph = w->graph;
    Frame frame = {vertex, state, graph->cursors.count, ARRAY_LAST(graph->frames).untested, false};
    ARRAY_PUSH(graph->base.cx, graph->frames, frame);
    partial_match_push(w->partial, vertex->event, state_at(graph, state)->step);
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
        const NfaEdge *edge;
        Vertex *next = take_next(w, &edge);
        if (!next) {
            /* From the back, the longer list wins, so stopping here is the last thing to try. */
            if (!top->vertex || (w->is_backward && is_candidate(w) && accept(w))) {
                return true;
            }
            give_up(w);
        } else if (is_over_budget(w, next)) {
            return false;
        } else if ((!top->vertex || edge_joins(graph, edge, top->vertex->event, top->state,
                                               next->event, w->is_backward)) &&
                   enter(w, next, edge->target)) {
            return true;
        }
    }
}

bool walk(Graph *graph, WalkRequest *request) {
    const Pattern *pattern = graph->base.pattern;
    PartialMatch *partial = &graph->partial;
    StepMask untested = pattern->negated & ~graph->local;
    Walker w = {
        graph,     partial, request, partial->is_backward, partial->distant.count > 0 || untested,
        AFTER_ALL, 0,       0};
    uint32_t last_step = last_step_of(pattern->positive);
    assert(graph->frames.count == 0 && graph->cursors.count == 0 && partial->events.count == 0);
    partial->pinned = request->end;
    partial->pinned_step =
        request->end && pattern->steps.items[last_step].least > 0 ? last_step : NO_STEP;
    graph->best.count = 0;
    ARRAY_PUSH(graph->base.cx, graph->frames, (Frame){.untested = untested});
    open_cursors(&w, graph->frames.items);
    bool is_finished = search(&w);
    leave_down_to(&w, 0);
    if (UNLIKELY(partial->work.is_given_up)) {
        graph->best.count = 0;
        return true;
    }
    return is_finished;
}
