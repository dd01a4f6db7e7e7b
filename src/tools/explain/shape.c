/* What a tracker needs to know of its pattern. */
#include "time/hopping.h"
#include "tools/explain/tracker.h"

/* A conjunct is tested when the last of its steps takes an event, and in AND that may be any. */
static bool is_checked_at(const Pattern *pattern, const Conjunct *conjunct, uint32_t step) {
    if (conjunct->is_implied || !(conjunct->steps & STEP_BIT(step))) {
        return false;
    }
    if (conjunct->steps & pattern->negated) {
        return pattern->steps.items[step].is_negated;
    }
    return !pattern->is_ordered || step == last_step_of(conjunct->steps);
}

static void gather_checks(Tracker *t, uint32_t step) {
    StepChecks *checks = &t->checks[step];
    for (int is_closing = 0; is_closing < 2; is_closing++) {
        checks->first_closing = checks->conjuncts.count;
        EACH (conjunct, t->pattern->conjuncts) {
            if (is_checked_at(t->pattern, conjunct, step) &&
                !!(conjunct_picks(conjunct, step) & PICK_BIT(PICK_LAST)) == is_closing) {
                ARRAY_PUSH(t->cx, checks->conjuncts, conjunct);
            }
        }
    }
}

static void lay_out_funnel(Tracker *t) {
    const Pattern *pattern = t->pattern;
    uint32_t events = 0;
    EACH_STEP (step, pattern->positive) {
        StepChecks *checks = &t->checks[step];
        checks->first_funnel_step = t->funnel.count;
        checks->events_before = events;
        events += pattern->steps.items[step].shortest;
        if (pattern->steps.items[step].shortest > 0) {
            ARRAY_PUSH(t->cx, t->funnel, (FunnelStep){.step = (uint32_t)step});
            for (uint32_t i = 0; pattern->is_ordered && i < checks->conjuncts.count; i++) {
                ARRAY_PUSH(t->cx, t->funnel,
                           (FunnelStep){(uint32_t)step, checks->conjuncts.items[i], 0});
            }
        }
    }
}

static void find_ends(Tracker *t) {
    const Pattern *pattern = t->pattern;
    EACH_STEP (step, pattern->positive) {
        t->required |= pattern->steps.items[step].shortest > 0 ? STEP_BIT(step) : 0;
    }
    if (!pattern->is_ordered) {
        t->opening = t->closing = pattern->positive;
        return;
    }
    t->automaton = automaton_make(t->cx, pattern, false);
    EACH (state, t->automaton->states) {
        t->opening |= state->may_open ? STEP_BIT(state->step) : 0;
        t->closing |= state->may_close ? STEP_BIT(state->step) : 0;
    }
}

static void note_reach(Tracker *t, const Conjunct *conjunct) {
    const Pattern *pattern = t->pattern;
    LinkPlace place;
    bool looks_back = !conjunct_is_link(pattern, conjunct, &place) && !conjunct_is_gate(conjunct);
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Pick pick = conjunct->references[i].pick;
        StepMask steps =
            pick == PICK_PREDECESSOR ? pattern->positive : STEP_BIT(conjunct->references[i].step);
        StepMask *recalled = pick == PICK_FIRST  ? &t->recall.first
                             : pick == PICK_LAST ? &t->recall.last
                                                 : &t->recall.each;
        *recalled |= looks_back ? steps : 0;
        t->unconditional &= ~steps;
        t->stretchable |= pick == PICK_LAST || pick == PICK_PREDECESSOR ? steps : 0;
    }
}

void tracker_survey_shape(Tracker *t) {
    const Pattern *pattern = t->pattern;
    t->checks = NEW_ARRAY(t->cx, StepChecks, pattern->steps.count);
    for (uint32_t step = 0; step < pattern->steps.count; step++) {
        gather_checks(t, step);
        EACH (term, pattern->steps.items[step].filter_terms) {
            expr_collect(t->cx, (*term)->expr, EXPR_BIT(EXPR_FIELD) | EXPR_BIT(EXPR_RECORD),
                         &t->fields);
        }
    }
    lay_out_funnel(t);
    find_ends(t);
    t->unconditional = pattern->positive;
    t->stretchable = pattern_is_contiguous(pattern) ? pattern->positive : 0;
    EACH (conjunct, pattern->conjuncts) {
        expr_collect(t->cx, conjunct->expr, EXPR_BIT(EXPR_BOUND), &t->columns);
        if (!conjunct->is_implied && !(conjunct->steps & pattern->negated)) {
            note_reach(t, conjunct);
        }
    }
}

/* Under SLIDE, the window that holds an event and ends last is the one that began last. */
Time attempt_deadline(const Tracker *t, const TrackedEvent *start) {
    const Pattern *pattern = t->pattern;
    Time time = entry_time(start);
    if (!pattern->slide) {
        return pattern->within == TIME_NEVER ? TIME_NEVER : time_plus(time, pattern->within);
    }
    Hopping hopping =
        hopping_aligned(pattern->within, pattern->slide, pattern->origin, t->ev->time_style.zone);
    return hopping_end(&hopping, hopping_last_started(&hopping, time)) - 1;
}
