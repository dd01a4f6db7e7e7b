/* Comparisons that follow from two others: from a.x = b.y and b.y = c.z, a.x = c.z. They let a
 * search use an index on `a` when it knows only `c`. match/guides.h says for which values that
 * holds. */
#include "planner/pattern_planner.h"

/* `left <comparison> right`, about each event of two steps. */
typedef struct StepRelation {
    uint32_t steps[2], columns[2];
    Comparison comparison;
} StepRelation;

static bool relates_two_steps(const Pattern *pattern, const Conjunct *conjunct) {
    return conjunct->comparison && conjunct->comparison != UNEQUAL &&
           conjunct->reference_count == 2 && conjunct->references[0].pick == PICK_EACH &&
           conjunct->references[1].pick == PICK_EACH &&
           conjunct_is_always_tested(pattern, conjunct);
}

static StepRelation relation_of(const Conjunct *conjunct, uint32_t left) {
    const Operand *sides = conjunct->sides;
    return (StepRelation){{conjunct->references[sides[left].reference].step,
                           conjunct->references[sides[!left].reference].step},
                          {sides[left].column, sides[!left].column},
                          left ? comparison_mirrored(conjunct->comparison) : conjunct->comparison};
}

static bool is_known(const Pattern *pattern, StepMask steps, bool is_equality) {
    EACH (conjunct, pattern->conjuncts) {
        if (conjunct->steps == steps && relates_two_steps(pattern, conjunct) &&
            (conjunct->comparison == EQUAL) == is_equality) {
            return true;
        }
    }
    return false;
}

static void imply_from(Context *cx, Pattern *pattern, StepRelation a, StepRelation b) {
    Comparison comparison =
        ((a.comparison | b.comparison) & ~EQUAL) | (a.comparison & b.comparison & EQUAL);
    StepMask steps = STEP_BIT(a.steps[0]) | STEP_BIT(b.steps[1]);
    if (a.steps[1] == b.steps[0] && a.columns[1] == b.columns[0] && a.steps[0] != b.steps[1] &&
        (comparison & UNEQUAL) != UNEQUAL && !is_known(pattern, steps, comparison == EQUAL)) {
        ARRAY_PUSH(
            cx, pattern->conjuncts,
            (Conjunct){
                .references = {{(uint8_t)a.steps[0], PICK_EACH}, {(uint8_t)b.steps[1], PICK_EACH}},
                .reference_count = 2,
                .steps = steps,
                .comparison = comparison,
                .sides = {{0, a.columns[0]}, {1, b.columns[1]}},
                .is_implied = true,
            });
    }
}

/* Only equalities chain further: through text, 9 < '10' < '2' < 3. */
static bool may_chain(const Conjunct *a, const Conjunct *b) {
    return (a->comparison == EQUAL && b->comparison == EQUAL) || (!a->is_implied && !b->is_implied);
}

void imply_comparisons(Context *cx, Pattern *pattern) {
    for (uint32_t i = 0; i < pattern->conjuncts.count; i++) {
        for (uint32_t j = 0; j < i && relates_two_steps(pattern, &pattern->conjuncts.items[i]);
             j++) {
            Conjunct a = pattern->conjuncts.items[i];
            Conjunct b = pattern->conjuncts.items[j];
            for (uint32_t turn = 0; turn < 4 && relates_two_steps(pattern, &b) && may_chain(&a, &b);
                 turn++) {
                imply_from(cx, pattern, relation_of(&a, turn % 2), relation_of(&b, turn / 2));
            }
        }
    }
}
