/* Adds the step that a clue points to, in the place where it does most. */
#include "tools/learn/search.h"

/* A clue that promises less than this share of what another has delivered is not followed. */
static const double least_promise = 0.5;

static void put_in_slot(Draft *draft, const Lineup *lineup, uint32_t step, uint32_t slot) {
    if (slot > 0) {
        draft_order(draft, lineup->steps[slot - 1], step);
        draft->steps[lineup->steps[slot - 1]].least_gap = 0;
    }
    draft_order(draft, step, lineup->steps[slot]);
}

/* Keeps the old steps as close as they were, now that the window has grown. */
static void pin_gaps(Draft *draft, const Lineup *lineup, Time window) {
    for (uint32_t i = 0; i + 1 < lineup->count; i++) {
        DraftStep *step = &draft->steps[lineup->steps[i]];
        step->most_gap = MIN(step->most_gap, window);
    }
}

static Candidate best_placed(Search *search, const Draft *old, const Draft *unplaced,
                             const Draft *plain, uint32_t step) {
    Lineup lineup = draft_lineup(old);
    Candidate best = judged(search, plain);
    consider(search, &best, unplaced);
    for (uint32_t slot = 0;
         lineup.is_sequence && may_use(search, FEATURE_SEQUENCE) && slot < lineup.count; slot++) {
        Draft draft = *unplaced;
        put_in_slot(&draft, &lineup, step, slot);
        consider(search, &best, &draft);
        if (lineup.count > 1 && draft.window > old->window) {
            pin_gaps(&draft, &lineup, old->window);
            consider(search, &best, &draft);
        }
    }
    return best;
}

/* Where the scout saw it. */
static void place_as_seen(const Search *search, Draft *draft, const Lineup *lineup, uint32_t step,
                          const Clue *clue) {
    if (clue->is_negated) {
        draft->steps[step].after = clue->after;
        draft->steps[step].until = clue->until;
        draft->steps[step].reach = clue->reach;
    } else if (may_use(search, FEATURE_SEQUENCE) && clue->after != NO_DRAFT_STEP) {
        draft_order(draft, clue->after, step);
        draft_order(draft, step, clue->until);
    } else if (may_use(search, FEATURE_SEQUENCE) && (lineup->ends & (lineup->ends - 1)) == 0) {
        draft_order(draft, step, lineup->steps[lineup->count - 1]);
    }
}

static Candidate follow_clue(Search *search, const Draft *old, const Clue *clue) {
    Lineup lineup = draft_lineup(old);
    Draft unplaced = *old;
    uint32_t step = draft_add_step(&unplaced, clue->stream, clue->is_negated);
    if (!is_window_given(search) && clue->after == NO_DRAFT_STEP) {
        unplaced.window = !draft_needs_window(old) ? clue->reach
                          : clue->is_negated       ? old->window
                                                   : MAX(old->window, clue->reach);
    }
    if (clue->partner != NO_DRAFT_STEP) {
        unplaced.joins[unplaced.join_count++] =
            (Join){{(uint8_t)step, clue->partner}, {clue->column, clue->partner_column}};
    }
    Draft draft = unplaced;
    DraftStep *added = &draft.steps[step];
    place_as_seen(search, &draft, &lineup, step, clue);
    if (clue->column != NO_COLUMN && clue->partner == NO_DRAFT_STEP) {
        sight_step(search, &draft, step);
        added->test_count =
            fit_test(search, clue->column, clue->is_negated, added->tests) > -INFINITY;
        unplaced.steps[step].test_count = added->test_count;
        unplaced.steps[step].tests[0] = added->tests[0];
    }
    Candidate candidate = clue->is_negated ? judged(search, &draft)
                                           : best_placed(search, old, &unplaced, &draft, step);
    if (candidate.merit == -INFINITY) {
        return candidate;
    }
    if (clue->is_negated) {
        refine_negation(search, &candidate, step);
    } else {
        refine_times(search, &candidate);
    }
    refine_tests(search, &candidate, step);
    return candidate;
}

void add_missing_step(Search *search, Candidate *best) {
    Candidate old = *best;
    if (old.draft.step_count == MAX_DRAFT_STEPS) {
        return;
    }
    Clues clues = scout_for_steps(search, &old.draft);
    for (const Clue *clue = clues.items;
         clue < clues.items + clues.count && clue->gain > least_promise * (best->merit - old.merit);
         clue++) {
        Candidate candidate = follow_clue(search, &old.draft, clue);
        if (candidate.merit > best->merit && candidate.counts.right > 0) {
            *best = candidate;
        }
    }
}
