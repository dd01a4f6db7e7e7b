/* The system's clocks, in nanoseconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Since 1970 in UTC. */
static inline int64_t wall_clock(void) {
    return clock_nanoseconds(CLOCK_REALTIME);
}

/* Never goes back, and has no fixed start. */
static inline int64_t steady_clock(void) {
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

#endif
