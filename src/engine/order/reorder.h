/* Holds events until they can be put in time order. Equal times keep their order. */
#ifndef ENGINE_ORDER_REORDER_H
#define ENGINE_ORDER_REORDER_H

#include "base/queue.h"
#include "value/stored_event.h"

typedef struct Waiting {
    Time time;
    uint64_t order;
    StoredEvent *event;
} Waiting;

typedef ARRAY(Waiting) WaitingHeap;

typedef struct Reorder {
    Context *cx;
    const Indexes *fields;
    Time lateness;
    WaitingHeap waiting;
    QUEUE(StoredEvent *) released; /* the first of which are in the batch */
    uint64_t count;
    Batch batch;
    Value *values;
    Arena arena;
} Reorder;

Reorder *reorder_create(Context *cx, const Indexes *fields, Batch batch, Time lateness);
void reorder_add(Reorder *reorder, const Batch *batch, uint32_t row);

/* Lets go of the events up to `time`, and raises `*latest` to the time of the last. */
void reorder_release(Reorder *reorder, Time time, Time *latest);

/* Fills `batch` with released events, in place of those it had. False if there is none. */
bool reorder_next(Reorder *reorder);

#endif
