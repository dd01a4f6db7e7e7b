/* Instants, durations and the calendar. */
#ifndef TIME_TIME_H
#define TIME_TIME_H

#include "base/text.h"

/* Nanoseconds; for an instant, since 1970 in UTC. */
typedef int64_t Time;

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define TIME_NEVER INT64_MAX
#define TIME_MIN INT64_MIN

enum { FIRST_YEAR = 1678, LAST_YEAR = 2261 }; /* the whole years that a Time can be in */

typedef struct Date {
    int year, month, day;
} Date;

int64_t date_to_days(Date date);
Date date_from_days(int64_t days);
bool date_is_valid(Date date);

/* The length of a unit as rules and options spell it, or 0. */
Time time_unit_named(Text name);

/* A whole number of the largest unit that gives one, such as "90s". */
Shown duration_shown(Time duration);

/* Rounds to the nanosecond. False if the result is out of range. */
bool time_from_real(double count, Time unit, Time *time);

static inline int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t floor_modulo(int64_t a, int64_t b) {
    return a % b + (a % b < 0 ? b : 0);
}

/* From 1 for Monday to 7 for Sunday. */
static inline int weekday_of(int64_t days) {
    return (int)floor_modulo(days + 3, 7) + 1;
}

/* Stops at the ends of time instead of overflowing. */
static inline Time time_plus(Time time, Time duration) {
    Time sum;
    if (UNLIKELY(__builtin_add_overflow(time, duration, &sum))) {
        return duration > 0 ? TIME_NEVER : TIME_MIN;
    }
    return sum;
}

/* How long after `from` the other is, or 0 if it is not. It stops short of TIME_NEVER. */
static inline Time time_gap(Time from, Time to) {
    return to > from ? (Time)MIN((uint64_t)to - (uint64_t)from, (uint64_t)TIME_NEVER - 1) : 0;
}

/* The earliest time that is within `duration` of `time`. TIME_NEVER sets no bound. */
static inline Time time_back(Time time, Time duration) {
    return duration == TIME_NEVER ? TIME_MIN : time_plus(time, -duration);
}

static inline double time_in_seconds(Time time) {
    const Time exact = INT64_C(1) << 53;
    if (time > -exact && time < exact) {
        return (double)time / 1e9;
    }
    Time whole = time / SECOND;
    return (double)whole + (double)(time % SECOND) / 1e9;
}

Time wall_time(void);

#endif
