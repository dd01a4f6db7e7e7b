/* The codec of checkpoints. One function both saves and loads a structure: each call here writes
 * what its argument points to, or fills it in. A structure that is loaded starts zeroed.
 *
 * Numbers are zigzag varints and reals are their eight bytes, lowest first. Loading checks every
 * length against the bytes that are left, and fails the context if one does not fit.
 *
 * Saving must not write to a state, even the value that is there: in a forked process, that would
 * copy every page. */
#ifndef VALUE_SNAPSHOT_H
#define VALUE_SNAPSHOT_H

#include "base/buffer.h"
#include "base/names.h"
#include "base/queue.h"
#include "value/stored_event.h"

enum { CHECKPOINT_VERSION = 2 };

/* Where a snapshot goes as it is made, so that it is never in memory as a whole. */
typedef struct SnapshotStore {
    int (*write)(void *user, uint64_t offset, const char *bytes, size_t length);
    void *user;
    uint64_t length;
    int error; /* the first, after which nothing is written */
} SnapshotStore;

/* For a snapshot that is loaded from a mapped file: drops the pages that have been read. */
typedef struct SnapshotPager {
    void (*evict)(void *user); /* or null */
    void *user;
} SnapshotPager;

enum { SNAPSHOT_BLOCK_SIZE = 256 << 10, BYTES_BETWEEN_EVICTIONS = 1 << 20 };

typedef struct Snapshot {
    Context *cx;
    uint32_t version; /* of the format */
    bool is_loading;
    Buffer out;
    Text rest;
    Arena arena; /* for the lists that are loaded; their text stays in `rest` */

    /* Events that several parts of one state hold are saved once. */
    Table shared_numbers;
    ARRAY(StoredEvent *) shared;
    /* How many values an event has; and when loading, where each saved one goes, or NOT_FOUND. */
    uint32_t width;
    Indexes columns;
    Indexes sources; /* when loading, the input that each saved one is now, or NO_SOURCE */

    SnapshotStore *store; /* null if `out` keeps it all */
    SnapshotPager pager;
    size_t evict_below; /* that length of `rest` */
} Snapshot;

Snapshot snapshot_for_saving(Context *cx);
Snapshot snapshot_for_loading(Context *cx, Text bytes);
void snapshot_destroy(Snapshot *s);
__attribute__((noreturn)) void snapshot_fail(const Snapshot *s);

/* While saving. Flushing hands `out` to the store, if there is one. */
void snapshot_append(Snapshot *s, Text bytes);
void snapshot_flush(Snapshot *s);
void snapshot_overwrite(Snapshot *s, uint64_t offset, Text bytes);

/* While loading: goes on from what `rest` was at another time. */
void snapshot_go_to(Snapshot *s, Text rest);

/* Each of these two gives the number that it was handed, or the one that it loads. */
int64_t snapshot_number(Snapshot *s, int64_t number);
uint32_t snapshot_count(Snapshot *s, size_t count); /* of things that follow, a byte or more each */

/* Any integer, boolean or enumeration. */
#define SNAPSHOT(s, place)                                                        \
    ((s)->is_loading ? (void)((place) = (__typeof__(place))snapshot_number(s, 0)) \
                     : (void)snapshot_number(s, (int64_t)(place)))

void snapshot_words(Snapshot *s, void *words, size_t count); /* of eight bytes, such as doubles */
void snapshot_text(Snapshot *s, Text *text);
void snapshot_value(Snapshot *s, Value *value);
void snapshot_owned_value(Snapshot *s, Value *value);     /* as value_own gives */
void snapshot_notice_mark(Snapshot *s, NoticeMark *mark); /* lasts only in a run that ends */
void snapshot_indexes(Snapshot *s, Indexes *indexes);
void snapshot_names(Snapshot *s, Names *names); /* those that are loaded are added */

/* For a loaded value of an event. Version 1 did not mark a numeric time field, which is therefore
 * known by its counting the event's time. */
Value snapshot_with_unit(const Snapshot *s, Value value, Time time);

/* An event that the caller holds, or null. Sharing ends at snapshot_forget_events. */
void snapshot_event(Snapshot *s, StoredEvent **event);
/* With null fields, in place of one that was not kept since nothing read it then. */
StoredEvent *snapshot_blank_event(Snapshot *s, Time time, uint64_t order);
void snapshot_forget_events(Snapshot *s);

/* A part that a loader may skip. Saving needs the mark again at the end; loading can go to it. */
size_t snapshot_begin_part(Snapshot *s);
void snapshot_end_part(Snapshot *s, size_t mark);

/* These size the container. The caller then goes through its items. */
#define SNAPSHOT_ARRAY(s, array)                                    \
    do {                                                            \
        uint32_t size = snapshot_count(s, (array).count);           \
        if ((s)->is_loading && size > 0) {                          \
            ARRAY_RESERVE((s)->cx, array, size);                    \
            memset((array).items, 0, size * sizeof *(array).items); \
        }                                                           \
        if ((s)->is_loading) {                                      \
            (array).count = size;                                   \
        }                                                           \
    } while (false)

#define SNAPSHOT_QUEUE(s, queue)                                    \
    do {                                                            \
        uint32_t size = snapshot_count(s, QUEUE_COUNT(queue));      \
        if ((s)->is_loading && size > 0) {                          \
            ARRAY_RESERVE((s)->cx, queue, size);                    \
            memset((queue).items, 0, size * sizeof *(queue).items); \
            (queue).end = size;                                     \
        }                                                           \
    } while (false)

#endif
