/* An initial rule, from the five learners of iCEP one after the other: the ranking has found the
 * window and what is relevant in it; then come predicates, negations and order. */
#include "tools/learn/search/search.h"

enum { MAX_OUTLINE_STEPS = 5 };

/* Weaker variables are left to be found at the near misses, where they stand out. */
static const double least_share_of_best = 0.2;

static CandidateStep *step_of_stream(RuleSearch *search, const Ranking *ranking,
                                     CandidateRule *rule, uint32_t stream) {
    for (CandidateStep *step = rule->steps; step < rule->steps + rule->step_count; step++) {
        if (step->stream == stream) {
            return step;
        }
    }
    CandidateStep any = {.stream = stream};
    bool is_negated = share_of_traces(search, ranking, &any, true) <
                      share_of_traces(search, ranking, &any, false);
    if (rule->step_count == MAX_OUTLINE_STEPS ||
        (is_negated && !may_use(search, FEATURE_NEGATION))) {
        return NULL;
    }
    return &rule->steps[candidate_add_step(rule, stream, is_negated)];
}

static void add_predicate(RuleSearch *search, const Ranking *ranking, CandidateStep *step,
                          TraceVariable variable) {
    for (uint32_t i = 0; i < step->test_count; i++) {
        if (step->tests[i].column == variable.column) {
            return;
        }
    }
    ranking_examples(search, ranking, variable);
    step->test_count +=
        step->test_count < MAX_STEP_TESTS &&
        test_from_tree(search, variable.column, !step->is_negated, &step->tests[step->test_count]);
}

bool make_initial_rule(RuleSearch *search, const Ranking *ranking, CandidateRule *rule) {
    *rule = (CandidateRule){.window = ranking->window};
    EACH (variable, ranking->variables) {
        if (variable->gain_ratio <
            MAX(least_relevant_gain, least_share_of_best * ranking->variables.items->gain_ratio)) {
            break;
        }
        CandidateStep *step = step_of_stream(search, ranking, rule, variable->stream);
        if (step && variable->summary != SUMMARY_PRESENCE && variable->summary != SUMMARY_MEAN) {
            add_predicate(search, ranking, step, *variable);
        }
    }
    order_by_traces(search, ranking, rule);
    return candidate_tidy(rule);
}
