/* An event that outlives its batch: only the values that something later reads, in one block. */
#ifndef VALUE_STORED_EVENT_H
#define VALUE_STORED_EVENT_H

#include "value/batch.h"
#include "value/copy.h"

typedef struct StoredEvent {
    EventHead head;
    uint64_t order;
    uint32_t size;
    uint16_t holders;
    bool is_used : 1;      /* by a match, under ONCE */
    bool has_started : 1;  /* a match, under PER START */
    bool ends_window : 1;  /* as in Event; set only under SLIDE */
    bool may_be_bound : 1; /* it fits a step that is not negated */
    Value values[];
} StoredEvent;

/* The caller is its first holder. */
static inline StoredEvent *stored_event_make(Context *cx, const EventHead *head, uint64_t order,
                                             const Value *values, size_t count) {
    size_t size = sizeof(StoredEvent) + count * sizeof(Value) + values_extra_size(values, count);
    StoredEvent *kept = memory_allocate(cx, size);
    *kept = (StoredEvent){.head = *head, .order = order, .size = (uint32_t)size, .holders = 1};
    values_pack(kept->values, values, count);
    return kept;
}

static inline StoredEvent *stored_event_hold(StoredEvent *kept) {
    kept->holders++;
    return kept;
}

static inline void stored_event_release(Context *cx, StoredEvent *kept) {
    if (kept && --kept->holders == 0) {
        memory_free(cx, kept, kept->size);
    }
}

#endif
