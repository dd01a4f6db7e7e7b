/* How a pattern is to be matched. The planner makes it, and matchers only read it. */
#ifndef IR_PATTERN_PLAN_H
#define IR_PATTERN_PLAN_H

#include "ir/pattern.h"

/* The kinds of matcher. Of two that can answer a pattern, the earlier is the faster. */
typedef enum MatchMethod {
    METHOD_LOOP,
    METHOD_RUN,
    METHOD_CONTIGUOUS,
    METHOD_CHAIN,
    METHOD_GRAPH,
    METHOD_JOIN,
    METHOD_COUNT,
} MatchMethod;

typedef struct PatternPlan {
    /* It has the same matches, steps, columns and exports as the rule's. Its shape has the tightest
     * counts, and its conjuncts have their comparisons, and include the implied ones. */
    Pattern pattern;
    uint32_t first_derived; /* the conjuncts from here on are those that the planner has added */
    MatchMethod method;     /* under SLIDE, for the search of one window */
    unsigned able_methods;  /* a bit for each that could answer it */
    bool trends_are_paths;  /* so that a window under SLIDE needs no search */
    StepMask first_steps;   /* that can take the first event of a match */
    StepMask opening_steps; /* an event that fits none of these needs no new state */
} PatternPlan;

#endif
