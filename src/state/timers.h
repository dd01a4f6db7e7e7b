/* The moments at which states need the clock, in the order that the language fixes. */
#ifndef STATE_TIMERS_H
#define STATE_TIMERS_H

#include "base/heap.h"
#include "base/time.h"

/* The parts of one instant. */
typedef enum Phase { PHASE_CLOSE, PHASE_EVENT, PHASE_ABSENCE, PHASE_END_OF_INPUT } Phase;

typedef struct Timer {
    Time time;
    uint32_t phase, rule;
    uint64_t oldest;
    void *state;
} Timer;

typedef ARRAY(Timer) Timers;

static inline bool timer_precedes(const Timer *a, const Timer *b) {
    if (LIKELY(a->time != b->time)) {
        return a->time < b->time;
    }
    if (a->phase != b->phase) {
        return a->phase < b->phase;
    }
    return a->rule != b->rule ? a->rule < b->rule : a->oldest < b->oldest;
}

DEFINE_HEAP(timers, Timers, Timer, timer_precedes)

#endif
