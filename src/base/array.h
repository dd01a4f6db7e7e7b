/* Arrays that grow. A zeroed one is empty. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include "base/memory.h"

#define ARRAY(Type)                                                   \
    struct {                                                          \
        Type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        uint32_t count, capacity;                                     \
    }

typedef ARRAY(uint32_t) Indexes;

void *array_grown(Context *cx, void *items, uint32_t *capacity, size_t needed, size_t item_size);

#define ARRAY_RESERVE(cx, array, needed)                                                    \
    (UNLIKELY((needed) > (array).capacity)                                                  \
         ? (void)((array).items = array_grown(cx, (array).items, &(array).capacity, needed, \
                                              sizeof *(array).items))                       \
         : (void)0)

/* The item must not be an expression that changes the array. */
#define ARRAY_PUSH(cx, array, ...)                        \
    (ARRAY_RESERVE(cx, array, (size_t)(array).count + 1), \
     (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

#define ARRAY_FREE(cx, array)                                               \
    (FREE_ARRAY(cx, (array).items, (array).capacity), (array).items = NULL, \
     (void)((array).count = (array).capacity = 0))

/* Gives a copy of an array items of its own. */
#define ARRAY_DETACH(cx, array)                                                   \
    do {                                                                          \
        const void *shared = (array).items;                                       \
        (array).items = NULL;                                                     \
        (array).capacity = 0;                                                     \
        if ((array).count > 0) {                                                  \
            ARRAY_RESERVE(cx, array, (array).count);                              \
            memcpy((array).items, shared, (array).count * sizeof *(array).items); \
        }                                                                         \
    } while (0)

/* Loops with `item` pointing at each element. The body must not grow the array. */
#define EACH(item, array)                                      \
    for (__typeof__((array).items[0]) *(item) = (array).items; \
         (item) && (item) < (array).items + (array).count; (item)++)

bool indexes_contain(const Indexes *indexes, uint32_t index);
void indexes_add_once(Context *cx, Indexes *indexes, uint32_t index);

/* In ascending indexes, the first place from `low` whose item is at least `least`; or `high`. */
static inline uint32_t indexes_search(const Indexes *indexes, uint32_t low, uint32_t high,
                                      uint32_t least) {
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (indexes->items[middle] < least) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* qsort that takes an empty array, whose pointer may be null. */
void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

#define ARRAY_SORT(array, compare) \
    sort_items((array).items, (array).count, sizeof *(array).items, compare)

#endif
