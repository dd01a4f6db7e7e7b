/* Windows that start at each multiple of a slide, counted from the epoch. Window k is
 * [k * slide, k * slide + within). Windows of whole days follow the calendar of a zone. */
#ifndef TIME_HOPPING_H
#define TIME_HOPPING_H

#include "time/zone.h"

typedef struct Hopping {
    Time within, slide;
    const Zone *zone;
} Hopping;

static inline Hopping hopping_make(Time within, Time slide, const Zone *zone) {
    return (Hopping){within, slide, within % DAY == 0 && slide % DAY == 0 ? zone : NULL};
}

static inline Time hopping_instant(const Hopping *hopping, int64_t window, Time into) {
    Time local;
    if (__builtin_mul_overflow(window, hopping->slide, &local)) {
        return window < 0 ? TIME_MIN + 1 : TIME_NEVER - 1;
    }
    local = MIN(time_plus(local, into), TIME_NEVER - 1);
    return hopping->zone ? zone_instant_of(hopping->zone, local, TIME_MIN, 0) : local;
}

/* One that would start past the end of time holds nothing. */
static inline Time hopping_start(const Hopping *hopping, int64_t window) {
    Time start = hopping_instant(hopping, window, 0);
    return start == TIME_NEVER - 1 ? TIME_NEVER : start;
}

static inline Time hopping_end(const Hopping *hopping, int64_t window) {
    return hopping_instant(hopping, window, hopping->within);
}

/* The first window to end after `time`. It may also start after it. */
static inline int64_t hopping_first_open(const Hopping *hopping, Time time) {
    int64_t window =
        floor_divide(time_back(zone_local(hopping->zone, time), hopping->within), hopping->slide) +
        1;
    /* Where the clocks go back over midnight, a day has begun although they show the one before. */
    return window + (hopping->zone && hopping_end(hopping, window) <= time);
}

#endif
