/* Binary heaps in an ARRAY, with the comparison inlined.
 *
 * DEFINE_HEAP(name, Heap, Item, precedes) gives name_push and name_pop, both O(log n). The item
 * that precedes all others is items[0]. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include "base/array.h"
#include "base/prefetch.h"

/* The way down a larger heap is a chain of cache misses, unless the levels below are asked for. */
enum { LARGEST_CACHED_HEAP = 4096 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_HEAP(name, Heap, Item, precedes)                                             \
    static inline void name##_raise(Item *items, uint32_t hole, const Item *item) {         \
        while (hole > 0 && precedes(item, &items[(hole - 1) / 2])) {                        \
            items[hole] = items[(hole - 1) / 2];                                            \
            hole = (hole - 1) / 2;                                                          \
        }                                                                                   \
        items[hole] = *item;                                                                \
    }                                                                                       \
    static inline void name##_push(Context *cx, Heap *heap, Item item) {                    \
        ARRAY_RESERVE(cx, *heap, (size_t)heap->count + 1);                                  \
        name##_raise(heap->items, heap->count++, &item);                                    \
    }                                                                                       \
    static inline Item name##_pop(Heap *heap) {                                             \
        Item *items = heap->items;                                                          \
        Item top = items[0];                                                                \
        Item last = items[--heap->count];                                                   \
        uint32_t hole = 0;                                                                  \
        for (uint32_t child = 1; child < heap->count; child = 2 * hole + 1) {               \
            if (heap->count > LARGEST_CACHED_HEAP && child < heap->count / 4 - 3) {         \
                prefetch_bytes(&items[4 * child + 3], 8 * sizeof(Item));                    \
            }                                                                               \
            child += precedes(&items[child + 1], &items[child]) && child + 1 < heap->count; \
            items[hole] = items[child];                                                     \
            hole = child;                                                                   \
        }                                                                                   \
        name##_raise(items, hole, &last);                                                   \
        return top;                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
