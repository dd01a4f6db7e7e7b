/* An event that outlives its batch: only the values that something later reads, in one block. */
#ifndef VALUE_KEPT_H
#define VALUE_KEPT_H

#include "value/batch.h"
#include "value/copy.h"

typedef struct Kept {
    EventHead head;
    uint64_t order;
    uint32_t size;
    uint16_t holders;
    bool is_used : 1;      /* by a match, under ONCE */
    bool has_started : 1;  /* a match, under PER START */
    bool ends_window : 1;  /* as in Event; set only under SLIDE */
    bool may_be_bound : 1; /* it fits a step that is not negated */
    Value values[];
} Kept;

/* The caller is its first holder. */
static inline Kept *kept_make(Context *cx, const EventHead *head, uint64_t order,
                              const Value *values, size_t count) {
    size_t size = sizeof(Kept) + count * sizeof(Value) + values_extra_size(values, count);
    Kept *kept = memory_allocate(cx, size);
    *kept = (Kept){.head = *head, .order = order, .size = (uint32_t)size, .holders = 1};
    values_pack(kept->values, values, count);
    return kept;
}

static inline Kept *kept_hold(Kept *kept) {
    kept->holders++;
    return kept;
}

static inline void kept_release(Context *cx, Kept *kept) {
    if (kept && --kept->holders == 0) {
        memory_free(cx, kept, kept->size);
    }
}

#endif
