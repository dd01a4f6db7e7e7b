#include "expr/fault.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

Value evaluator_fault(Evaluator *ev, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ev->fault_cause, sizeof ev->fault_cause, format, arguments);
    va_end(arguments);
    if (ev->fault_policy == FAULTS_FAIL) {
        /* With no event, it is a constant of the rules. */
        fail(ev->cx, ev->event ? FAILURE_RUNNING : FAILURE_USAGE, "%s%s",
             evaluator_place(ev, ev->event ? ev->event->head : NULL).string, ev->fault_cause);
    }
    ev->has_fault = ev->fault_policy == FAULTS_ARE_NOTED;
    return value_null();
}

void evaluator_search_fault(Evaluator *ev, const EventHead *head, const char *format, ...) {
    if (ev->has_search_fault) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(ev->search_fault_cause, sizeof ev->search_fault_cause, format, arguments);
    va_end(arguments);
    ev->search_fault_head = *head;
    ev->has_search_fault = true;
}

void evaluator_defer_fault(Evaluator *ev, StoredEvent *const *events, uint32_t count) {
    const StoredEvent *oldest = *events, *newest = *events;
    for (uint32_t i = 1; i < count; i++) {
        oldest = events[i]->order < oldest->order ? events[i] : oldest;
        newest = events[i]->order > newest->order ? events[i] : newest;
    }
    ev->has_fault = false;
    if (oldest == newest || oldest->head.source == NO_SOURCE) {
        evaluator_search_fault(ev, &newest->head, "a condition of the pattern failed: %s",
                               ev->fault_cause);
    } else {
        evaluator_search_fault(ev, &newest->head, "its condition with %s:%" PRIu64 " failed: %s",
                               SHOWN(ev->source_names.items[oldest->head.source]),
                               oldest->head.line, ev->fault_cause);
    }
}
