/* Counts and totals over all the trends of a window, without listing them.
 *
 * Going back through the events, each node gets the totals of the trends that run from it to an
 * end: its own share, and its successors'. Through an exact index those come from one prefix
 * sum, so a window costs O(n log n) additions however many trends it has. */
#ifndef MATCH_TRENDS_SUMS_H
#define MATCH_TRENDS_SUMS_H

#include "match/trends/window.h"
#include "value/wide.h"

/* A row of words for each node: channels of `limb_count` limbs, and then the extremes. The first
 * channel is the number of trends. */
typedef struct Channel {
    uint32_t step;
    const Value *weights; /* what each event adds to a trend that has it; null for 1 each */
    int exponent;         /* the unit is 2 to this power, so that every weight is a whole number */
} Channel;

typedef struct Extreme {
    uint32_t step;
    uint32_t column; /* NO_COLUMN for the step's length */
    int sign;
} Extreme;

typedef struct Sums {
    ARRAY(Channel) channels; /* after the first */
    ARRAY(Extreme) extremes;
    bool ignores_count; /* but for whether it is 0 */
    size_t limb_count;
    const Limb *totals;
} Sums;

/* Fills in `limb_count` and `totals`, which last as long as the window. */
void sums_compute(TrendWindow *window, Sums *sums);
Value sums_extreme(const TrendWindow *window, const Sums *sums, uint32_t extreme);

/* The number of trends from each node, and from all starts; or 2^64 - 1 where there are more. */
const uint64_t *count_by_node(TrendWindow *window, uint64_t *total);

static inline Wide sums_channel(const Sums *sums, uint32_t channel) {
    return (Wide){sums->totals + channel * sums->limb_count, sums->limb_count};
}

#endif
