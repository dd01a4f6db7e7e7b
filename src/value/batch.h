/* Events, in batches of columns.
 *
 *   cells:  | field 0: row 0, row 1, ... | field 1: row 0, row 1, ... | ...
 *   heads:  | row 0 | row 1 | ...
 *
 * Only the program's fields have columns. A row that a rule derives is a batch of one. */
#ifndef VALUE_BATCH_H
#define VALUE_BATCH_H

#include "value/value.h"

enum {
    MAX_BATCH_ROWS = 1024,
    FIELD_RECORD = 0, /* `*`: the whole record, which may be unparsed */
};

#define NO_STREAM UINT32_MAX
#define NO_SOURCE UINT32_MAX
/* For an event that is dated far ahead of those around it. It does not move the clock. */
#define LAG_OF_STRAY TIME_NEVER

typedef struct EventHead {
    Time time;
    uint64_t line;
    uint32_t stream;
    uint32_t source;
} EventHead;

typedef struct Batch {
    Value *cells;
    EventHead *heads;
    uint32_t count;
    uint32_t capacity; /* also the distance between columns */
    uint32_t width;
    bool is_one_stream;
    bool repeats_window; /* as in Event, for a row that a rule derives */
    Time *lags; /* by which each row was behind its input's watermark; or null if none is */
} Batch;

/* One row of a batch. */
typedef struct Event {
    Value *cells; /* field f is cells[f * stride] */
    const EventHead *head;
    uint64_t order; /* its place among all events, from 1; rows that are one event share it */
    uint32_t stride;
    bool ends_window;    /* to later windows it counts as just before its time */
    bool repeats_window; /* its key has had a row for this window before */
} Event;

Batch batch_make_for(Context *cx, uint32_t width, uint32_t most_rows);

static inline Batch batch_make(Context *cx, uint32_t width) {
    return batch_make_for(cx, width, MAX_BATCH_ROWS);
}

void batch_destroy(Context *cx, Batch *batch);

/* Of its rows but the strays, or TIME_MIN. */
Time batch_newest(const Batch *batch);

/* Copies the row's values, but not what they point to. */
void batch_copy_row(Batch *to, uint32_t to_row, const Batch *from, uint32_t from_row);

static inline Value *batch_column(const Batch *batch, uint32_t field) {
    return batch->cells + (size_t)field * batch->capacity;
}

static inline Event batch_event(const Batch *batch, uint32_t row, uint64_t order) {
    return (Event){batch->cells + row, batch->heads + row, order, batch->capacity,
                   .repeats_window = batch->repeats_window};
}

static inline Time batch_lag(const Batch *batch, uint32_t row) {
    return batch->lags ? batch->lags[row] : 0;
}

/* Some of its rows, which are not copied. */
static inline Batch batch_part(const Batch *batch, uint32_t from, uint32_t count) {
    Batch part = *batch;
    part.cells += from;
    part.heads += from;
    part.lags = batch->lags ? batch->lags + from : NULL;
    part.count = MIN(count, batch->count - from);
    return part;
}

static inline Value *event_field(const Event *event, uint32_t field) {
    return event->cells + (size_t)field * event->stride;
}

#endif
