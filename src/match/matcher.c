#include "match/matcher.h"

enum { MAX_SEARCH_STEPS = 100000000 };

StepMask first_steps(const Pattern *pattern) {
    StepMask steps = 0;
    EACH_STEP (step, pattern->positive) {
        steps |= STEP_BIT(step);
        if (pattern->steps.items[step].least > 0) {
            break;
        }
    }
    return steps;
}

Matcher *matcher_create(Evaluator *ev, const Rule *rule) {
    const Pattern *pattern = rule->pattern;
    StepMask leading_negations = steps_before(first_step_of(pattern->positive));
    Matcher base = {
        .cx = ev->cx,
        .ev = ev,
        .pattern = pattern,
        .rule_name = rule->name,
        .opening_steps = pattern->is_ordered ? first_steps(pattern) | leading_negations
                                             : pattern->positive | pattern->negated,
    };
    if (pattern->loop) {
        return loop_create(&base);
    }
    if (!pattern->is_ordered) {
        return conjunction_create(&base);
    }
    if (pattern->policy == POLICY_CONTIGUOUS) {
        return run_can_answer(pattern) ? run_create(&base) : contiguous_create(&base);
    }
    return chain_can_answer(pattern) ? chain_create(&base) : graph_create(&base);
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
