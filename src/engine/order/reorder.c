#include "engine/order/reorder.h"

#include "base/heap.h"

#include <assert.h>

static bool waiting_precedes(const Waiting *a, const Waiting *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

DEFINE_HEAP(waiting, WaitingHeap, Waiting, waiting_precedes)

Reorder *reorder_create(Context *cx, const Indexes *fields, Batch batch, Time lateness) {
    Reorder *reorder = NEW(cx, Reorder);
    *reorder = (Reorder){cx,
                         fields,
                         lateness,
                         .batch = batch,
                         .values = NEW_ARRAY(cx, Value, fields->count + 1),
                         .arena = arena_make(cx)};
    reorder->batch.lags = NEW_ARRAY(cx, Time, batch.capacity);
    return reorder;
}

void reorder_destroy(Reorder *reorder) {
    Context *cx = reorder->cx;
    assert(reorder->waiting.count == 0 && QUEUE_COUNT(reorder->released) == 0);
    ARRAY_FREE(cx, reorder->waiting);
    QUEUE_FREE(cx, reorder->released);
    batch_destroy(cx, &reorder->batch);
    FREE_ARRAY(cx, reorder->values, reorder->fields->count + 1);
    arena_destroy(&reorder->arena);
    memory_free(cx, reorder, sizeof *reorder);
}

/* The lag takes the place of the event's order, and the record follows its fields. */
void reorder_add(Reorder *reorder, const Batch *batch, uint32_t row, HeldExtras extras) {
    for (uint32_t i = 0; i < reorder->fields->count; i++) {
        reorder->values[i] =
            value_parsed(batch_column(batch, reorder->fields->items[i])[row], &reorder->arena);
    }
    reorder->values[reorder->fields->count] =
        extras.written.bytes ? value_text(extras.written) : value_null();
    StoredEvent *event = stored_event_make(reorder->cx, &batch->heads[row], (uint64_t)extras.lag,
                                           reorder->values, reorder->fields->count + 1);
    waiting_push(reorder->cx, &reorder->waiting,
                 (Waiting){event->head.time, reorder->count++, event});
    arena_reset(&reorder->arena);
}

HeldExtras reorder_extras(const Reorder *reorder, const StoredEvent *event) {
    Value written = event->values[reorder->fields->count];
    return (HeldExtras){(Time)event->order,
                        written.kind == VALUE_TEXT ? text_in(written) : (Text){0}};
}

void reorder_release(Reorder *reorder, Time time, Time *latest) {
    while (reorder->waiting.count > 0 && reorder->waiting.items->time <= time) {
        *latest = MAX(*latest, reorder->waiting.items->time);
        QUEUE_PUSH(reorder->cx, reorder->released, waiting_pop(&reorder->waiting).event);
    }
}

void reorder_release_strays(Reorder *reorder, Time from, Time to) {
    WaitingHeap all = reorder->waiting;
    reorder->waiting = (WaitingHeap){0};
    while (all.count > 0) {
        Waiting next = waiting_pop(&all);
        if (next.time >= from && next.time <= to) {
            next.event->order = LAG_OF_STRAY;
            QUEUE_PUSH(reorder->cx, reorder->released, next.event);
        } else {
            waiting_push(reorder->cx, &reorder->waiting, next);
        }
    }
    ARRAY_FREE(reorder->cx, all);
}

bool reorder_next(Reorder *reorder) {
    Batch *batch = &reorder->batch;
    for (; batch->count > 0; batch->count--) {
        stored_event_release(reorder->cx, reorder->released.items[reorder->released.begin++]);
    }
    batch->count = MIN(batch->capacity, QUEUE_COUNT(reorder->released));
    for (uint32_t row = 0; row < batch->count; row++) {
        const StoredEvent *event = QUEUE_AT(reorder->released, row);
        batch->heads[row] = event->head;
        batch->lags[row] = (Time)event->order;
        for (uint32_t i = 0; i < reorder->fields->count; i++) {
            batch_column(batch, reorder->fields->items[i])[row] = event->values[i];
        }
    }
    return batch->count > 0;
}
