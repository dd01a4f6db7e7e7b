#include "engine/order/reorder.h"

#include "base/heap.h"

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
                         .values = NEW_ARRAY(cx, Value, fields->count),
                         .arena = arena_make(cx)};
    return reorder;
}

void reorder_add(Reorder *reorder, const Batch *batch, uint32_t row) {
    for (uint32_t i = 0; i < reorder->fields->count; i++) {
        reorder->values[i] =
            value_parsed(batch_column(batch, reorder->fields->items[i])[row], &reorder->arena);
    }
    StoredEvent *event = stored_event_make(reorder->cx, &batch->heads[row], 0, reorder->values,
                                           reorder->fields->count);
    waiting_push(reorder->cx, &reorder->waiting,
                 (Waiting){event->head.time, reorder->count++, event});
    arena_reset(&reorder->arena);
}

void reorder_release(Reorder *reorder, Time time, Time *latest) {
    while (reorder->waiting.count > 0 && reorder->waiting.items->time <= time) {
        *latest = reorder->waiting.items->time;
        QUEUE_PUSH(reorder->cx, reorder->released, waiting_pop(&reorder->waiting).event);
    }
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
        for (uint32_t i = 0; i < reorder->fields->count; i++) {
            batch_column(batch, reorder->fields->items[i])[row] = event->values[i];
        }
    }
    return batch->count > 0;
}
