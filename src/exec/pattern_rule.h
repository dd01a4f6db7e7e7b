/* Between the runtime and a matcher: events become arrivals, and candidates become rows. */
#ifndef EXEC_PATTERN_RULE_H
#define EXEC_PATTERN_RULE_H

#include "exec/operators.h"
#include "match/trends/trends.h"

void pattern_rule_create(Operator *op);
void pattern_rule_push_views(Operator *op, Delivery *views, uint32_t count);

/* Fills in the slots that a candidate gives, and makes its row, whose head is put in `head`. */
Event match_row(const Operator *op, const Candidate *candidate, Value *slots, Arena *arena,
                EventHead *head);

/* trend_rule.c */
Matcher *trend_rule_create(Operator *op);

/* parallel_listing.c: returns how many of the trends it has dealt with. */
uint64_t list_in_parallel(Operator *op, const Listing *listing);

/* Works out the columns that `steps` need and `known` do not. */
ALWAYS_INLINE void fill_columns(Operator *op, const Event *event, StepMask steps, StepMask known) {
    Evaluator *ev = op->rt->ev;
    const Pattern *pattern = op->rule->pattern;
    ev->event = event;
    for (uint32_t i = 0; i < pattern->columns.count; i++) {
        const Column *column = &pattern->columns.items[i];
        if (!(column->steps & known)) {
            op->columns[i] = column->steps & steps ? evaluate(ev, column->expr) : value_null();
        }
    }
}

ALWAYS_INLINE void arrive(Operator *op, State *state, const Event *event, StepMask steps) {
    size_t used_before = op->rt->cx->used;
    op->state = state;
    if (LIKELY(steps) || op->rule->pattern->policy == POLICY_CONTIGUOUS) {
        Arrival arrival = {event->head, event->order, steps, op->columns, event->ends_window};
        state->due = op->matcher->kind->push(op->matcher, matcher_state(op, state), &arrival);
    }
    state_settle(op, state, event, used_before);
}

#endif
