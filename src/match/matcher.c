#include "match/matcher.h"

#include "planner/pattern_planner.h"

enum { MAX_SEARCH_STEPS = 100000000 };

StepMask first_steps(const Pattern *pattern) {
    return shape_first_steps(pattern->shape);
}

bool chain_can_answer(const Pattern *pattern) {
    return pattern->selection == SELECT_EARLIEST && !pattern->negated && !pattern->conjuncts.count;
}

Matcher *matcher_create(Evaluator *ev, const Rule *rule) {
    return matcher_open(ev, plan_pattern(ev->cx, rule->pattern), rule->name);
}

Matcher *matcher_open(Evaluator *ev, const PatternPlan *plan, Text rule_name) {
    static Matcher *(*const create[])(const Matcher *) = {
        loop_create, run_create, contiguous_create, chain_create, graph_create, conjunction_create};
    Matcher base = {.cx = ev->cx,
                    .ev = ev,
                    .plan = plan,
                    .pattern = &plan->pattern,
                    .rule_name = rule_name,
                    .opening_steps = plan->opening_steps};
    return create[plan->method](&base);
}

Due matcher_drop(Matcher *matcher, void *state) {
    matcher->kind->destroy(matcher, state);
    memset(state, 0, matcher->state_size);
    return NOTHING_DUE;
}

Due matcher_expire(Matcher *matcher, void *state, Time due) {
    (void)due;
    return matcher_drop(matcher, state);
}

void matcher_check_work(const Matcher *matcher, uint64_t work, const StoredEvent *event) {
    if (work > MAX_SEARCH_STEPS) {
        fail(matcher->cx, FAILURE_RUNNING,
             "%srule %s passed the work limit of %d steps in one search, because of conditions "
             "between events that are not neighbours; add a BY key, shorten WITHIN, or bound the "
             "counts",
             evaluator_place(matcher->ev, &event->head).string, SHOWN(matcher->rule_name),
             MAX_SEARCH_STEPS);
    }
}
