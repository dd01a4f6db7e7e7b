#include "match/link.h"

#include "expr/fault.h"

Links links_between(Context *cx, const Pattern *pattern, uint32_t earlier, uint32_t later) {
    Links links = {0};
    EACH (conjunct, pattern->conjuncts) {
        LinkPlace where;
        if (conjunct_is_link(pattern, conjunct, &where) && where.later == later &&
            where.earlier & STEP_BIT(earlier)) {
            ARRAY_PUSH(cx, links, (LinkTest){conjunct, where.later_references});
        }
    }
    return links;
}

Conjuncts distant_conjuncts(Context *cx, const Pattern *pattern) {
    Conjuncts distant = {0};
    EACH (conjunct, pattern->conjuncts) {
        LinkPlace where;
        if (!(conjunct->steps & pattern->negated) && !conjunct_is_link(pattern, conjunct, &where)) {
            ARRAY_PUSH(cx, distant, conjunct);
        }
    }
    return distant;
}

void links_narrow(const Links *links, Probe *probe, Evaluator *ev, const Pattern *pattern,
                  const StoredEvent *known, bool is_backward) {
    EACH (link, *links) {
        const Conjunct *conjunct = link->conjunct;
        if (conjunct->comparison) {
            bool left_is_later = link->later >> conjunct->sides[0].reference & 1;
            probe_narrow(probe, ev, pattern, conjunct, left_is_later == is_backward, known);
        }
    }
}

bool conjunct_holds_in_full(Evaluator *ev, const Pattern *pattern, const Conjunct *conjunct,
                            StoredEvent *const *bound) {
    ev->bound = bound;
    ev->bound_count = conjunct->reference_count;
    ev->bound_width = pattern->columns.count;
    bool holds = evaluate_condition(ev, conjunct->expr);
    ev->bound = NULL;
    if (UNLIKELY(ev->has_fault)) {
        evaluator_defer_fault(ev, bound, conjunct->reference_count);
    }
    return holds;
}
