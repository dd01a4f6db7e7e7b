/* The automaton of a shape. A state is a leaf of the shape with its repeats written out, so every
 * edge into it takes one event of that leaf's step, and there is no empty edge.
 *
 *   sequence(a?, b{2,}, c):    entry a ─▶ b1 ─▶ b2 ─▶ c
 *                                   entry b ────▶ ↺
 *
 * A repeat is written out up to its bound or, if it has none, to its minimum. First events have
 * states of their own, since a match may end an event's life as a start only. Counting may also run
 * from the back, so that a search from the last event never has two counts to choose from.
 *
 * Checkpoints depend on the numbers of the states: the leaves in order, and then the entries. */
#ifndef MATCH_AUTOMATON_H
#define MATCH_AUTOMATON_H

#include "match/link.h"

typedef struct NfaEdge {
    uint32_t target;
    const Links *links;
    StepMask negated; /* the negated steps that lie between its ends */
} NfaEdge;

typedef ARRAY(NfaEdge) NfaEdges;

typedef struct NfaState {
    uint32_t step;
    bool may_open, may_close;
    NfaEdges earlier, later;
} NfaState;

typedef struct Automaton {
    ARRAY(NfaState) states;
    Indexes of_step[MAX_STEPS];
    const Links *links_within[MAX_STEPS];
    /* To where counting starts. These, and the edges that lead on, are in order of preference. */
    NfaEdges entries;
} Automaton;

/* For a shape with no SHAPE_ANY_ORDER, which is a join. A NOT at either end is about the window,
 * and is left to the caller. Time and memory are linear in the states and edges. */
Automaton *automaton_make(Context *cx, const Pattern *pattern, bool counts_from_back);

#endif
