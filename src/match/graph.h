/* The match graph, which answers any SEQ. It has a vertex for each event and place at which the
 * event could stand, and finds edges through the lanes' indexes when it needs them.
 *
 * graph.c adds events and applies the policy, edges.c says which vertices are joined, and walk.c
 * searches for candidates. */
#ifndef MATCH_GRAPH_H
#define MATCH_GRAPH_H

#include "match/automaton.h"
#include "match/negation.h"

typedef struct GraphState {
    Time newest;
    uint64_t newest_order;
    ARRAY(uint64_t) seals; /* no candidate has events on both sides of one: see FORGET AFTER */
    Lane lanes[];          /* for each place, and then for each negated step */
} GraphState;

typedef struct Frame {
    Vertex *vertex;
    uint32_t place;
    uint32_t first_cursor;
    StepMask untested; /* negated steps */
    bool has_succeeded;
} Frame;

typedef struct Ancestor {
    Vertex *vertex;
    uint64_t order;
    uint32_t place;
} Ancestor;

typedef struct Graph {
    Matcher base;
    const Automaton *automaton;
    uint32_t lane_count;
    uint32_t negated_lane[MAX_STEPS];
    Negation negations[MAX_STEPS];
    /* Negated steps that name only their neighbours; of those, the ones that do not name the
     * later neighbour, and the ones that do not name the earlier. */
    StepMask local, set_by_earlier, set_by_later;

    /* For one call. */
    GraphState *state;
    Trail trail, neighbours;
    Hiding hiding;
    ARRAY(Frame) frames;
    ARRAY(Cursor) cursors;
    ARRAY(Ancestor) ancestors;
    Lane *ancestor_lanes;
    ARRAY(StoredEvent *) best;
    Span best_spans[MAX_STEPS];
} Graph;

/* edges.c. The vertex is `event` at `place`, and the edge is one of that place's. */
void edges_classify_negations(Graph *graph);
Stretch edge_stretch(Graph *graph, const Edge *edge, StoredEvent *event, uint32_t place,
                     bool is_backward);
Probe edge_probe(Graph *graph, const Edge *edge, const Lane *lane, const StoredEvent *event,
                 bool is_backward);
bool edge_joins(Graph *graph, const Edge *edge, StoredEvent *event, uint32_t place,
                StoredEvent *other, bool is_backward);
Cursor edge_open_backward(Graph *graph, const Edge *edge, StoredEvent *event, uint32_t place);
bool has_predecessor(Graph *graph, StoredEvent *event, uint32_t place);

/* walk.c */
typedef enum Goal {
    GOAL_FIRST,        /* leaves it in `best` */
    GOAL_EARLIEST_END, /* the same; starts that have no candidate at all die */
    GOAL_EACH_START,   /* these report what they find */
    GOAL_ALL,
    GOAL_LATEST,
} Goal;

typedef struct Walk {
    Goal goal;
    Lane *lanes;
    Stretch
        origins; /* where the walk may begin; it moves `after` past those that it has reported */
    StoredEvent *end; /* that a forward walk must reach, if any */
    uint64_t budget;  /* of vertices to try */
} Walk;

/* Returns false if it gave up at the budget. */
bool walk(Graph *graph, Walk *request);

static inline Lane *negated_lane(const Graph *graph, uint64_t step) {
    return &graph->state->lanes[graph->negated_lane[step]];
}

static inline const Place *place_at(const Graph *graph, uint32_t place) {
    return &graph->automaton->places.items[place];
}

#endif
