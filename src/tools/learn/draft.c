#include "tools/learn/draft.h"

/* What each part of a rule costs, in bits: about what it takes to pick it from its like. */
enum {
    STEP_BITS = 4,
    TEST_BITS = 2,

    FURTHER_RANGE_BITS = 8,
    SYMBOL_BITS = 6,
    MEAN_BITS = 10,
    ORDER_BITS = 2,

    JOIN_BITS = 8,
    REPEATS_BITS = 5,
    NEGATION_BITS = 2,
    ZONE_BITS = 1,
};

Lineup draft_lineup(const Draft *draft) {
    Lineup lineup = {.is_sequence = true};
    uint32_t followed = 0;
    for (int rank = 0; rank < (int)draft->step_count; rank++) {
        for (uint32_t i = 0; i < draft->step_count; i++) {
            const DraftStep *step = &draft->steps[i];
            if (!step->is_negated && __builtin_popcount(step->earlier) == rank) {
                lineup.is_sequence &= rank == (int)lineup.count;
                lineup.steps[lineup.count++] = (uint8_t)i;
                lineup.all |= 1U << i;
                followed |= step->earlier;
            }
        }
    }
    lineup.ends = lineup.all & ~followed;
    return lineup;
}

uint32_t draft_add_step(Draft *draft, uint32_t stream, bool is_negated) {
    draft->steps[draft->step_count] = (DraftStep){.stream = stream,
                                                  .repeats = 1,
                                                  .most_gap = TIME_NEVER,
                                                  .is_negated = is_negated,
                                                  .after = NO_DRAFT_STEP,
                                                  .until = NO_DRAFT_STEP,
                                                  .reach = TIME_NEVER};
    return draft->step_count++;
}

static uint8_t renumbered(uint8_t step, uint32_t removed) {
    return step == removed || step == NO_DRAFT_STEP ? NO_DRAFT_STEP : step - (step > removed);
}

void draft_remove_step(Draft *draft, uint32_t step) {
    for (uint32_t i = 0; i < draft->step_count; i++) {
        if (draft_directly_precedes(draft, i, step)) {
            draft->steps[i].least_gap = 0;
            draft->steps[i].most_gap = TIME_NEVER;
        }
    }
    for (uint32_t i = draft->join_count; i-- > 0;) {
        Join *join = &draft->joins[i];
        join->steps[0] = renumbered(join->steps[0], step);
        join->steps[1] = renumbered(join->steps[1], step);
        if (join->steps[0] == NO_DRAFT_STEP || join->steps[1] == NO_DRAFT_STEP) {
            draft_remove_join(draft, i);
        }
    }
    memmove(&draft->steps[step], &draft->steps[step + 1],
            (--draft->step_count - step) * sizeof(DraftStep));
    uint32_t below = (1U << step) - 1;
    for (DraftStep *other = draft->steps; other < draft->steps + draft->step_count; other++) {
        other->earlier = (other->earlier & below) | (other->earlier >> 1 & ~below);
        other->after = renumbered(other->after, step);
        other->until = renumbered(other->until, step);
    }
}

void draft_remove_test(Draft *draft, uint32_t step, uint32_t test) {
    DraftStep *owner = &draft->steps[step];
    memmove(&owner->tests[test], &owner->tests[test + 1],
            (--owner->test_count - test) * sizeof(Test));
}

void draft_remove_join(Draft *draft, uint32_t join) {
    memmove(&draft->joins[join], &draft->joins[join + 1],
            (--draft->join_count - join) * sizeof(Join));
}

bool draft_order(Draft *draft, uint32_t first, uint32_t second) {
    if (first == second || draft->steps[first].earlier >> second & 1) {
        return false;
    }
    for (uint32_t i = 0; i < draft->step_count; i++) {
        if (i == second || draft->steps[i].earlier >> second & 1) {
            draft->steps[i].earlier |= draft->steps[first].earlier | 1U << first;
        }
    }
    return true;
}

void draft_clear_order(Draft *draft) {
    for (uint32_t i = 0; i < draft->step_count; i++) {
        draft->steps[i].earlier = 0;
    }
}

bool draft_directly_precedes(const Draft *draft, uint32_t first, uint32_t second) {
    uint32_t direct = draft->steps[second].earlier;
    for (uint32_t i = 0; i < draft->step_count; i++) {
        if (draft->steps[second].earlier >> i & 1) {
            direct &= ~draft->steps[i].earlier;
        }
    }
    return direct >> first & 1;
}

static void tidy_negation(const Draft *draft, const Lineup *lineup, DraftStep *step) {
    uint32_t last = lineup->steps[lineup->count - 1];
    uint32_t until = step->until == NO_DRAFT_STEP ? last : step->until;
    step->until = step->until == last || !lineup->is_sequence ? NO_DRAFT_STEP : step->until;
    if (step->after != NO_DRAFT_STEP &&
        (!lineup->is_sequence || !(draft->steps[until].earlier >> step->after & 1))) {
        step->after = NO_DRAFT_STEP;
    }
    if (!lineup->is_sequence || step->after != NO_DRAFT_STEP || step->reach == draft->window) {
        step->reach = TIME_NEVER;
    }
}

bool draft_tidy(Draft *draft) {
    Lineup lineup = draft_lineup(draft);
    for (uint32_t i = 0; i < lineup.count; i++) {
        DraftStep *step = &draft->steps[lineup.steps[i]];
        if (step->repeats > 1 && !lineup.is_sequence) {
            return false;
        }
        if (!lineup.is_sequence || i + 1 == lineup.count ||
            draft->steps[lineup.steps[i + 1]].repeats > 1) {
            step->least_gap = 0;
            step->most_gap = TIME_NEVER;
        }
        step->most_gap = step->most_gap < draft->window ? step->most_gap : TIME_NEVER;
    }
    for (uint32_t i = 0; i < draft->step_count && lineup.count > 0; i++) {
        if (draft->steps[i].is_negated) {
            tidy_negation(draft, &lineup, &draft->steps[i]);
        }
    }
    return lineup.count > 0;
}

bool draft_needs_window(const Draft *draft) {
    return draft->step_count > 1 || draft->steps->repeats > 1;
}

double test_bits(const Test *test, double bound_bits) {
    double bits = TEST_BITS + SYMBOL_BITS * test->symbol_count + test->excludes;
    for (const Range *range = test->ranges; range < test->ranges + test->range_count; range++) {
        int bounds = !isinf(range->low) + (!isinf(range->high) && range->high != range->low);
        bits += bound_bits * bounds + (range > test->ranges ? FURTHER_RANGE_BITS : 0);
    }
    return bits;
}

double draft_bits(const Draft *draft, const History *history, double bound_bits) {
    double bits = JOIN_BITS * draft->join_count + bound_bits * draft_needs_window(draft);
    for (uint32_t i = 0; i < draft->step_count; i++) {
        const DraftStep *step = &draft->steps[i];
        bits += STEP_BITS + log2(history->tracks.count) + REPEATS_BITS * (step->repeats > 1) +
                NEGATION_BITS * step->is_negated;
        bits += ZONE_BITS * (step->after != NO_DRAFT_STEP || step->until != NO_DRAFT_STEP);
        bits += bound_bits * ((step->least_gap > 0) + (step->most_gap != TIME_NEVER) +
                              (step->reach != TIME_NEVER));
        for (const Test *test = step->tests; test < step->tests + step->test_count; test++) {
            bits += test_bits(test, bound_bits) +
                    log2(history->tracks.items[step->stream].usable.count) +
                    MEAN_BITS * (history->columns.items[test->column].mean_of != NO_COLUMN);
        }
        for (uint32_t first = 0; first < draft->step_count; first++) {
            bits += ORDER_BITS * draft_directly_precedes(draft, first, i);
        }
    }
    return bits;
}
