/* The planner: what is worked out once from a program so that it runs fast. Nothing in a plan
 * changes a row or a saved state, and nothing changes a plan, so all threads share it. */
#ifndef PLANNER_PLAN_H
#define PLANNER_PLAN_H

#include "planner/pattern_planner.h"
#include "planner/routes.h"

typedef struct RulePlan {
    const PatternPlan *pattern; /* or null */
    uint32_t partition;
    uint32_t batch_stages; /* how many of its first stages need no clock, and can run ahead of it */
} RulePlan;

typedef struct Plan {
    TextIndex texts;
    Routes routes;
    ARRAY(const Exprs *) partitions; /* the keys, each once however many rules have it */
    RulePlan *rules;
} Plan;

/* For the evaluator's program. It lasts as long as the evaluator's context. */
const Plan *plan_create(Evaluator *ev);

/* text_tests.c */
TextIndex index_text_tests(Evaluator *ev);

#endif
