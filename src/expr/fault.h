/* Faults: an expression that cannot be worked out for one event, such as a distance between trends
 * of different shapes.
 *
 * A fault does not jump, so it leaves no state half changed. The function notes it and gives null,
 * and whoever asked for the value looks at `has_fault` before using it. An evaluator that no
 * runtime uses has nobody to look, so there a fault fails the context, or is only null. */
#ifndef EXPR_FAULT_H
#define EXPR_FAULT_H

#include "expr/evaluator.h"

/* Returns null, for the function to give. */
Value evaluator_fault(Evaluator *ev, const char *format, ...) PRINTF_LIKE(2, 3);

/* A search for matches goes on without what it could not do, and the runtime reports the first such
 * fault afterwards. `head` is of the event that the search was for. */
void evaluator_search_fault(Evaluator *ev, const EventHead *head, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Makes the fault of a condition between these events one of the search. */
void evaluator_defer_fault(Evaluator *ev, StoredEvent *const *events, uint32_t count);

#endif
