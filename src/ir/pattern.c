#include "ir/pattern.h"

void pattern_set_shape(Pattern *pattern, const Shape *shape) {
    pattern->shape = shape;
    pattern->is_ordered = shape->kind != SHAPE_ANY_ORDER;
    pattern->negated = shape_negated_steps(shape);
    pattern->positive = steps_before(pattern->steps.count) & ~pattern->negated;
    for (uint32_t i = 0; i < pattern->steps.count; i++) {
        Step *step = &pattern->steps.items[i];
        step->is_negated = pattern->negated & STEP_BIT(i);
        Count count = step->is_negated ? (Count){1, 1} : shape_count_of(shape, i);
        step->shortest = step->least = count.least;
        step->longest = step->most = count.most;
    }
}

bool names_last(const Pattern *pattern, Reference reference) {
    return reference.pick == PICK_LAST ||
           (reference.pick == PICK_EACH && pattern->steps.items[reference.step].most == 1);
}

bool names_first(const Pattern *pattern, Reference reference) {
    return reference.pick == PICK_FIRST ||
           (reference.pick == PICK_EACH && pattern->steps.items[reference.step].most == 1);
}

bool conjunct_is_link(const Pattern *pattern, const Conjunct *conjunct, LinkPlace *place) {
    uint32_t count = conjunct->reference_count;
    if (!pattern->is_ordered || count > 2 || conjunct->steps & pattern->negated) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        Reference back = conjunct->references[i];
        Reference front = conjunct->references[count - 1 - i];
        *place = (LinkPlace){STEP_BIT(back.step), front.step, 2U >> i};
        if (PICK_BIT(back.pick) & PICKS_BEHIND && back.step == front.step &&
            (count == 1 || front.pick == PICK_EACH)) {
            place->earlier = back.pick == PICK_PREVIOUS ? place->earlier : pattern->positive;
            return true;
        }
        if (front.step == first_step_of(pattern->positive & steps_after(back.step)) &&
            names_last(pattern, back) && names_first(pattern, front)) {
            return true;
        }
    }
    return false;
}

bool conjunct_is_gate(const Conjunct *conjunct) {
    return conjunct->reference_count == 1 && conjunct->references->pick >= PICK_FIRST;
}

bool conjunct_suits_paths(const Pattern *pattern, const Conjunct *conjunct) {
    LinkPlace place;
    return conjunct->is_implied || conjunct_is_gate(conjunct) ||
           conjunct_is_link(pattern, conjunct, &place);
}

bool trends_are_paths(const Pattern *pattern) {
    EACH (conjunct, pattern->conjuncts) {
        if (!conjunct_suits_paths(pattern, conjunct)) {
            return false;
        }
    }
    return pattern->is_ordered;
}

bool conjunct_is_always_tested(const Pattern *pattern, const Conjunct *conjunct) {
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        const Step *step = &pattern->steps.items[conjunct->references[i].step];
        if (step->is_negated || step->least == 0 ||
            PICK_BIT(conjunct->references[i].pick) & PICKS_BEHIND) {
            return false;
        }
    }
    return true;
}

const Export *export_in_slot(const Pattern *pattern, uint32_t slot) {
    for (uint32_t i = 0; pattern && i < pattern->exports.count; i++) {
        if (pattern->exports.items[i].slot == slot) {
            return &pattern->exports.items[i];
        }
    }
    return NULL;
}

const Export *export_read_by(const Pattern *pattern, const Expr *expr) {
    return expr_is(expr, EXPR_SLOT) ? export_in_slot(pattern, expr->index) : NULL;
}

bool expr_reads_step_list(const Pattern *pattern, const Expr *expr) {
    const Export *export = export_read_by(pattern, expr);
    return export && export->kind == EXPORT_COLUMN && pattern->steps.items[export->step].most > 1;
}
