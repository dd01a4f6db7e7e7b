/* The least value from x up, among any stretch of an array, in O(log n): a wavelet matrix.
 *
 * Level k has bit k of each value, from the top. From one level to the next the values are
 * sorted stably by that bit, so a stretch becomes two stretches, which counting finds. */
#ifndef MATCH_TRENDS_NEXT_VALUE_H
#define MATCH_TRENDS_NEXT_VALUE_H

#include "base/arena.h"

#define NO_VALUE UINT32_MAX

typedef struct NextValue NextValue;

/* All values are below `bound`. */
const NextValue *next_value_make(Arena *arena, const uint32_t *values, uint32_t count,
                                 uint32_t bound);
uint32_t next_value_find(const NextValue *index, uint32_t begin, uint32_t end, uint32_t least);

#endif
