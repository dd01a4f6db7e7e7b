/* Sequential covering: finds a rule, sets aside the marks that it explains, and finds the next. */
#include "tools/learn/search/search.h"

enum { MAX_STARTS = 3, MIN_MARKS_OF_RULE = 5 };

static const double least_merit = 4;          /* bits */
static const double min_share_of_rule = 0.03; /* of the marks, for any rule but the first */
static const double enough_precision = 0.98;
static const double bits_for_mark = 16; /* the length of rule that is as bad as one miss */

static double uncovered_count(const RuleSearch *search) {
    double count = 0;
    for (uint32_t mark = 0; mark < search->training->marks.all.count; mark++) {
        count += search->is_uncovered[mark];
    }
    return count;
}

/* The streams at whose events the rule most likely ends, each as a candidate of one step. Its merit
 * is what it would have with a condition. */
static uint32_t choose_starts(RuleSearch *search, ScoredRule starts[MAX_STARTS]) {
    uint32_t count = 0;
    for (uint32_t stream = 0; stream < search->history->stream_infos.count; stream++) {
        if (search->training->stream_indexes[stream].right.count == 0) {
            continue;
        }
        CandidateRule rule = {.window = is_window_given(search) ? search->horizon : 0};
        candidate_add_step(&rule, stream, false);
        ScoredRule start = score_rule(search, &rule);
        if (start.counts.found == 0 ||
            start.counts.found < min_share_of_rule * uncovered_count(search)) {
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

/* Refines the initial rule, if there is one, and then candidates of one step, until one of them is
 * perfect. */
static ScoredRule best_rule(RuleSearch *search, const CandidateRule *initial) {
    ScoredRule best = {.merit = -INFINITY};
    ScoredRule starts[MAX_STARTS];
    uint32_t count = choose_starts(search, starts);
    if (initial && (best = score_rule(search, initial)).counts.right > 0) {
        refine(search, &best);
    }
    for (uint32_t i = 0; i < count; i++) {
        bool is_perfect = best.counts.wrong == 0 && best.counts.found == uncovered_count(search);
        bool is_promising = i == 0 || (starts[i].merit > starts->merit / 2 &&
                                       !ends_in_stream(&best.rule, starts[i].rule.steps->stream));
        if (!is_perfect && is_promising) {
            ScoredRule scored = score_rule(search, &starts[i].rule);
            refine(search, &scored);
            best = scored.merit > best.merit ? scored : best;
        }
    }
    return best;
}

/* Where causes share a step, that step alone explains more marks than any one cause does. To get
 * past it, its own precision is taken for chance, so that only a better one has merit. */
static bool specialize(RuleSearch *search, ScoredRule *best) {
    bool is_changed = false;
    for (int i = 0; i < MAX_CANDIDATE_STEPS && precision_of(best->counts) < enough_precision; i++) {
        search->chance = MAX(precision_of(best->counts), search->base_rate);
        ScoredRule scored = score_rule(search, &best->rule);
        double before = scored.merit;
        refine(search, &scored);
        if (scored.merit < before + least_merit || precision_of(scored.counts) <= search->chance) {
            break;
        }
        *best = scored;
        is_changed = true;
    }
    search->chance = search->base_rate;
    *best = score_rule(search, &best->rule);
    return is_changed;
}

/* F1 on the training set, less a little for length. Afterwards the uncovered marks are those that
 * none of these rules explains. */
static double quality_of(RuleSearch *search, const RuleSet *rule_set) {
    uncover_marks(search);
    double marks = uncovered_count(search);
    TrialCounts sum = {0};
    double bits = 0;
    for (const CandidateRule *rule = rule_set->rules; rule < rule_set->rules + rule_set->count;
         rule++) {
        TrialCounts counts = cover_marks_of(search, rule);
        sum = (TrialCounts){sum.right + counts.right, sum.wrong + counts.wrong,
                            sum.found + counts.found};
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
    double quality = quality_of(search, rule_set);
    for (uint32_t i = rule_set->count; rule_set->count > 1 && i-- > 0;) {
        RuleSet others = all_but(rule_set, i);
        double without = quality_of(search, &others);
        ScoredRule scored = score_rule(search, &rule_set->rules[i]);
        if (without >= quality) {
            *rule_set = others;
            quality = without;
            continue;
        }
        refine(search, &scored);
        RuleSet changed = *rule_set;
        changed.rules[i] = scored.rule;
        double changed_quality = quality_of(search, &changed);
        if (changed_quality >= quality) {
            *rule_set = changed;
            quality = changed_quality;
        }
    }
    return quality;
}

/* Returns whether specializing changed any rule. */
static bool cover_marks(RuleSearch *search, ScoredRule next, bool specializes, RuleSet *rule_set) {
    *rule_set = (RuleSet){0};
    double quality = quality_of(search, rule_set);
    double least_found = MAX(min_share_of_rule * uncovered_count(search), MIN_MARKS_OF_RULE);
    bool is_specialized = false;
    while (next.counts.right > 0) {
        is_specialized |= specializes && specialize(search, &next);
        if (next.merit < least_merit || (rule_set->count > 0 && next.counts.found < least_found)) {
            break;
        }
        rule_set->rules[rule_set->count++] = next.rule;
        double before = quality;
        quality = quality_of(search, rule_set);
        rule_set->count -= quality <= before;
        if (quality <= before || rule_set->count == MAX_LEARNED_RULES ||
            uncovered_count(search) < least_found) {
            break;
        }
        search->rule_number = rule_set->count + 1;
        next = best_rule(search, NULL);
    }
    return is_specialized;
}

static void finish_rules(RuleSearch *search, RuleSet *rule_set) {
    for (uint32_t i = 0; i < rule_set->count; i++) {
        RuleSet others = all_but(rule_set, i);
        quality_of(search, &others);
        ScoredRule scored = score_rule(search, &rule_set->rules[i]);
        finish_rule(search, &scored);
        rule_set->rules[i] = scored.rule;
    }
}

double learn_rule_set(RuleSearch *search, Ranking *ranking, RuleSet *rule_set) {
    search->rule_number = 1;
    ranking_choose_traces(search, ranking);
    rank_windows(search, ranking);
    CandidateRule initial;
    ScoredRule first =
        best_rule(search, make_initial_rule(search, ranking, &initial) ? &initial : NULL);
    bool is_specialized = cover_marks(search, first, true, rule_set);
    double quality = refit(search, rule_set);
    if (is_specialized && quality < enough_precision) {
        RuleSet general;
        cover_marks(search, first, false, &general);
        double general_quality = refit(search, &general);
        if (general_quality > quality) {
            *rule_set = general;
            quality = general_quality;
        }
    }
    finish_rules(search, rule_set);
    return quality;
}
