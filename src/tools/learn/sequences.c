/* The learner of order. */
#include "tools/learn/search.h"

/* How many times more often one order must be seen than the other. */
static const double decisive_odds = 1.5;

typedef struct Extent {
    uint32_t first, last;
} Extent;

static bool find_extent(const Search *search, const Survey *survey, const DraftStep *step,
                        uint32_t end, Extent *extent) {
    LookBack trace = survey_trace(search, survey, step->stream, end);
    bool is_there = false;
    for (uint32_t place; look_further(&trace, &place);) {
        if (step_accepts(step, search->history, search->timeline->moments[place].row)) {
            *extent = (Extent){place, is_there ? extent->last : place};
            is_there = true;
        }
    }
    return is_there;
}

static void order_pair(Search *search, const Survey *survey, Draft *draft, uint32_t a, uint32_t b) {
    double forward = 0;
    double backward = 0;
    EACH (end, survey->ends[true]) {
        Extent of_a = {0};
        Extent of_b = {0};
        if (find_extent(search, survey, &draft->steps[a], *end, &of_a) &&
            find_extent(search, survey, &draft->steps[b], *end, &of_b)) {
            forward += of_a.first < of_b.last;
            backward += of_b.first < of_a.last;
        }
    }
    if (forward > decisive_odds * backward) {
        draft_order(draft, a, b);
    } else if (backward > decisive_odds * forward) {
        draft_order(draft, b, a);
    }
}

void order_by_traces(Search *search, const Survey *survey, Draft *draft) {
    for (uint32_t a = 0; may_use(search, FEATURE_SEQUENCE) && a < draft->step_count; a++) {
        for (uint32_t b = a + 1; b < draft->step_count; b++) {
            if (!draft->steps[a].is_negated && !draft->steps[b].is_negated) {
                order_pair(search, survey, draft, a, b);
            }
        }
    }
}

static void reorder_pair(Search *search, Candidate *best, uint32_t first, uint32_t second) {
    Draft draft = best->draft;
    if (draft_directly_precedes(&draft, first, second)) {
        draft.steps[second].earlier &= ~(1U << first);
        consider(search, best, &draft);
        draft_order(&draft, second, first);
        consider(search, best, &draft);
    } else if (!(draft.steps[second].earlier >> first & 1) && draft_order(&draft, first, second)) {
        consider(search, best, &draft);
    }
}

void refine_order(Search *search, Candidate *best) {
    Lineup lineup = draft_lineup(&best->draft);
    if (!may_use(search, FEATURE_SEQUENCE)) {
        return;
    }
    if (lineup.count > 2) {
        Draft draft = best->draft;
        draft_clear_order(&draft);
        consider(search, best, &draft);
    }
    for (uint32_t i = 0; i < lineup.count; i++) {
        for (uint32_t j = 0; j < lineup.count; j++) {
            reorder_pair(search, best, lineup.steps[i], lineup.steps[j]);
        }
    }
}
