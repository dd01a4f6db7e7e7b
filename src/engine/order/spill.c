#include "engine/order/spill.h"

#include "base/heap.h"

enum { WRITE_SIZE = 60 << 10 };

typedef struct RunCursor {
    SpilledRun unread;
    Buffer buffer;
    size_t at; /* the run's next record, in the buffer */
} RunCursor;

typedef struct Contender {
    Time time;
    uint32_t run;
} Contender;

typedef ARRAY(Contender) Contenders;

struct SpillMerge {
    Context *cx;
    const Spill *spill;
    RunCursor *cursors;
    uint32_t count;
    Contenders contenders;
    RunCursor *last; /* whose record was handed out */
};

static bool contender_precedes(const Contender *a, const Contender *b) {
    return a->time != b->time ? a->time < b->time : a->run < b->run;
}

DEFINE_HEAP(contenders, Contenders, Contender, contender_precedes)

static void check(Context *cx, int error, const char *verb) {
    if (error) {
        fail(cx, FAILURE_RUNNING,
             "cannot %s the temporary file for sorting: %s; TMPDIR says where it goes", verb,
             strerror(error));
    }
}

void spill_flush(Spill *spill, Buffer *pending) {
    check(pending->cx, spill->write(spill->user, spill->size, pending->bytes, pending->length),
          "write");
    spill->size += pending->length;
    pending->length = 0;
}

void spill_read(Context *cx, const Spill *spill, uint64_t offset, char *room, size_t length) {
    check(cx, spill->read(spill->user, offset, room, length), "read");
}

void spill_add(Spill *spill, Buffer *pending, Text record) {
    buffer_append(pending, record);
    if (pending->length >= WRITE_SIZE) {
        spill_flush(spill, pending);
    }
}

/* Sees that the buffer has the next `size` bytes of the run. */
static void need(const SpillMerge *merge, RunCursor *cursor, size_t size) {
    Buffer *buffer = &cursor->buffer;
    if (LIKELY(buffer->length - cursor->at >= size)) {
        return;
    }
    buffer->length -= cursor->at;
    memmove(buffer->bytes, buffer->bytes + cursor->at, buffer->length);
    cursor->at = 0;
    char *room = buffer_reserve(buffer, size - buffer->length);
    size_t length =
        MIN(buffer->capacity - buffer->length, cursor->unread.end - cursor->unread.begin);
    spill_read(merge->cx, merge->spill, cursor->unread.begin, room, length);
    cursor->unread.begin += length;
    buffer->length += length;
}

static bool has_more(const RunCursor *cursor) {
    return cursor->at < cursor->buffer.length || cursor->unread.begin < cursor->unread.end;
}

static bool has_whole_record(const RunCursor *cursor) {
    size_t left = cursor->buffer.length - cursor->at;
    return left >= RECORD_HEAD_SIZE && record_at(cursor->buffer.bytes + cursor->at).length <= left;
}

static void read_record(const SpillMerge *merge, RunCursor *cursor) {
    need(merge, cursor, RECORD_HEAD_SIZE);
    need(merge, cursor, record_at(cursor->buffer.bytes + cursor->at).length);
}

static Contender contender_of(const SpillMerge *merge, const RunCursor *cursor) {
    return (Contender){record_time(cursor->buffer.bytes + cursor->at),
                       (uint32_t)(cursor - merge->cursors)};
}

SpillMerge *spill_merge_create(Context *cx, const Spill *spill, const SpilledRun *runs,
                               uint32_t count, size_t budget) {
    SpillMerge *merge = NEW(cx, SpillMerge);
    *merge = (SpillMerge){cx, spill, NEW_ARRAY(cx, RunCursor, count), .count = count};
    for (uint32_t i = 0; i < count; i++) {
        merge->cursors[i] = (RunCursor){runs[i], buffer_make(cx), 0};
        buffer_reserve(&merge->cursors[i].buffer, MIN(budget / count, WRITE_SIZE));
        if (has_more(&merge->cursors[i])) {
            read_record(merge, &merge->cursors[i]);
            contenders_push(cx, &merge->contenders, contender_of(merge, &merge->cursors[i]));
        }
    }
    return merge;
}

void spill_merge_destroy(SpillMerge *merge) {
    for (uint32_t i = 0; i < merge->count; i++) {
        buffer_destroy(&merge->cursors[i].buffer);
    }
    FREE_ARRAY(merge->cx, merge->cursors, merge->count);
    ARRAY_FREE(merge->cx, merge->contenders);
    FREE_ARRAY(merge->cx, merge, 1);
}

/* In a file that is nearly in order, a run mostly goes on with no look at the heap. */
Text spill_merge_next(SpillMerge *merge, bool keeps_earlier) {
    RunCursor *cursor = merge->last && has_more(merge->last) ? merge->last : NULL;
    if (cursor && UNLIKELY(!has_whole_record(cursor))) {
        if (keeps_earlier) {
            return (Text){0};
        }
        read_record(merge, cursor);
    }
    if (merge->contenders.count == 0 && !cursor) {
        return (Text){0};
    }
    Contender own = cursor ? contender_of(merge, cursor) : (Contender){0};
    if (merge->contenders.count > 0 &&
        (!cursor || contender_precedes(merge->contenders.items, &own))) {
        merge->last = &merge->cursors[contenders_pop(&merge->contenders).run];
        if (cursor) {
            contenders_push(merge->cx, &merge->contenders, own);
        }
        cursor = merge->last;
    }
    Text record = record_at(cursor->buffer.bytes + cursor->at);
    cursor->at += record.length;
    return record;
}
