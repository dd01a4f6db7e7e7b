/* The places at which an event can stand in a SEQ: a step, and the count so far.
 *
 *   SEQ(a?, b{2,}, c):    start a ─▶ b1 ─▶ b2 ─▶ c
 *                              start b ────▶ ↺
 *
 * A count is capped at its bound or, if it has none, at its minimum. First events have places of
 * their own, since a policy may end an event's life as a start only. Counting may also run from
 * the back, so that a search from the last event never has two places to choose from. */
#ifndef MATCH_AUTOMATON_H
#define MATCH_AUTOMATON_H

#include "match/link.h"

typedef struct Edge {
    uint32_t place;
    const Links *links;
    StepMask negated; /* the negated steps that lie between its ends */
} Edge;

typedef ARRAY(Edge) Edges;

typedef struct Place {
    uint32_t step;
    bool may_open, may_close;
    Edges earlier, later;
} Place;

typedef struct Automaton {
    ARRAY(Place) places;
    Indexes of_step[MAX_STEPS];
    const Links *links_within[MAX_STEPS];
    Edges entries; /* to where counting starts; these and the edges away from there are in the
                      order in which the steps are counted */
} Automaton;

Automaton *automaton_make(Context *cx, const Pattern *pattern, bool counts_from_back);

#endif
