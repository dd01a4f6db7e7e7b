#include "planner/pattern_planner.h"

#include <assert.h>

/* Matches that would be dropped for the length of a step are not looked for. */
static const Shape *with_lengths_folded(Context *cx, const Pattern *pattern) {
    Shape *folded = shape_group(cx, pattern->shape->kind);
    for (uint32_t i = 0; i < pattern->steps.count; i++) {
        const Step *step = &pattern->steps.items[i];
        const Shape *part = pattern->shape->parts.items[i];
        if (part->kind == SHAPE_REPEAT) {
            part = shape_repeat(cx, *part->parts.items, (Count){step->shortest, step->longest});
        }
        ARRAY_PUSH(cx, folded->parts, part);
    }
    return folded;
}

static Conjunct with_comparison(Conjunct conjunct) {
    const Expr *expr = conjunct.expr;
    if (expr_is(expr, EXPR_COMPARE) && expr->arguments[0]->kind == EXPR_BOUND &&
        expr->arguments[1]->kind == EXPR_BOUND) {
        conjunct.comparison = expr->comparison;
        for (int i = 0; i < 2; i++) {
            conjunct.sides[i] =
                (Operand){expr->arguments[i]->reference, expr->arguments[i]->column};
        }
    }
    return conjunct;
}

static bool run_can_answer(const Pattern *pattern) {
    EACH (conjunct, pattern->conjuncts) {
        unsigned picks = conjunct_picks(conjunct, 0);
        if (picks & ~PICKS_MOVING || (picks & PICKS_BEHIND) == PICKS_BEHIND) {
            return false;
        }
    }
    return pattern->steps.count == 1 && pattern->within == TIME_NEVER;
}

static bool chain_can_answer(const Pattern *pattern) {
    uint32_t count = pattern->steps.count;
    for (uint32_t i = 0; i < count; i++) {
        const Step *step = &pattern->steps.items[i];
        /* A last step stops at its minimum, and one before a single last step takes all it can. */
        bool may_vary = i + 1 == count || (i + 2 == count && step[1].least == 1);
        if (step->least == 0 || (step->least != step->most && !may_vary)) {
            return false;
        }
    }
    return pattern->selection == SELECT_EARLIEST && !pattern->negated && !pattern->conjuncts.count;
}

static unsigned able_methods(const Pattern *pattern) {
    if (pattern->loop) {
        return 1U << METHOD_LOOP;
    }
    if (!pattern->is_ordered) {
        return 1U << METHOD_JOIN;
    }
    if (pattern_is_contiguous(pattern)) {
        return 1U << METHOD_CONTIGUOUS | (run_can_answer(pattern) ? 1U << METHOD_RUN : 0);
    }
    return 1U << METHOD_GRAPH | (chain_can_answer(pattern) ? 1U << METHOD_CHAIN : 0);
}

const PatternPlan *plan_pattern(Context *cx, const Pattern *pattern) {
    /* Every matcher keeps the events of a step together. */
    assert(shape_is_flat(pattern->shape));
    PatternPlan *plan = NEW(cx, PatternPlan);
    Pattern *planned = &plan->pattern;
    *planned = *pattern;
    planned->shape = with_lengths_folded(cx, pattern);
    memset(&planned->conjuncts, 0, sizeof planned->conjuncts);
    EACH (conjunct, pattern->conjuncts) {
        ARRAY_PUSH(cx, planned->conjuncts, with_comparison(*conjunct));
    }
    plan->first_derived = planned->conjuncts.count;
    imply_comparisons(cx, planned);

    plan->able_methods = able_methods(planned);
    plan->method = (MatchMethod)__builtin_ctz(plan->able_methods);
    plan->trends_are_paths = trends_are_paths(planned);
    plan->first_steps = shape_first_steps(pattern->shape);
    /* A NOT that looks back must see the events before the first of a match. */
    StepMask looking_back =
        pattern->is_ordered ? steps_before(first_step_of(pattern->positive)) : pattern->negated;
    plan->opening_steps = pattern->slide ? pattern->positive : plan->first_steps | looking_back;
    return plan;
}
