/* First-in, first-out arrays whose items stay side by side, at [begin, end). */
#ifndef BASE_QUEUE_H
#define BASE_QUEUE_H

#include "base/array.h"

#define QUEUE(Type)                                                   \
    struct {                                                          \
        Type *items; /* NOLINT(bugprone-macro-parentheses): a type */ \
        uint32_t begin, end, capacity;                                \
    }

/* Slides the items to the front, and grows the array if it is still over half full. */
static inline void *queue_with_room(Context *cx, void *items, uint32_t *begin, uint32_t *end,
                                    uint32_t *capacity, size_t item_size) {
    if (*begin > 0) {
        *end -= *begin;
        memmove(items, (char *)items + *begin * item_size, *end * item_size);
        *begin = 0;
    }
    if (*end * 2 >= *capacity) {
        return array_grown(cx, items, capacity, (size_t)*capacity + 2, item_size);
    }
    return items;
}

#define QUEUE_PUSH(cx, queue, ...)                                                                 \
    (UNLIKELY((queue).end == (queue).capacity)                                                     \
         ? (void)((queue).items = queue_with_room(cx, (queue).items, &(queue).begin, &(queue).end, \
                                                  &(queue).capacity, sizeof *(queue).items))       \
         : (void)0,                                                                                \
     (queue).items[(queue).end] = (__VA_ARGS__), (void)(queue).end++)

#define QUEUE_COUNT(queue) ((queue).end - (queue).begin)
#define QUEUE_FRONT(queue) ((queue).items[(queue).begin])
#define QUEUE_BACK(queue) ((queue).items[(queue).end - 1])
#define QUEUE_AT(queue, index) ((queue).items[(queue).begin + (index)])

#define QUEUE_FREE(cx, queue)                                               \
    (FREE_ARRAY(cx, (queue).items, (queue).capacity), (queue).items = NULL, \
     (void)((queue).begin = (queue).end = (queue).capacity = 0))

#endif
