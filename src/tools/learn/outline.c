/* A first draft, from the five learners of iCEP one after the other: the survey has found the
 * window and what is relevant in it; then come predicates, negations and order. */
#include "tools/learn/search.h"

enum { MAX_OUTLINE_STEPS = 5 };

/* Weaker variables are left to be found at the near misses, where they stand out. */
static const double least_share_of_best = 0.2;

static DraftStep *step_of_stream(Search *search, const Survey *survey, Draft *draft,
                                 uint32_t stream) {
    for (DraftStep *step = draft->steps; step < draft->steps + draft->step_count; step++) {
        if (step->stream == stream) {
            return step;
        }
    }
    DraftStep any = {.stream = stream};
    bool is_negated =
        share_of_traces(search, survey, &any, true) < share_of_traces(search, survey, &any, false);
    if (draft->step_count == MAX_OUTLINE_STEPS ||
        (is_negated && !may_use(search, FEATURE_NEGATION))) {
        return NULL;
    }
    return &draft->steps[draft_add_step(draft, stream, is_negated)];
}

static void add_predicate(Search *search, const Survey *survey, DraftStep *step,
                          Variable variable) {
    for (uint32_t i = 0; i < step->test_count; i++) {
        if (step->tests[i].column == variable.column) {
            return;
        }
    }
    survey_examples(search, survey, variable);
    step->test_count +=
        step->test_count < MAX_STEP_TESTS &&
        test_from_tree(search, variable.column, !step->is_negated, &step->tests[step->test_count]);
}

bool outline_rule(Search *search, const Survey *survey, Draft *draft) {
    *draft = (Draft){.window = survey->window};
    EACH (variable, survey->variables) {
        if (variable->gain_ratio <
            MAX(least_relevant_gain, least_share_of_best * survey->variables.items->gain_ratio)) {
            break;
        }
        DraftStep *step = step_of_stream(search, survey, draft, variable->stream);
        if (step && variable->summary != SUMMARY_PRESENCE && variable->summary != SUMMARY_MEAN) {
            add_predicate(search, survey, step, *variable);
        }
    }
    order_by_traces(search, survey, draft);
    return draft_tidy(draft);
}
