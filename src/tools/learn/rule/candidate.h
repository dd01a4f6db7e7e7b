/* A rule while it is being learned. It is plain data of a fixed size, so the search copies it in
 * order to try a change. After any changes, call candidate_tidy before the rule is matched or
 * written. The cost of each call depends only on the number of steps. */
#ifndef TOOLS_LEARN_RULE_CANDIDATE_H
#define TOOLS_LEARN_RULE_CANDIDATE_H

#include "tools/learn/data/history.h"

enum {
    MAX_CANDIDATE_STEPS = 8,
    MAX_STEP_TESTS = 4,
    MAX_RANGES = 4,
    MAX_SYMBOLS = 8,
    MAX_JOINS = 8,
    MAX_REPEATS = 100,
    MAX_LEARNED_RULES = 6,
    NO_CANDIDATE_STEP = 255,
};

/* Both ends belong to it, and either may be infinite. */
typedef struct NumberRange {
    double low, high;
} NumberRange;

/* A condition on one field: a union of ranges, or else a set of symbols. */
typedef struct FieldTest {
    uint32_t column;
    uint8_t range_count, symbol_count;
    bool excludes; /* the symbols */
    union {
        NumberRange ranges[MAX_RANGES];
        HistoryCell symbols[MAX_SYMBOLS];
    };
} FieldTest;

typedef struct CandidateStep {
    uint32_t stream;
    uint32_t repeats;
    uint32_t earlier; /* a bit for each step that must come before it, however indirectly */
    uint32_t test_count;
    FieldTest tests[MAX_STEP_TESTS];
    Time min_gap, max_gap; /* to the next step of a sequence */

    bool is_negated;
    uint8_t after, until; /* the steps between which it is forbidden; none leaves that side open */
    Time reach;           /* how far back from the end it is forbidden, if not for the window */
} CandidateStep;

/* An equality between a field of one step and a field of another. */
typedef struct StepJoin {
    uint8_t steps[2];
    uint32_t columns[2];
} StepJoin;

typedef struct CandidateRule {
    CandidateStep steps[MAX_CANDIDATE_STEPS];
    StepJoin joins[MAX_JOINS];
    uint32_t step_count, join_count;
    Time window;
} CandidateRule;

/* Alternative rules, one for each cause of the situation. */
typedef struct RuleSet {
    CandidateRule rules[MAX_LEARNED_RULES];
    uint32_t count;
} RuleSet;

/* The steps that are not negated, earlier ones first. */
typedef struct StepOrder {
    uint8_t steps[MAX_CANDIDATE_STEPS];
    uint32_t count;
    uint32_t all, ends; /* bit sets: all of them, and those that a match may end with */
    bool is_sequence;   /* every two are ordered */
} StepOrder;

StepOrder candidate_step_order(const CandidateRule *rule);

/* Adds a step with no condition and no order, and returns its number. There must be room. */
uint32_t candidate_add_step(CandidateRule *rule, uint32_t stream, bool is_negated);
void candidate_remove_step(CandidateRule *rule, uint32_t step);
void candidate_remove_test(CandidateRule *rule, uint32_t step, uint32_t test);
void candidate_remove_join(CandidateRule *rule, uint32_t join);

/* Puts `first` before `second`. False if it must come after. */
bool candidate_order(CandidateRule *rule, uint32_t first, uint32_t second);
void candidate_clear_order(CandidateRule *rule);

/* Whether `first` must come before `second`, and no step between them implies it. */
bool candidate_directly_precedes(const CandidateRule *rule, uint32_t first, uint32_t second);

/* Drops the limits that a change has left without meaning. False if no rule can say the rest. */
bool candidate_tidy(CandidateRule *rule);

/* Whether the rule looks at more than one event. */
bool candidate_needs_window(const CandidateRule *rule);

/* The length of a description, which a rule must earn back by explaining marks. Each number
 * and each duration in it takes `bound_bits`. */
double test_bits(const FieldTest *test, double bound_bits);
double candidate_bits(const CandidateRule *rule, const History *history, double bound_bits);

static inline Time negation_reach(const CandidateRule *rule, uint32_t step) {
    return rule->steps[step].reach == TIME_NEVER ? rule->window : rule->steps[step].reach;
}

static inline bool test_passes(const FieldTest *test, HistoryCell cell) {
    double number = cell_number(cell);
    for (uint32_t i = 0; i < test->range_count; i++) {
        if (number >= test->ranges[i].low && number <= test->ranges[i].high) {
            return true;
        }
    }
    for (uint32_t i = 0; i < test->symbol_count; i++) {
        if (cell == test->symbols[i]) {
            return !test->excludes;
        }
    }
    return test->excludes && cell != NULL_CELL;
}

static inline bool step_accepts(const CandidateStep *step, const History *history, uint32_t row) {
    for (const FieldTest *test = step->tests; test < step->tests + step->test_count; test++) {
        if (!test_passes(test, history_cell(history, test->column, row))) {
            return false;
        }
    }
    return true;
}

#endif
