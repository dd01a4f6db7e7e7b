/* A stable sort by time, in O(n): a radix sort on the highest bits in which the times differ, and
 * then the same for each group that those leave tied. */
#ifndef ENGINE_ORDER_SORT_KEYS_H
#define ENGINE_ORDER_SORT_KEYS_H

#include "time/time.h"

typedef struct SortKey {
    Time time;
    size_t offset; /* of its record */
} SortKey;

bool sort_keys_are_in_order(const SortKey *keys, size_t count);

/* `spare` has room for as many. */
void sort_keys_by_time(SortKey *keys, SortKey *spare, size_t count);

#endif
