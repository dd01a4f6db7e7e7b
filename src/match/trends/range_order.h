/* Whether the values that a `<` link compares in one window can be sorted. */
#ifndef MATCH_TRENDS_RANGE_ORDER_H
#define MATCH_TRENDS_RANGE_ORDER_H

#include "match/trends/window.h"

typedef struct RangeColumn {
    const TrendWindow *window;
    uint32_t columns[2];  /* for the two sides of the link */
    const bool *is_in[2]; /* for each event, whether it can stand on that side */
} RangeColumn;

/* They can if they are all numbers of one unit, all times, or words beside numbers. If they are all
 * text that spells numbers, or times, `*spelled` gets those: two for each event, in the evaluator's
 * arena. */
bool range_has_one_order(const RangeColumn *range, Value **spelled);

#endif
