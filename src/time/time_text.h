/* Times as people and programs write them. */
#ifndef TIME_TIME_TEXT_H
#define TIME_TIME_TEXT_H

#include "time/zone.h"

enum { TIME_TEXT_SIZE = 48, FIRST_YEAR = 1678, LAST_YEAR = 2261 };

typedef enum TimeReading {
    TIME_READ,
    TIME_UNREADABLE,
    TIME_AMBIGUOUS, /* the day and the month could be either way round */
    TIME_OUT_OF_RANGE,
    TIME_NO_LEAP_DAY, /* it is 29 February, and the year that was supplied has none */
} TimeReading;

/* Where in the calendar a series of times without years has got to. */
typedef struct RunningYear {
    int year;  /* 0 until it is known */
    int month; /* of the last time, or 0 before the first */
} RunningYear;

typedef struct TimeSpelling {
    const Zone *zone;   /* of times without an offset */
    const char *format; /* for strptime; null for ISO 8601 and the other unambiguous spellings */
    Time previous;      /* settles a reading that occurs twice when the clocks go back */
    RunningYear *year;  /* is moved on; if null, a time must have its year */
    Time slack;         /* a step back from `previous` that is disorder, not the clocks' change */
} TimeSpelling;

TimeReading time_read(Text text, const TimeSpelling *spelling, Time *time);

/* Whether text starts as an ISO 8601 date does. */
static inline bool time_looks_iso(Text text) {
    return text.length >= 10 && text.bytes[4] == '-' && text.bytes[7] == '-';
}

/* Each writes at most TIME_TEXT_SIZE bytes, and returns how many. */
size_t time_write_rfc3339(Time time, const Zone *zone, char *out);
size_t time_write_number(Time time, Time unit, char *out);

#endif
