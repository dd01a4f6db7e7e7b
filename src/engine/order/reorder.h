/* Holds events until they can be put in time order. Equal times keep their order. */
#ifndef ENGINE_ORDER_REORDER_H
#define ENGINE_ORDER_REORDER_H

#include "base/queue.h"
#include "value/stored_event.h"

/* What a held event has beside its fields. */
typedef struct HeldExtras {
    Time lag;     /* as a batch has it */
    Text written; /* its record, if that may be wanted as a reject; else it has no bytes */
} HeldExtras;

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
void reorder_destroy(Reorder *reorder); /* that is empty, with its batch */
void reorder_add(Reorder *reorder, const Batch *batch, uint32_t row, HeldExtras extras);
HeldExtras reorder_extras(const Reorder *reorder, const StoredEvent *event);

/* Lets go of the events up to `time`, and raises `*latest` to the time of the last. */
void reorder_release(Reorder *reorder, Time time, Time *latest);

/* Lets go of the events between those times, as strays. */
void reorder_release_strays(Reorder *reorder, Time from, Time to);

/* Fills `batch` with released events, in place of those it had. False if there is none. */
bool reorder_next(Reorder *reorder);

#endif
