/* Rebuilds a state in another matcher, by pushing the events that it holds. */
#include "match/matcher.h"

#include <assert.h>

static int oldest_first(const void *a, const void *b) {
    return COMPARE(((const HeldEvent *)a)->order, ((const HeldEvent *)b)->order);
}

static void merge_by_order(HeldEvents *events) {
    ARRAY_SORT(*events, oldest_first);
    uint32_t count = 0;
    EACH (event, *events) {
        if (count > 0 && events->items[count - 1].order == event->order) {
            events->items[count - 1].steps |= event->steps;
        } else {
            events->items[count++] = *event;
        }
    }
    events->count = count;
}

/* An event that has started a match must not start another. Before any other start it is of no
 * use, and can be left out. After one, no arrival can say so, and this returns false. */
static bool leave_out_spent_starts(const PatternPlan *plan, HeldEvents *events) {
    bool has_start = false;
    EACH (event, *events) {
        bool may_start = event->steps & plan->first_steps;
        if (event->has_started && may_start && has_start) {
            return false;
        }
        event->steps &= event->has_started && may_start ? plan->pattern.negated : ~(StepMask)0;
        has_start |= may_start && !event->has_started;
    }
    return true;
}

static void note_match(void *has_matched, const Candidate *candidate) {
    (void)candidate;
    *(bool *)has_matched = true;
}

/* Returns false if a match used events up, which the old state had no reason to do. */
static bool push_all(Matcher *matcher, void *state, const HeldEvents *events, Due *due) {
    Matcher listening = *matcher;
    bool has_matched = false;
    matcher->report = note_match;
    matcher->listener = &has_matched;
    EACH (event, *events) {
        Arrival arrival = {&event->head, event->order, event->steps, event->values,
                           .ends_window = false};
        *due = event->steps ? matcher->kind->push(matcher, state, &arrival) : *due;
    }
    matcher->report = listening.report;
    matcher->listener = listening.listener;
    Skipping skipping = matcher->pattern->skipping;
    return !has_matched || skipping == SKIP_NOTHING || skipping == SKIP_END;
}

bool matcher_replay(Matcher *from, void *old, Matcher *to, void *state, Due *due) {
    assert(from->pattern->columns.count == to->pattern->columns.count);
    HeldEvents events = {0};
    *due = NOTHING_DUE;
    bool fits = from->kind->list_events && from->kind->list_events(from, old, &events);
    merge_by_order(&events);
    fits = fits && leave_out_spent_starts(to->plan, &events) && push_all(to, state, &events, due);
    *due = fits ? *due : matcher_drop(to, state);
    ARRAY_FREE(from->cx, events);
    matcher_drop(from, old);
    return fits;
}
