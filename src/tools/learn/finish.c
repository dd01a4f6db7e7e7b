/* Last touches, which change little in what a rule finds and much in how it reads. */
#include "tools/learn/search.h"
#include "value/number.h"

#include <stdlib.h>

enum { MAX_ROUNDED_DIGITS = 4, LARGEST_PLAIN_WHOLE = 100 };

/* In bits. */
static const double least_surprise = 20;
static const double price_of_rounding = 2;

static double share_with_cell(const Attribute *column, Cell cell) {
    double count = 0;
    EACH (other, column->cells) {
        count += *other == cell;
    }
    return count / column->cells.count;
}

static bool name_step_by(Search *search, Candidate *best, uint32_t step, uint32_t column) {
    Counts counts = sight_step(search, &best->draft, step);
    EACH (sighting, search->sightings) {
        sighting->cell = timeline_cell(search->timeline, column, sighting->place);
    }
    Sweep sweep = sweep_make(search, false);
    for (uint32_t group = sweep.number_count; group < sweep.group_count; group++) {
        Cell symbol = sweep_cell(&sweep, group);
        sweep_switch(&sweep, (Span){group, group + 1}, 1);
        bool is_at_every_hit = search->tally.found == counts.found;
        sweep_switch(&sweep, (Span){group, group + 1}, -1);
        if (!is_at_every_hit || !is_literal(search, symbol) ||
            -counts.found * log2(share_with_cell(&search->history->columns.items[column], symbol)) <
                least_surprise) {
            continue;
        }
        Draft draft = best->draft;
        draft.steps[step].tests[draft.steps[step].test_count++] =
            (Test){column, .symbol_count = 1, .symbols = {symbol}};
        Candidate named = judged(search, &draft);
        if (named.counts.found == counts.found) {
            *best = named;
            return true;
        }
    }
    return false;
}

/* A step with no condition may have the same text at every hit, though no near miss calls for it.
 * Saying so loses nothing, tells the reader what the step is, and is safer on another history. */
static void name_bare_steps(Search *search, Candidate *best) {
    for (uint32_t step = 0; may_use(search, FEATURE_PREDICATES) && step < best->draft.step_count;
         step++) {
        const DraftStep *bare = &best->draft.steps[step];
        EACH (column, search->history->tracks.items[bare->stream].usable) {
            if (bare->test_count == 0 && !bare->is_negated &&
                name_step_by(search, best, step, *column)) {
                refine_order(search, best);
            }
        }
    }
}

/* Tries the number as the bound, and as the last that is left out. */
static bool try_bound(Search *search, Candidate *best, Draft *draft, double *bound, double number,
                      double inward) {
    for (int is_strict = 0; is_strict < 2; is_strict++) {
        *bound = is_strict ? nextafter(number, inward) : number;
        Candidate rounded = judged(search, draft);
        if (rounded.merit >= best->merit - price_of_rounding) {
            *best = rounded;
            return true;
        }
    }
    return false;
}

static void round_off(Search *search, Candidate *best, uint32_t step, uint32_t test, uint32_t range,
                      bool is_low) {
    Draft draft = best->draft;
    Range *ends = &draft.steps[step].tests[test].ranges[range];
    double *bound = is_low ? &ends->low : &ends->high;
    double exact = *bound;
    if (isinf(exact) || ends->low == ends->high ||
        (exact == trunc(exact) && fabs(exact) <= LARGEST_PLAIN_WHOLE)) {
        return;
    }
    int leading = (int)floor(log10(fabs(exact)));
    for (int power = leading;
         power > leading - MAX_ROUNDED_DIGITS && abs(power) <= MAX_EXACT_DIGITS; power--) {
        double scale = powers_of_ten[abs(power)];
        double number = power < 0 ? round(exact * scale) / scale : round(exact / scale) * scale;
        if (number == exact ||
            try_bound(search, best, &draft, bound, number, is_low ? INFINITY : -INFINITY)) {
            return;
        }
    }
}

void finish_draft(Search *search, Candidate *best) {
    name_bare_steps(search, best);
    for (uint32_t step = 0; step < best->draft.step_count; step++) {
        const DraftStep *finished = &best->draft.steps[step];
        for (uint32_t test = 0; test < finished->test_count; test++) {
            for (uint32_t range = 0; range < finished->tests[test].range_count; range++) {
                round_off(search, best, step, test, range, true);
                round_off(search, best, step, test, range, false);
            }
        }
    }
    if (!draft_needs_window(&best->draft) && !is_window_given(search)) {
        best->draft.window = 0;
    }
}
