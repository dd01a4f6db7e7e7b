/* Counts: "at least three of these". Each count has a window of its own, so both move together. */
#include "tools/learn/search.h"

/* A count may pay only some way further on. */
enum { MAX_FRUITLESS_TRIES = 2 };

static void change_count(Search *search, Candidate *best, Draft draft, uint32_t step, int change) {
    uint32_t *repeats = &draft.steps[step].repeats;
    for (int fruitless = 0; fruitless < MAX_FRUITLESS_TRIES;) {
        *repeats += (uint32_t)change;
        if (*repeats == 0 || *repeats > MAX_REPEATS || !draft_tidy(&draft)) {
            return;
        }
        fit_window(search, &draft);
        Candidate candidate = judged(search, &draft);
        if (candidate.merit > best->merit) {
            *best = candidate;
            fruitless = 0;
        } else if (candidate.counts.found < best->counts.found / 2) {
            return;
        } else {
            fruitless++;
        }
    }
}

/* Two steps of one stream become one that repeats, with the conditions of the one that stays. */
static void merge_steps(Search *search, Candidate *best, uint32_t staying, uint32_t leaving) {
    Draft draft = best->draft;
    draft.steps[staying].repeats += draft.steps[leaving].repeats;
    if (draft.steps[staying].repeats > MAX_REPEATS) {
        return;
    }
    draft_remove_step(&draft, leaving);
    Lineup lineup = draft_lineup(&draft);
    for (uint32_t i = 0; may_use(search, FEATURE_SEQUENCE) && i + 1 < lineup.count; i++) {
        draft_order(&draft, lineup.steps[i], lineup.steps[i + 1]);
    }
    if (draft_tidy(&draft)) {
        fit_window(search, &draft);
        consider(search, best, &draft);
    }
}

void refine_repeats(Search *search, Candidate *best) {
    if (!may_use(search, FEATURE_AGGREGATES)) {
        return;
    }
    const Draft *draft = &best->draft;
    for (uint32_t a = 0; a < draft->step_count; a++) {
        for (uint32_t b = 0; b < draft->step_count && a < draft->step_count; b++) {
            if (a != b && draft->steps[a].stream == draft->steps[b].stream &&
                !draft->steps[a].is_negated && !draft->steps[b].is_negated) {
                merge_steps(search, best, a, b);
            }
        }
    }
    for (uint32_t step = 0; step < draft->step_count; step++) {
        if (!draft->steps[step].is_negated && draft_needs_window(draft)) {
            if (best->counts.wrong > 0 || draft->steps[step].repeats > 1) {
                change_count(search, best, best->draft, step, 1);
            }
            /* A condition may only stand in for a count: both ask for more events. */
            if (best->counts.wrong > 0 && draft->steps[step].test_count > 0) {
                Draft bare = *draft;
                bare.steps[step].test_count = 0;
                change_count(search, best, bare, step, 1);
            }
            change_count(search, best, best->draft, step, -1);
        }
    }
}
