#include "match/guides.h"

#include "expr/compare.h"

Guides *guides_make(Context *cx, const PatternPlan *plan) {
    if (plan->first_derived == plan->pattern.conjuncts.count) {
        return NULL;
    }
    Guides *guides = NEW(cx, Guides);
    guides->pattern = plan->pattern;
    guides->first_derived = plan->first_derived;
    guides->axes = NEW_ARRAY(cx, uint32_t, plan->pattern.columns.count);
    memset(&guides->pattern.conjuncts, 0, sizeof guides->pattern.conjuncts);
    EACH (conjunct, plan->pattern.conjuncts) {
        ARRAY_PUSH(cx, guides->pattern.conjuncts, *conjunct);
        for (int side = 0; conjunct->comparison && conjunct->comparison != UNEQUAL && side < 2;
             side++) {
            indexes_add_once(cx, &guides->columns, conjunct->sides[side].column);
        }
    }
    return guides;
}

static void withdraw(Guides *guides, bool spares_equalities) {
    for (uint32_t i = guides->first_derived; i < guides->pattern.conjuncts.count; i++) {
        Comparison *comparison = &guides->pattern.conjuncts.items[i].comparison;
        *comparison = spares_equalities && *comparison == EQUAL ? EQUAL : 0;
    }
}

static bool mixes_axes(const Guides *guides) {
    EACH (conjunct, guides->pattern.conjuncts) {
        uint32_t axes =
            guides->axes[conjunct->sides[0].column] | guides->axes[conjunct->sides[1].column];
        if (conjunct->comparison && axes & (axes - 1)) {
            return true;
        }
    }
    return false;
}

void guides_check(Guides *guides, Evaluator *ev, const Value *values) {
    ArenaMark mark = arena_mark(&ev->arena);
    EACH (column, guides->columns) {
        const Value *value = &values[*column];
        if (value->kind == VALUE_LIST || equality_keys(ev, value).length > 1) {
            withdraw(guides, false);
        }
        uint32_t axis = value->kind == VALUE_NULL ? 0 : 1U << axis_of(*value);
        bool is_new = axis & ~guides->axes[*column];
        guides->axes[*column] |= axis;
        if (is_new && mixes_axes(guides)) {
            withdraw(guides, true);
        }
    }
    arena_rewind(&ev->arena, mark);
}
