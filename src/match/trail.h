/* A candidate as far as a search has built it, from its first event or from its last.
 *
 * Distant conjuncts are tested as soon as their events are known, each choice of events once. A
 * failure blames the events that it rests on, so that the search can tell which other trails
 * would fail in the same way. */
#ifndef MATCH_TRAIL_H
#define MATCH_TRAIL_H

#include "match/link.h"
#include "match/matcher.h"

typedef enum Blame {
    BLAME_EVENT = 1,
    BLAME_ENTRY = 2, /* it also matters which event stands before it on the trail */
} Blame;

typedef struct Trail {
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
    uint64_t work;
} Trail;

Trail trail_make(Evaluator *ev, const Pattern *pattern, bool is_backward);

/* Tests what the newest event makes testable; or, once the trail is closed, what is left. */
bool trail_holds(Trail *trail);

/* The one event that a reference stands for, or null if that is not yet settled. */
StoredEvent *trail_known(const Trail *trail, Reference reference);
void trail_blame_known(Trail *trail, Reference reference);

/* Narrows the probe for the next event, of `step`, by comparisons with known events. */
void trail_narrow(Trail *trail, Probe *probe, const Conjuncts *conjuncts, uint32_t step);

/* Reports the closed trail. */
void trail_report(Trail *trail, const Matcher *matcher);

static inline void trail_blame(Trail *trail, uint32_t place, unsigned blame) {
    if (place < trail->blames.count) {
        trail->blames.items[place] |= (uint8_t)blame;
    }
}

static inline void trail_push(Trail *trail, StoredEvent *event, uint32_t step) {
    Span *span = &trail->spans[step];
    span->begin = span->begin == span->end ? trail->events.count : span->begin;
    span->end = trail->events.count + 1;
    ARRAY_PUSH(trail->ev->cx, trail->events, event);
    ARRAY_PUSH(trail->ev->cx, trail->blames, 0);
}

static inline void trail_pop(Trail *trail, uint32_t step) {
    trail->spans[step].end--;
    trail->events.count--;
    trail->blames.count--;
}

#endif
