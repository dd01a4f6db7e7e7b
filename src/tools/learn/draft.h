/* A rule while it is being learned: plain data, which is copied in order to try a change. */
#ifndef TOOLS_LEARN_DRAFT_H
#define TOOLS_LEARN_DRAFT_H

#include "tools/learn/history.h"

enum {
    MAX_DRAFT_STEPS = 8,
    MAX_STEP_TESTS = 4,
    MAX_RANGES = 4,
    MAX_SYMBOLS = 8,
    MAX_JOINS = 8,
    MAX_REPEATS = 100,
    MAX_CAUSES = 6,
    NO_DRAFT_STEP = 255,
};

/* Both ends belong to it, and either may be infinite. */
typedef struct Range {
    double low, high;
} Range;

/* A condition on one field: a union of ranges, or else a set of symbols. */
typedef struct Test {
    uint32_t column;
    uint8_t range_count, symbol_count;
    bool excludes; /* the symbols */
    union {
        Range ranges[MAX_RANGES];
        Cell symbols[MAX_SYMBOLS];
    };
} Test;

typedef struct DraftStep {
    uint32_t stream;
    uint32_t repeats;
    uint32_t earlier; /* a bit for each step that must come before it, however indirectly */
    uint32_t test_count;
    Test tests[MAX_STEP_TESTS];
    Time least_gap, most_gap; /* to the next step of a sequence */

    bool is_negated;
    uint8_t after, until; /* the steps between which it is forbidden; none leaves that side open */
    Time reach;           /* how far back from the end it is forbidden, if not for the window */
} DraftStep;

typedef struct Join {
    uint8_t steps[2];
    uint32_t columns[2];
} Join;

typedef struct Draft {
    DraftStep steps[MAX_DRAFT_STEPS];
    Join joins[MAX_JOINS];
    uint32_t step_count, join_count;
    Time window;
} Draft;

/* One rule for each cause of the situation. */
typedef struct Causes {
    Draft drafts[MAX_CAUSES];
    uint32_t count;
} Causes;

/* The steps that are not negated, earlier ones first. */
typedef struct Lineup {
    uint8_t steps[MAX_DRAFT_STEPS];
    uint32_t count;
    uint32_t all, ends; /* a bit for each; and for each that none has to follow */
    bool is_sequence;   /* every two are ordered */
} Lineup;

Lineup draft_lineup(const Draft *draft);

/* Adds a step with no condition and no order, and returns its number. There must be room. */
uint32_t draft_add_step(Draft *draft, uint32_t stream, bool is_negated);
void draft_remove_step(Draft *draft, uint32_t step);
void draft_remove_test(Draft *draft, uint32_t step, uint32_t test);
void draft_remove_join(Draft *draft, uint32_t join);

/* Puts `first` before `second`. False if it must come after. */
bool draft_order(Draft *draft, uint32_t first, uint32_t second);
void draft_clear_order(Draft *draft);

/* Whether `first` must come before `second`, and no step between them implies it. */
bool draft_directly_precedes(const Draft *draft, uint32_t first, uint32_t second);

/* Drops the limits that a change has left without meaning. False if no rule can say the rest. */
bool draft_tidy(Draft *draft);

/* Whether the rule looks at more than one event. */
bool draft_needs_window(const Draft *draft);

/* The length of a description, which a rule must earn back by explaining marks. Each number
 * and each duration in it takes `bound_bits`. */
double test_bits(const Test *test, double bound_bits);
double draft_bits(const Draft *draft, const History *history, double bound_bits);

static inline Time negation_reach(const Draft *draft, uint32_t step) {
    return draft->steps[step].reach == TIME_NEVER ? draft->window : draft->steps[step].reach;
}

static inline bool test_passes(const Test *test, Cell cell) {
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

static inline bool step_accepts(const DraftStep *step, const History *history, uint32_t row) {
    for (const Test *test = step->tests; test < step->tests + step->test_count; test++) {
        if (!test_passes(test, history_cell(history, test->column, row))) {
            return false;
        }
    }
    return true;
}

#endif
