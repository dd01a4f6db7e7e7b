/* Improves a draft one part at a time, until no change to any part pays. */
#include "tools/learn/search.h"

#include <stdio.h>

enum { MAX_ROUNDS = 30 };

static const double least_progress = 0.5; /* bits */

static void drop_limits(Search *search, Candidate *best, uint32_t step) {
    Draft draft = best->draft;
    draft.steps[step].least_gap = 0;
    consider(search, best, &draft);
    draft = best->draft;
    draft.steps[step].most_gap = TIME_NEVER;
    consider(search, best, &draft);
    draft = best->draft;
    draft.steps[step].reach = TIME_NEVER;
    consider(search, best, &draft);
}

static void drop_idle_parts(Search *search, Candidate *best) {
    for (uint32_t step = best->draft.step_count; step-- > 0;) {
        drop_limits(search, best, step);
        for (uint32_t test = best->draft.steps[step].test_count; test-- > 0;) {
            Draft draft = best->draft;
            draft_remove_test(&draft, step, test);
            consider(search, best, &draft);
        }
        Draft draft = best->draft;
        draft_remove_step(&draft, step);
        consider(search, best, &draft);
    }
    for (uint32_t join = best->draft.join_count; join-- > 0;) {
        Draft draft = best->draft;
        draft_remove_join(&draft, join);
        consider(search, best, &draft);
    }
}

static void say_progress(const Search *search, const Candidate *best) {
    if (search->progress.say) {
        char line[96];
        snprintf(line, sizeof line, "rule %u: %u step%s, precision %.2f on %.0f marks",
                 search->rule_number, best->draft.step_count, plural(best->draft.step_count),
                 precision_of(best->counts), best->counts.found / search->share);
        search->progress.say(search->progress.user, line);
    }
}

static void refine_parts(Search *search, Candidate *best) {
    refine_order(search, best);
    refine_times(search, best);
    for (uint32_t step = 0; step < best->draft.step_count; step++) {
        refine_tests(search, best, step);
        if (best->draft.steps[step].is_negated) {
            refine_negation(search, best, step);
        }
    }
    refine_joins(search, best);
    refine_repeats(search, best);
    drop_idle_parts(search, best);
}

static void climb(Search *search, Candidate *best) {
    for (int round = 0; round < MAX_ROUNDS; round++) {
        Candidate before = *best;
        say_progress(search, best);
        refine_parts(search, best);
        if (best->counts.wrong > 0) {
            add_missing_step(search, best);
        }
        /* While a draft is near chance, a lucky condition can pay by giving up most of the marks,
         * and would hide the step that is really missing. */
        if (best->counts.found < before.counts.found / 2) {
            Candidate whole = before;
            add_missing_step(search, &whole);
            *best = whole.merit > best->merit ? whole : *best;
        }
        if (best->merit < before.merit + least_progress && best->counts.wrong > 0) {
            refine_means(search, best);
        }
        if (best->merit < before.merit + least_progress) {
            return;
        }
    }
}

/* A window that is too short can stand in for a condition, and a wrong condition for a limit on a
 * gap. No single change leads out of that, so the bounds are loosened together and found again. */
static void shake(Search *search, Candidate *best, bool drops_tests) {
    Draft draft = best->draft;
    Lineup lineup = draft_lineup(&draft);
    if (!is_window_given(search)) {
        draft.window = MIN(time_plus(draft.window, draft.window / 2), search->horizon);
    }
    for (uint32_t i = 0; drops_tests && i + 1 < lineup.count; i++) {
        draft.steps[lineup.steps[i]].test_count = 0;
    }
    Candidate shaken = judged(search, &draft);
    for (uint32_t i = lineup.count; i-- > 0;) {
        refine_tests(search, &shaken, lineup.steps[i]);
    }
    refine_gaps(search, &shaken);
    refine_parts(search, &shaken);
    if (shaken.merit > best->merit + least_progress) {
        *best = shaken;
        climb(search, best);
    }
}

void refine(Search *search, Candidate *best) {
    climb(search, best);
    for (int drops_tests = 0; drops_tests < 2; drops_tests++) {
        if (best->counts.wrong > 0 && draft_needs_window(&best->draft)) {
            shake(search, best, drops_tests);
        }
    }
}
