/* Finds a rule, sets aside the marks that it explains, and finds the next. */
#include "tools/learn/search/search.h"

enum { MAX_STARTS = 3, MIN_MARKS_OF_CAUSE = 5 };

static const double least_merit = 4;             /* bits */
static const double least_share_of_cause = 0.03; /* of the marks, for any rule but the first */
static const double sharp_precision = 0.98;
static const double bits_for_mark = 16; /* the length of rule that is as bad as one miss */

static double open_count(const RuleSearch *search) {
    double count = 0;
    for (uint32_t mark = 0; mark < search->training->marks.all.count; mark++) {
        count += search->is_open[mark];
    }
    return count;
}

/* The streams at whose events the rule most likely ends, each as a draft of one step. Its merit
 * is what it would have with a condition. */
static uint32_t choose_starts(RuleSearch *search, ScoredRule starts[MAX_STARTS]) {
    uint32_t count = 0;
    for (uint32_t stream = 0; stream < search->history->stream_infos.count; stream++) {
        if (search->training->stream_indexes[stream].right.count == 0) {
            continue;
        }
        CandidateRule rule = {.window = is_window_given(search) ? search->horizon : 0};
        candidate_add_step(&rule, stream, false);
        ScoredRule start = judged(search, &rule);
        if (start.counts.found == 0 ||
            start.counts.found < least_share_of_cause * open_count(search)) {
            continue;
        }
        ScoredRule tested = start;
        refine_tests(search, &tested, 0);
        start.merit = tested.merit;
        if (count == MAX_STARTS && start.merit <= starts[count - 1].merit) {
            continue;
        }
        uint32_t position = count < MAX_STARTS ? count++ : count - 1;
        for (; position > 0 && starts[position - 1].merit < start.merit; position--) {
            starts[position] = starts[position - 1];
        }
        starts[position] = start;
    }
    return count;
}

static bool ends_in_stream(const CandidateRule *rule, uint32_t stream) {
    for (uint32_t ends = candidate_step_order(rule).ends; ends; ends &= ends - 1) {
        if (rule->steps[__builtin_ctz(ends)].stream == stream) {
            return true;
        }
    }
    return false;
}

/* Refines the outline, if there is one, and drafts of one step, until one leaves nothing to gain.
 */
static ScoredRule best_rule(RuleSearch *search, const CandidateRule *outline) {
    ScoredRule best = {.merit = -INFINITY};
    ScoredRule starts[MAX_STARTS];
    uint32_t count = choose_starts(search, starts);
    if (outline && (best = judged(search, outline)).counts.right > 0) {
        refine(search, &best);
    }
    for (uint32_t i = 0; i < count; i++) {
        bool is_perfect = best.counts.wrong == 0 && best.counts.found == open_count(search);
        bool is_promising = i == 0 || (starts[i].merit > starts->merit / 2 &&
                                       !ends_in_stream(&best.rule, starts[i].rule.steps->stream));
        if (!is_perfect && is_promising) {
            ScoredRule scored = judged(search, &starts[i].rule);
            refine(search, &scored);
            best = scored.merit > best.merit ? scored : best;
        }
    }
    return best;
}

/* Where causes share a step, that step alone explains more marks than any one cause does. To get
 * past it, its own precision is taken for chance, so that only a better one has merit. */
static bool sharpen(RuleSearch *search, ScoredRule *best) {
    bool is_sharper = false;
    for (int i = 0; i < MAX_CANDIDATE_STEPS && precision_of(best->counts) < sharp_precision; i++) {
        search->chance = MAX(precision_of(best->counts), search->base_rate);
        ScoredRule scored = judged(search, &best->rule);
        double before = scored.merit;
        refine(search, &scored);
        if (scored.merit < before + least_merit || precision_of(scored.counts) <= search->chance) {
            break;
        }
        *best = scored;
        is_sharper = true;
    }
    search->chance = search->base_rate;
    *best = judged(search, &best->rule);
    return is_sharper;
}

/* F1 on the marks that are learned from, less a little for length. It leaves open the marks that no
 * rule explains. */
static double worth_of(RuleSearch *search, const RuleSet *rule_set) {
    open_marks(search);
    double marks = open_count(search);
    Counts sum = {0};
    double bits = 0;
    for (const CandidateRule *rule = rule_set->rules; rule < rule_set->rules + rule_set->count;
         rule++) {
        Counts counts = close_marks_of(search, rule);
        sum =
            (Counts){sum.right + counts.right, sum.wrong + counts.wrong, sum.found + counts.found};
        bits += candidate_bits(rule, search->history, search->bound_bits);
    }
    double precision = precision_of(sum);
    double recall = sum.found / marks;
    return sum.found > 0 ? 2 * precision * recall / (precision + recall) *
                               (1 - bits / (bits + bits_for_mark * marks))
                         : 0;
}

static RuleSet all_but(const RuleSet *rule_set, uint32_t rule_index) {
    RuleSet others = *rule_set;
    others.rules[rule_index] = others.rules[--others.count];
    return others;
}

/* Fits each rule again, to the marks that the others leave. */
static double refit(RuleSearch *search, RuleSet *rule_set) {
    double worth = worth_of(search, rule_set);
    for (uint32_t i = rule_set->count; rule_set->count > 1 && i-- > 0;) {
        RuleSet others = all_but(rule_set, i);
        double without = worth_of(search, &others);
        ScoredRule scored = judged(search, &rule_set->rules[i]);
        if (without >= worth) {
            *rule_set = others;
            worth = without;
            continue;
        }
        refine(search, &scored);
        RuleSet changed = *rule_set;
        changed.rules[i] = scored.rule;
        double changed_worth = worth_of(search, &changed);
        if (changed_worth >= worth) {
            *rule_set = changed;
            worth = changed_worth;
        }
    }
    return worth;
}

/* Returns whether sharpening changed any rule. */
static bool cover_marks(RuleSearch *search, ScoredRule next, bool sharpens, RuleSet *rule_set) {
    *rule_set = (RuleSet){0};
    double worth = worth_of(search, rule_set);
    double least_found = MAX(least_share_of_cause * open_count(search), MIN_MARKS_OF_CAUSE);
    bool is_sharpened = false;
    while (next.counts.right > 0) {
        is_sharpened |= sharpens && sharpen(search, &next);
        if (next.merit < least_merit || (rule_set->count > 0 && next.counts.found < least_found)) {
            break;
        }
        rule_set->rules[rule_set->count++] = next.rule;
        double before = worth;
        worth = worth_of(search, rule_set);
        rule_set->count -= worth <= before;
        if (worth <= before || rule_set->count == MAX_LEARNED_RULES ||
            open_count(search) < least_found) {
            break;
        }
        search->rule_number = rule_set->count + 1;
        next = best_rule(search, NULL);
    }
    return is_sharpened;
}

static void finish_candidates(RuleSearch *search, RuleSet *rule_set) {
    for (uint32_t i = 0; i < rule_set->count; i++) {
        RuleSet others = all_but(rule_set, i);
        worth_of(search, &others);
        ScoredRule scored = judged(search, &rule_set->rules[i]);
        finish_candidate(search, &scored);
        rule_set->rules[i] = scored.rule;
    }
}

double learn_rule_set(RuleSearch *search, Ranking *ranking, RuleSet *rule_set) {
    search->rule_number = 1;
    ranking_choose_traces(search, ranking);
    ranking_windows(search, ranking);
    CandidateRule outline;
    ScoredRule first =
        best_rule(search, make_initial_rule(search, ranking, &outline) ? &outline : NULL);
    bool is_sharpened = cover_marks(search, first, true, rule_set);
    double worth = refit(search, rule_set);
    if (is_sharpened && worth < sharp_precision) {
        RuleSet blunt;
        cover_marks(search, first, false, &blunt);
        double blunt_worth = refit(search, &blunt);
        if (blunt_worth > worth) {
            *rule_set = blunt;
            worth = blunt_worth;
        }
    }
    finish_candidates(search, rule_set);
    return worth;
}
