/* Finds a rule, sets aside the marks that it explains, and finds the next. */
#include "tools/learn/search.h"

enum { MAX_STARTS = 3, MIN_MARKS_OF_CAUSE = 5 };

static const double least_merit = 4;             /* bits */
static const double least_share_of_cause = 0.03; /* of the marks, for any rule but the first */
static const double sharp_precision = 0.98;
static const double bits_for_mark = 16; /* the length of rule that is as bad as one miss */

static double open_count(const Search *search) {
    double count = 0;
    for (uint32_t mark = 0; mark < search->timeline->marks.all.count; mark++) {
        count += search->is_open[mark];
    }
    return count;
}

/* The streams at whose events the rule most likely ends, each as a draft of one step. Its merit
 * is what it would have with a condition. */
static uint32_t choose_starts(Search *search, Candidate starts[MAX_STARTS]) {
    uint32_t count = 0;
    for (uint32_t stream = 0; stream < search->history->tracks.count; stream++) {
        if (search->timeline->lanes[stream].right.count == 0) {
            continue;
        }
        Draft draft = {.window = is_window_given(search) ? search->horizon : 0};
        draft_add_step(&draft, stream, false);
        Candidate start = judged(search, &draft);
        if (start.counts.found == 0 ||
            start.counts.found < least_share_of_cause * open_count(search)) {
            continue;
        }
        Candidate tested = start;
        refine_tests(search, &tested, 0);
        start.merit = tested.merit;
        if (count == MAX_STARTS && start.merit <= starts[count - 1].merit) {
            continue;
        }
        uint32_t place = count < MAX_STARTS ? count++ : count - 1;
        for (; place > 0 && starts[place - 1].merit < start.merit; place--) {
            starts[place] = starts[place - 1];
        }
        starts[place] = start;
    }
    return count;
}

static bool ends_in_stream(const Draft *draft, uint32_t stream) {
    for (uint32_t ends = draft_lineup(draft).ends; ends; ends &= ends - 1) {
        if (draft->steps[__builtin_ctz(ends)].stream == stream) {
            return true;
        }
    }
    return false;
}

/* Refines the outline, if there is one, and drafts of one step, until one leaves nothing to gain.
 */
static Candidate best_rule(Search *search, const Draft *outline) {
    Candidate best = {.merit = -INFINITY};
    Candidate starts[MAX_STARTS];
    uint32_t count = choose_starts(search, starts);
    if (outline && (best = judged(search, outline)).counts.right > 0) {
        refine(search, &best);
    }
    for (uint32_t i = 0; i < count; i++) {
        bool is_perfect = best.counts.wrong == 0 && best.counts.found == open_count(search);
        bool is_promising = i == 0 || (starts[i].merit > starts->merit / 2 &&
                                       !ends_in_stream(&best.draft, starts[i].draft.steps->stream));
        if (!is_perfect && is_promising) {
            Candidate candidate = judged(search, &starts[i].draft);
            refine(search, &candidate);
            best = candidate.merit > best.merit ? candidate : best;
        }
    }
    return best;
}

/* Where causes share a step, that step alone explains more marks than any one cause does. To get
 * past it, its own precision is taken for chance, so that only a better one has merit. */
static bool sharpen(Search *search, Candidate *best) {
    bool is_sharper = false;
    for (int i = 0; i < MAX_DRAFT_STEPS && precision_of(best->counts) < sharp_precision; i++) {
        search->chance = MAX(precision_of(best->counts), search->base_rate);
        Candidate candidate = judged(search, &best->draft);
        double before = candidate.merit;
        refine(search, &candidate);
        if (candidate.merit < before + least_merit ||
            precision_of(candidate.counts) <= search->chance) {
            break;
        }
        *best = candidate;
        is_sharper = true;
    }
    search->chance = search->base_rate;
    *best = judged(search, &best->draft);
    return is_sharper;
}

/* F1 on the marks that are learned from, less a little for length. It leaves open the marks that no
 * rule explains. */
static double worth_of(Search *search, const Causes *causes) {
    open_marks(search);
    double marks = open_count(search);
    Counts sum = {0};
    double bits = 0;
    for (const Draft *draft = causes->drafts; draft < causes->drafts + causes->count; draft++) {
        Counts counts = close_marks_of(search, draft);
        sum =
            (Counts){sum.right + counts.right, sum.wrong + counts.wrong, sum.found + counts.found};
        bits += draft_bits(draft, search->history, search->bound_bits);
    }
    double precision = precision_of(sum);
    double recall = sum.found / marks;
    return sum.found > 0 ? 2 * precision * recall / (precision + recall) *
                               (1 - bits / (bits + bits_for_mark * marks))
                         : 0;
}

static Causes all_but(const Causes *causes, uint32_t rule) {
    Causes others = *causes;
    others.drafts[rule] = others.drafts[--others.count];
    return others;
}

/* Fits each rule again, to the marks that the others leave. */
static double refit(Search *search, Causes *causes) {
    double worth = worth_of(search, causes);
    for (uint32_t i = causes->count; causes->count > 1 && i-- > 0;) {
        Causes others = all_but(causes, i);
        double without = worth_of(search, &others);
        Candidate candidate = judged(search, &causes->drafts[i]);
        if (without >= worth) {
            *causes = others;
            worth = without;
            continue;
        }
        refine(search, &candidate);
        Causes changed = *causes;
        changed.drafts[i] = candidate.draft;
        double changed_worth = worth_of(search, &changed);
        if (changed_worth >= worth) {
            *causes = changed;
            worth = changed_worth;
        }
    }
    return worth;
}

/* Returns whether sharpening changed any rule. */
static bool cover_marks(Search *search, Candidate next, bool sharpens, Causes *causes) {
    *causes = (Causes){0};
    double worth = worth_of(search, causes);
    double least_found = MAX(least_share_of_cause * open_count(search), MIN_MARKS_OF_CAUSE);
    bool is_sharpened = false;
    while (next.counts.right > 0) {
        is_sharpened |= sharpens && sharpen(search, &next);
        if (next.merit < least_merit || (causes->count > 0 && next.counts.found < least_found)) {
            break;
        }
        causes->drafts[causes->count++] = next.draft;
        double before = worth;
        worth = worth_of(search, causes);
        causes->count -= worth <= before;
        if (worth <= before || causes->count == MAX_CAUSES || open_count(search) < least_found) {
            break;
        }
        search->rule_number = causes->count + 1;
        next = best_rule(search, NULL);
    }
    return is_sharpened;
}

static void finish_drafts(Search *search, Causes *causes) {
    for (uint32_t i = 0; i < causes->count; i++) {
        Causes others = all_but(causes, i);
        worth_of(search, &others);
        Candidate candidate = judged(search, &causes->drafts[i]);
        finish_draft(search, &candidate);
        causes->drafts[i] = candidate.draft;
    }
}

double learn_causes(Search *search, Survey *survey, Causes *causes) {
    search->rule_number = 1;
    survey_choose_traces(search, survey);
    survey_windows(search, survey);
    Draft outline;
    Candidate first = best_rule(search, outline_rule(search, survey, &outline) ? &outline : NULL);
    bool is_sharpened = cover_marks(search, first, true, causes);
    double worth = refit(search, causes);
    if (is_sharpened && worth < sharp_precision) {
        Causes blunt;
        cover_marks(search, first, false, &blunt);
        double blunt_worth = refit(search, &blunt);
        if (blunt_worth > worth) {
            *causes = blunt;
            worth = blunt_worth;
        }
    }
    finish_drafts(search, causes);
    return worth;
}
