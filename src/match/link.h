/* Conditions between events that are neighbours in a candidate. They are tested on the way from
 * one event to the next, and need no backtracking. The other conjuncts are "distant". */
#ifndef MATCH_LINK_H
#define MATCH_LINK_H

#include "expr/compare.h"
#include "match/event_buffer.h"

typedef struct LinkTest {
    const Conjunct *conjunct;
    uint32_t later; /* a bit for each reference that is to the later of the two events */
} LinkTest;

typedef ARRAY(LinkTest) Links;
typedef ARRAY(const Conjunct *) Conjuncts;

/* Those to test where an event of the step `later` follows one of the step `earlier`. */
Links links_between(Context *cx, const Pattern *pattern, uint32_t earlier, uint32_t later);

/* The conjuncts that are no links, and name no negated step. */
Conjuncts distant_conjuncts(Context *cx, const Pattern *pattern);

/* For the neighbours of `known`: the earlier ones if `is_backward`. */
void links_narrow(const Links *links, Probe *probe, Evaluator *ev, const Pattern *pattern,
                  const StoredEvent *known, bool is_backward);

bool conjunct_holds_in_full(Evaluator *ev, const Pattern *pattern, const Conjunct *conjunct,
                            StoredEvent *const *bound);

/* `bound` has an event for each of the conjunct's references. */
ALWAYS_INLINE bool conjunct_holds(Evaluator *ev, const Pattern *pattern, const Conjunct *conjunct,
                                  StoredEvent *const *bound) {
    if (conjunct->comparison) {
        const Operand *sides = conjunct->sides;
        const Value *left = &bound[sides[0].reference]->values[sides[0].column];
        const Value *right = &bound[sides[1].reference]->values[sides[1].column];
        /* Only text that meets another kind needs the arena, or is reported. */
        if (left->kind == right->kind || (left->kind < VALUE_TIME && right->kind < VALUE_TIME)) {
            return compare(ev, conjunct->comparison, left, right) == TRUTH_TRUE;
        }
    }
    return conjunct_holds_in_full(ev, pattern, conjunct, bound);
}

static inline bool links_hold(const Links *links, Evaluator *ev, const Pattern *pattern,
                              StoredEvent *earlier, StoredEvent *later) {
    bool hold = true;
    for (uint32_t i = 0; i < links->count && hold; i++) {
        const LinkTest *link = &links->items[i];
        StoredEvent *bound[] = {link->later & 1 ? later : earlier,
                                link->later & 2 ? later : earlier};
        hold = link->conjunct->is_implied || conjunct_holds(ev, pattern, link->conjunct, bound);
    }
    return hold;
}

#endif
