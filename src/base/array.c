#include "base/array.h"

#include <stdlib.h>

enum { MAX_ITEMS = INT32_MAX };

void *array_grown(Context *cx, void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    if (needed > MAX_ITEMS) {
        fail(cx, FAILURE_RUNNING, "a list has grown past the limit of %d items", MAX_ITEMS);
    }
    size_t grown = MAX(needed, MIN((size_t)*capacity * 2, MAX_ITEMS));
    items = memory_resize(cx, items, *capacity * item_size, grown * item_size);
    *capacity = (uint32_t)grown;
    return items;
}

bool indexes_contain(const Indexes *indexes, uint32_t index) {
    EACH (item, *indexes) {
        if (*item == index) {
            return true;
        }
    }
    return false;
}

void indexes_add_once(Context *cx, Indexes *indexes, uint32_t index) {
    if (!indexes_contain(indexes, index)) {
        ARRAY_PUSH(cx, *indexes, index);
    }
}

void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *)) {
    if (count > 1) {
        qsort(items, count, item_size, compare);
    }
}
