/* The comparisons that the planner derives from others rest on `=` and `<` being transitive. Lists
 * break that, as 1 = [1, 2] and [1, 2] = 2, and so do numbers that count time in different units.
 * A matcher therefore shows each event to its guides, and stops using those that it could break.
 * That changes the time that a search takes, and never what it finds. */
#ifndef MATCH_GUIDES_H
#define MATCH_GUIDES_H

#include "expr/evaluator.h"
#include "ir/pattern_plan.h"

typedef struct Guides {
    Pattern pattern; /* the plan's, with conjuncts of its own */
    uint32_t first_derived;
    Indexes columns; /* that comparisons read */
    uint32_t *axes;  /* for each column, a bit for each Axis that its values have had */
} Guides;

/* Null if the plan has no derived comparison. */
Guides *guides_make(Context *cx, const PatternPlan *plan);

/* For the columns of each event, before it is searched for or from. It is O(columns). */
void guides_check(Guides *guides, Evaluator *ev, const Value *values);

#endif
