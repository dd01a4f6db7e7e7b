/* The usual times, a column at once: whole numbers or RFC 3339, in order. */
#ifndef FORMATS_PLAIN_TIMES_H
#define FORMATS_PLAIN_TIMES_H

#include "formats/event_time.h"

/* Does what event_time_read would for the batch's first rows, as long as their times are plain and
 * do not go back from `first.time`. They also get its stream and source. Returns how many they are,
 * and `column->previous` is then the time of the last. */
uint32_t plain_times_read(TimeColumn *column, Reader *reader, EventHead first);

#endif
