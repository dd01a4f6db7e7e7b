/* COMPLETE follows only the edges for which there is no longer way round: the transitive
 * reduction. That can have n²/4 edges, so it is never stored.
 *
 * A node's successors are taken in order, while a sweep through time finds what the earlier ones
 * lead to. Whatever reach the sweep has covered is cut off the node's own, which is usually soon
 * empty. Under one transitive comparison nothing but the successors themselves can cover any. */
#include "base/heap.h"
#include "match/trends/window.h"

/* Walks some of the successors of `source` through one passage. */
typedef struct Sweeper {
    uint32_t next, step;
    uint32_t source;
    Passage *passage;
    Span among;
} Sweeper;

/* One of the node's own passages. From the event `covered_from` on, it starts at `covered`. */
typedef struct Own {
    Sweeper sweeper;
    uint32_t place; /* that it leads to, or NO_EVENT if HAVING forbids that */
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
    sweeper->next = passage_next(window, sweeper->passage, sweeper->source, sweeper->among, least);
}

static Passage *passage_onward(const TrendWindow *window, uint32_t step, uint32_t ahead) {
    return step + ahead < window->pattern->steps.count ? window->passages[step][step + ahead]
                                                       : NULL;
}

/* What of its reach no earlier event of this round has covered. */
static Span uncovered_reach(TrendWindow *window, Passage *passage, uint32_t event) {
    Span reach = passage_reach(passage, event);
    if (!passage->is_exact || reach.end == 0) {
        return reach;
    }
    if (!passage->coverage) {
        passage->coverage = ARENA_ZEROED(&window->arena, Coverage, passage->class_count);
    }
    Coverage *coverage = &passage->coverage[passage->source_classes[event]];
    reach.begin = coverage->round == window->reduction->round ? coverage->end : reach.begin;
    *coverage = (Coverage){window->reduction->round, MAX(reach.begin, reach.end)};
    return reach;
}

static void lead_on_from(TrendWindow *window, uint32_t event, uint32_t step) {
    Reduction *reduction = window->reduction;
    for (uint32_t ahead = 0; ahead <= 1; ahead++) {
        Passage *passage = passage_onward(window, step, ahead);
        for (Own *own = reduction->own; passage && own < reduction->own + reduction->own_count;
             own++) {
            bool covers_all = ahead == 0 && own->sweeper.step == step && passage->links->count == 0;
            if (covers_all ||
                (own->sweeper.passage == passage && passage->is_exact &&
                 passage->source_classes[event] == passage->source_classes[own->sweeper.source])) {
                own->covered = covers_all ? own->sweeper.among.end
                                          : MAX(own->covered, passage_reach(passage, event).end);
                own->covered_from = MAX(own->covered_from, passage_earliest(passage, event));
            }
        }
        if (passage && reduction->needs_sweep) {
            Sweeper sweeper = {0, step + ahead, event, passage,
                               uncovered_reach(window, passage, event)};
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

static void start_round(TrendWindow *window, uint32_t event, const Place *place) {
    if (!window->reduction) {
        window->reduction = ARENA_ZEROED(&window->arena, Reduction, 1);
        window->reduction->reached = ARENA_ZEROED(
            &window->arena, uint32_t, (size_t)window->event_count * window->pattern->steps.count);
        const Passage *only = window->pattern->steps.count == 1 ? window->passages[0][0] : NULL;
        window->reduction->needs_sweep = !only || !only->is_transitive;
    }
    Reduction *reduction = window->reduction;
    reduction->round++;
    reduction->own_count = 0;
    for (uint32_t ahead = 0; ahead <= 1; ahead++) {
        Passage *passage = passage_onward(window, place->step, ahead);
        if (passage) {
            Own *own = &reduction->own[reduction->own_count++];
            *own = (Own){{0, place->step + ahead, event, passage, passage_reach(passage, event)},
                         .place = NO_EVENT};
            seek(window, &own->sweeper, 0);
            EACH (edge, place->later) {
                own->place = passage_of(window, place, edge) == passage ? edge->place : own->place;
            }
        }
    }
}

void add_nearest_successors(TrendWindow *window, uint32_t node, uint32_t least, uint32_t most,
                            Indexes *found) {
    start_round(window, node / window->place_count,
                trend_place(window, node % window->place_count));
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
        uint32_t successor = taken.next * window->place_count + own->place;
        if (is_own && own->place != NO_EVENT && successor >= least) {
            ARRAY_PUSH(window->ev->cx, *found, successor);
            most--;
        }
        if (next_own(window)) {
            lead_on_from(window, taken.next, taken.step);
        }
    }
    ARRAY_FREE(window->ev->cx, *sweepers);
}
