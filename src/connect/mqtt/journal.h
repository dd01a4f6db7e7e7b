/* The messages that a broker has been told to forget, in the state folder.
 *
 * A journal is one run of entries, cut into segments: files that are called NAME.OFFSET, after
 * where they start. Each run begins a segment of its own, so nothing is written behind what a crash
 * has left. One thread adds and syncs, while another reads and trims.
 *
 * Calls that return int give 0 or an errno value. */
#ifndef CONNECT_MQTT_JOURNAL_H
#define CONNECT_MQTT_JOURNAL_H

#include "connect/mqtt/journal_entry.h"

#include <pthread.h>

typedef struct JournalSegment {
    int64_t start, end;
} JournalSegment;

typedef struct Journal {
    int folder;
    char name[32];

    /* The writer's. */
    int descriptor; /* of the last segment, or -1 if the next entry starts another */
    ByteQueue unsynced;

    pthread_mutex_t lock; /* of the segments */
    JournalSegment *segments;
    size_t segment_count;
    _Atomic int64_t end; /* of what is synced */
} Journal;

/* New entries start at `least_end` or later. It is to be closed even if this fails. */
int journal_open(Journal *journal, int folder, const char *name, int64_t least_end);
void journal_close(Journal *journal);

void journal_add(Journal *journal, Text body);
int journal_sync(Journal *journal);

/* Fills `room` with what is synced from `offset` to the end of its segment, and starts a scan of
 * that. Bytes that are missing before the next segment count as damaged. */
int journal_read(Journal *journal, int64_t offset, ByteQueue *room, JournalScan *scan);

/* Removes the segments that end by `offset`, except the last. */
void journal_trim(Journal *journal, int64_t offset);

#endif
