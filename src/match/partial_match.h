/* A candidate as far as a search has built it, from its first event or from its last.
 *
 * Distant conjuncts are tested as soon as their events are known, each choice of events once. A
 * failure blames the events that it rests on, so that the search can tell which other partial
 * matches would fail in the same way. */
#ifndef MATCH_PARTIAL_MATCH_H
#define MATCH_PARTIAL_MATCH_H

#include "match/link.h"
#include "match/work_limit.h"

#include <assert.h>

typedef enum Blame {
    BLAME_EVENT = 1,
    BLAME_ENTRY = 2, /* it also matters which event stands before it in the partial match */
} Blame;

typedef struct PartialMatch {
    Evaluator *ev;
    const Pattern *pattern;
    Conjuncts distant;
    bool has_tests; /* some distant conjunct is not merely implied */
    bool is_backward;
    bool is_closed; /* no event will be added */
    ARRAY(StoredEvent *) events;
    ARRAY(uint8_t) blames;
    Span spans[MAX_STEPS];
    /* The last event, if a forward search knows it beforehand, and its step if that is certain. */
    StoredEvent *pinned;
    uint32_t pinned_step;
    Work work;
} PartialMatch;

PartialMatch partial_match_make(Evaluator *ev, const Pattern *pattern, bool is_backward);

/* Tests what the newest event makes testable; or, once the partial match is closed, what is left.
 */
bool partial_match_holds(PartialMatch *partial);

/* The one event that a reference stands for, or null if that is not yet settled. */
StoredEvent *partial_match_known(const PartialMatch *partial, Reference reference);
void partial_match_blame_known(PartialMatch *partial, Reference reference);

/* Narrows the probe for the next event, of `step`, by comparisons with known events. */
void partial_match_narrow(PartialMatch *partial, Probe *probe, const Conjuncts *conjuncts,
                          uint32_t step);

/* Reports the closed partial match. */
void partial_match_report(PartialMatch *partial, const Matcher *matcher);

static inline void partial_match_blame(PartialMatch *partial, uint32_t position, unsigned blame) {
    if (position < partial->blames.count) {
        partial->blames.items[position] |= (uint8_t)blame;
    }
}

static inline void partial_match_push(PartialMatch *partial, StoredEvent *event, uint32_t step) {
    Span *span = &partial->spans[step];
    assert(span->begin == span->end || span->end == partial->events.count);
    span->begin = span->begin == span->end ? partial->events.count : span->begin;
    span->end = partial->events.count + 1;
    ARRAY_PUSH(partial->ev->cx, partial->events, event);
    ARRAY_PUSH(partial->ev->cx, partial->blames, 0);
}

static inline void partial_match_pop(PartialMatch *partial, uint32_t step) {
    assert(partial->spans[step].end == partial->events.count);
    partial->spans[step].end--;
    partial->events.count--;
    partial->blames.count--;
}

#endif
