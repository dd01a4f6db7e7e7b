/* Finds the records of a log whose records may have several lines: those that --record-start joins,
 * and the parts of a line in a CRI log, where two streams take turns.
 *
 *   stdout P hel      The record at the first unread line takes the later lines of its stream.
 *   stderr F oops     They stay in the buffer, and are counted so that they are skipped in their
 *   stdout F lo       turn. So records come in the order of their first lines.
 *
 * The search goes on from where it was when the bytes ran out, so the time is linear. */
#ifndef FORMATS_LOGS_RECORD_FINDER_H
#define FORMATS_LOGS_RECORD_FINDER_H

#include "formats/reader.h"

typedef struct LogRecord {
    Text text;         /* its lines have \n between them; a CRI record has one header */
    const char *fault; /* or null */
    size_t line_size;  /* of its first line, with the line's end */
} LogRecord;

typedef struct RecordFinder RecordFinder;

/* Null if each line is a record. */
RecordFinder *record_finder_create(Reader *reader);

/* Moves to the next record and gives it. False if it may go on past the bytes there are. */
bool record_finder_peek(RecordFinder *finder, LogRecord *record);
void record_finder_pass(RecordFinder *finder); /* the caller moves past its first line */

/* Whether a search has passed the record's first line, which is then known to be whole. */
bool record_finder_is_searching(const RecordFinder *finder);

/* Whether what comes next means the same to a new finder, as it must at the start of a slice. */
bool record_finder_is_at_rest(const RecordFinder *finder);
void record_finder_reset(RecordFinder *finder);
void record_finder_serialize(RecordFinder *finder, Snapshot *s); /* the finder may be null */

/* The line that starts at `offset` of the unread bytes, where the first `searched` bytes of it hold
 * no line end. Returns its size with its end, or 0 if it is not whole or is too long. */
static inline size_t unread_line(const Reader *reader, size_t offset, size_t searched, Text *line) {
    Text rest = text_after(reader_unread(reader), offset);
    size_t length = MIN(rest.length, MAX_RECORD_BYTES + 1);
    const char *end = searched < length
                          ? memchr(rest.bytes + searched, reader->newline, length - searched)
                          : NULL;
    if (!end) {
        return 0;
    }
    *line = text_between(rest.bytes, end);
    while (line->length > 0 && line->bytes[line->length - 1] == '\r') {
        line->length--;
    }
    return (size_t)(end - rest.bytes) + 1;
}

#endif
