/* The time of a record, from the values of its time fields. */
#ifndef FORMATS_EVENT_TIME_H
#define FORMATS_EVENT_TIME_H

#include "formats/reader.h"
#include "time/time_text.h"

/* A zeroed one has read nothing. The first time that is read settles the unit of numbers. */
typedef struct TimeColumn {
    Time unit;       /* of numbers, or 0 while there has been none */
    bool is_numeric; /* the first time was a number */
    bool has_read;
    Time previous;
    RunningYear year; /* of times without one */
} TimeColumn;

/* Returns why the row has no time, or null. An ambiguous first time fails the context. */
const char *event_time_read(TimeColumn *column, Reader *reader, uint32_t row, Time *time);

#endif
