/* COMPLETE follows only the edges for which there is no longer way round: the transitive
 * reduction. That can have n²/4 edges, so it is never stored.
 *
 * A node's successors are taken in order, while a sweep through time finds what the earlier ones
 * lead to. Whatever reach the sweep has covered is cut off the node's own, which is usually soon
 * empty. Under one transitive comparison nothing but the successors themselves can cover any. */
#include "base/heap.h"
#include "match/trends/window.h"

/* Walks some of the successors of `source` through one index. */
typedef struct Sweeper {
    uint32_t next, step;
    uint32_t source;
    PredecessorIndex *index;
    Span among;
} Sweeper;

/* One of the node's own indexes. From the event `covered_from` on, it starts at `covered`. */
typedef struct Own {
    Sweeper sweeper;
    uint32_t state; /* that it leads to, or NO_EVENT if HAVING forbids that */
    uint32_t covered, covered_from;
} Own;

typedef struct Coverage {
    uint32_t round, end;
} Coverage;

typedef ARRAY(Sweeper) Sweepers;

typedef struct Reduction {
    uint32_t round;
    uint32_t *reached; /* for each event and step, the last round in which it was */
    Sweepers sweepers;
    Own own[2];
    uint32_t own_count;
    bool needs_sweep;
} Reduction;

static bool sweeper_precedes(const Sweeper *a, const Sweeper *b) {
    return a->next != b->next ? a->next < b->next : a->step < b->step;
}

DEFINE_HEAP(sweepers, Sweepers, Sweeper, sweeper_precedes)

static void seek(TrendWindow *window, Sweeper *sweeper, uint32_t least) {
    sweeper->next =
        predecessor_index_next(window, sweeper->index, sweeper->source, sweeper->among, least);
}

static PredecessorIndex *index_onward(const TrendWindow *window, uint32_t step, uint32_t ahead) {
    return step + ahead < window->pattern->steps.count ? window->indexes[step][step + ahead] : NULL;
}

/* What of its reach no earlier event of this round has covered. */
static Span uncovered_reach(TrendWindow *window, PredecessorIndex *index, uint32_t event) {
    Span reach = predecessor_index_reach(index, event);
    if (!index->is_exact || reach.end == 0) {
        return reach;
    }
    if (!index->coverage) {
        index->coverage = ARENA_ZEROED(&window->arena, Coverage, index->class_count);
    }
    Coverage *coverage = &index->coverage[index->source_classes[event]];
    reach.begin = coverage->round == window->reduction->round ? coverage->end : reach.begin;
    *coverage = (Coverage){window->reduction->round, MAX(reach.begin, reach.end)};
    return reach;
}

static void lead_on_from(TrendWindow *window, uint32_t event, uint32_t step) {
    Reduction *reduction = window->reduction;
    for (uint32_t ahead = 0; ahead <= 1; ahead++) {
        PredecessorIndex *index = index_onward(window, step, ahead);
        for (Own *own = reduction->own; index && own < reduction->own + reduction->own_count;
             own++) {
            bool covers_all = ahead == 0 && own->sweeper.step == step && index->links->count == 0;
            if (covers_all ||
                (own->sweeper.index == index && index->is_exact &&
                 index->source_classes[event] == index->source_classes[own->sweeper.source])) {
                own->covered = covers_all
                                   ? own->sweeper.among.end
                                   : MAX(own->covered, predecessor_index_reach(index, event).end);
                own->covered_from =
                    MAX(own->covered_from, predecessor_index_earliest(index, event));
            }
        }
        if (index && reduction->needs_sweep) {
            Sweeper sweeper = {0, step + ahead, event, index,
                               uncovered_reach(window, index, event)};
            seek(window, &sweeper, 0);
            if (sweeper.next != NO_EVENT) {
                sweepers_push(window->ev->cx, &reduction->sweepers, sweeper);
            }
        }
    }
}

/* Returns whether this is the first time in the round. */
static bool reach(TrendWindow *window, uint32_t event, uint32_t step) {
    uint32_t *round =
        &window->reduction->reached[(size_t)event * window->pattern->steps.count + step];
    bool is_first = *round != window->reduction->round;
    *round = window->reduction->round;
    return is_first;
}

/* The node's next successor that is not known to be covered, or null. */
static Own *next_own(TrendWindow *window) {
    Reduction *reduction = window->reduction;
    Own *first = NULL;
    for (Own *own = reduction->own; own < reduction->own + reduction->own_count; own++) {
        Sweeper *sweeper = &own->sweeper;
        if (sweeper->next != NO_EVENT && sweeper->among.begin < own->covered &&
            sweeper->next >= own->covered_from) {
            sweeper->among.begin = own->covered;
            seek(window, sweeper, sweeper->next);
        }
        first = sweeper->next != NO_EVENT && (!first || sweeper->next < first->sweeper.next)
                    ? own
                    : first;
    }
    return first;
}

static void start_round(TrendWindow *window, uint32_t event, const NfaState *state) {
    if (!window->reduction) {
        window->reduction = ARENA_ZEROED(&window->arena, Reduction, 1);
        window->reduction->reached = ARENA_ZEROED(
            &window->arena, uint32_t, (size_t)window->event_count * window->pattern->steps.count);
        const PredecessorIndex *only =
            window->pattern->steps.count == 1 ? window->indexes[0][0] : NULL;
        window->reduction->needs_sweep = !only || !only->is_transitive;
    }
    Reduction *reduction = window->reduction;
    reduction->round++;
    reduction->own_count = 0;
    for (uint32_t ahead = 0; ahead <= 1; ahead++) {
        PredecessorIndex *index = index_onward(window, state->step, ahead);
        if (index) {
            Own *own = &reduction->own[reduction->own_count++];
            *own =
                (Own){{0, state->step + ahead, event, index, predecessor_index_reach(index, event)},
                      .state = NO_EVENT};
            seek(window, &own->sweeper, 0);
            EACH (edge, state->later) {
                own->state =
                    index_of_edge(window, state, edge) == index ? edge->target : own->state;
            }
        }
    }
}

void add_nearest_successors(TrendWindow *window, uint32_t node, uint32_t least, uint32_t most,
                            Indexes *found) {
    start_round(window, node / window->state_count,
                trend_state(window, node % window->state_count));
    Reduction *reduction = window->reduction;
    Sweepers *sweepers = &reduction->sweepers;
    for (Own *own; most > 0 && (own = next_own(window));) {
        bool is_own = sweepers->count == 0 || sweeper_precedes(&own->sweeper, sweepers->items);
        Sweeper taken = is_own ? own->sweeper : sweepers_pop(sweepers);
        Sweeper moved = taken;
        seek(window, &moved, taken.next + 1);
        if (is_own) {
            own->sweeper = moved;
        } else if (moved.next != NO_EVENT) {
            sweepers_push(window->ev->cx, sweepers, moved);
        }
        if (!reach(window, taken.next, taken.step)) {
            continue;
        }
        uint32_t successor = taken.next * window->state_count + own->state;
        if (is_own && own->state != NO_EVENT && successor >= least) {
            ARRAY_PUSH(window->ev->cx, *found, successor);
            most--;
        }
        if (next_own(window)) {
            lead_on_from(window, taken.next, taken.step);
        }
    }
    ARRAY_FREE(window->ev->cx, *sweepers);
}
