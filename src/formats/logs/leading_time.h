/* The time that a record of text begins with.
 *
 * A word after the clock, such as PM, WEST or +10, may be the message's first. It is part of the
 * time once two records in a row have had a word of its kind, or if no record shows otherwise. */
#ifndef FORMATS_LOGS_LEADING_TIME_H
#define FORMATS_LOGS_LEADING_TIME_H

#include "formats/logs/record_finder.h"

/* A bit for each kind of word that the log's times have shown, and one for having none. */
typedef uint8_t ClockSuffixes;

/* For the record that starts the unread bytes. Its time is empty if it has none. False if that
 * takes more bytes. */
bool leading_time_find(const Reader *reader, const LogRecord *record, ClockSuffixes *shown,
                       Text *time);

#endif
