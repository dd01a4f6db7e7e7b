/* The passes that turn a pattern into its plan. */
#ifndef PLANNER_PATTERN_PLANNER_H
#define PLANNER_PATTERN_PLANNER_H

#include "ir/pattern_plan.h"

/* It shares the pattern's steps, columns and exports, and lasts as long as the context. */
const PatternPlan *plan_pattern(Context *cx, const Pattern *pattern);

/* implied.c: appends the conjuncts that follow from others. Signatures of version 1 cover these. */
void imply_comparisons(Context *cx, Pattern *pattern);

#endif
