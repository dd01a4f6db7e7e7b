/* The match graph, which answers any SEQ. It has a vertex for each event and NfaState in which
 * the event could stand, and finds edges through the buffers' indexes when it needs them.
 *
 * graph.c adds events and applies the policy, edges.c says which vertices are joined, and walk.c
 * searches for candidates.
 *
 * push        O(log n) for each edge into a state of the event, if indexes serve its links, and
 *             else O(n). An event that may end a match starts a search. That tries each vertex
 *             once, unless conditions are distant; the work limit then bounds it.
 * advance     decides the absences that are due, or else drops the state
 * finish      drops the state, or seals it if an absence is still to be decided
 * report_all  one search from every start
 */
#ifndef MATCH_GRAPH_H
#define MATCH_GRAPH_H

#include "match/automaton.h"
#include "match/negation.h"

typedef struct GraphState {
    Time newest;
    uint64_t newest_order;
    uint64_t work_owed;
    ARRAY(uint64_t) seals; /* no candidate has events on both sides of one: see FORGET AFTER */
    EventBuffer buffers[]; /* for each state, and then for each negated step */
} GraphState;

typedef struct Frame {
    Vertex *vertex;
    uint32_t state;
    uint32_t first_cursor;
    StepMask untested; /* negated steps */
    bool has_succeeded;
} Frame;

typedef struct Ancestor {
    Vertex *vertex;
    uint64_t order;
    uint32_t state;
} Ancestor;

typedef struct Graph {
    Matcher base;
    const Automaton *automaton;
    uint32_t buffer_count;
    uint32_t negated_buffer[MAX_STEPS];
    Negation negations[MAX_STEPS];
    /* Negated steps that name only their neighbours; of those, the ones that do not name the
     * later neighbour, and the ones that do not name the earlier. */
    StepMask local, set_by_earlier, set_by_later;

    /* For one call. */
    GraphState *state;
    PartialMatch partial, neighbours;
    Hiding hiding;
    ARRAY(Frame) frames;
    ARRAY(BufferCursor) cursors;
    ARRAY(Ancestor) ancestors;
    EventBuffer *ancestor_buffers;
    ARRAY(StoredEvent *) best;
    Span best_spans[MAX_STEPS];
} Graph;

/* edges.c. The vertex is `event` at `state`, and the edge is one of that state's. */
void edges_classify_negations(Graph *graph);
Stretch edge_stretch(Graph *graph, const NfaEdge *edge, StoredEvent *event, uint32_t state,
                     bool is_backward);
Probe edge_probe(Graph *graph, const NfaEdge *edge, const EventBuffer *buffer,
                 const StoredEvent *event, bool is_backward);
bool edge_joins(Graph *graph, const NfaEdge *edge, StoredEvent *event, uint32_t state,
                StoredEvent *other, bool is_backward);
BufferCursor edge_open_backward(Graph *graph, const NfaEdge *edge, StoredEvent *event,
                                uint32_t state);
bool has_predecessor(Graph *graph, StoredEvent *event, uint32_t state);

/* walk.c */
typedef enum Goal {
    GOAL_FIRST,        /* leaves it in `best` */
    GOAL_EARLIEST_END, /* the same; starts that have no candidate at all die */
    GOAL_EACH_START,   /* these report what they find */
    GOAL_ALL,
    GOAL_LATEST,
} Goal;

typedef struct WalkRequest {
    Goal goal;
    EventBuffer *buffers;
    Stretch
        origins; /* where the walk may begin; it moves `after` past those that it has reported */
    StoredEvent *end; /* that a forward walk must reach, if any */
    uint64_t budget;  /* of vertices to try */
} WalkRequest;

/* Returns false if it stopped at the budget. At the work limit it ends, with no `best`. */
bool walk(Graph *graph, WalkRequest *request);

static inline EventBuffer *negated_buffer(const Graph *graph, uint64_t step) {
    return &graph->state->buffers[graph->negated_buffer[step]];
}

static inline const NfaState *state_at(const Graph *graph, uint32_t state) {
    return &graph->automaton->states.items[state];
}

#endif
