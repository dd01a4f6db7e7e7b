#include "match/link.h"

bool names_last(const Pattern *pattern, Reference reference) {
    return reference.pick == PICK_LAST ||
           (reference.pick == PICK_EACH && pattern->steps.items[reference.step].most == 1);
}

bool names_first(const Pattern *pattern, Reference reference) {
    return reference.pick == PICK_FIRST ||
           (reference.pick == PICK_EACH && pattern->steps.items[reference.step].most == 1);
}

/* A conjunct that is a link, and the steps between which it applies. */
typedef struct Reach {
    Link link;
    StepMask earlier;
    uint32_t later;
} Reach;

static bool find_reach(const Pattern *pattern, const Conjunct *conjunct, Reach *reach) {
    uint32_t count = conjunct->reference_count;
    if (!pattern->is_ordered || count > 2 || conjunct->steps & pattern->negated) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        Reference back = conjunct->references[i];
        Reference front = conjunct->references[count - 1 - i];
        *reach = (Reach){{conjunct, 2U >> i}, STEP_BIT(back.step), front.step};
        if (PICK_BIT(back.pick) & PICKS_BEHIND && back.step == front.step &&
            (count == 1 || front.pick == PICK_EACH)) {
            reach->earlier = back.pick == PICK_PREVIOUS ? reach->earlier : pattern->positive;
            return true;
        }
        if (front.step == first_step_of(pattern->positive & steps_after(back.step)) &&
            names_last(pattern, back) && names_first(pattern, front)) {
            return true;
        }
    }
    return false;
}

Links links_between(Context *cx, const Pattern *pattern, uint32_t earlier, uint32_t later) {
    Links links = {0};
    EACH (conjunct, pattern->conjuncts) {
        Reach reach;
        if (find_reach(pattern, conjunct, &reach) && reach.later == later &&
            reach.earlier & STEP_BIT(earlier)) {
            ARRAY_PUSH(cx, links, reach.link);
        }
    }
    return links;
}

Conjuncts distant_conjuncts(Context *cx, const Pattern *pattern) {
    Conjuncts distant = {0};
    EACH (conjunct, pattern->conjuncts) {
        Reach reach;
        if (!(conjunct->steps & pattern->negated) && !find_reach(pattern, conjunct, &reach)) {
            ARRAY_PUSH(cx, distant, conjunct);
        }
    }
    return distant;
}

void links_narrow(const Links *links, Probe *probe, Evaluator *ev, const Pattern *pattern,
                  const Kept *known, bool is_backward) {
    EACH (link, *links) {
        const Conjunct *conjunct = link->conjunct;
        if (conjunct->comparison) {
            bool left_is_later = link->later >> conjunct->sides[0].reference & 1;
            probe_narrow(probe, ev, pattern, conjunct, left_is_later == is_backward, known);
        }
    }
}

bool conjunct_holds_in_full(Evaluator *ev, const Pattern *pattern, const Conjunct *conjunct,
                            Kept *const *bound) {
    ev->bound = bound;
    ev->bound_count = conjunct->reference_count;
    ev->bound_width = pattern->columns.count;
    bool holds = evaluate_condition(ev, conjunct->program);
    ev->bound = NULL;
    return holds;
}
