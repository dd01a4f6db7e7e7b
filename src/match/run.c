/* CONTIGUOUS for one step with no WITHIN, whose conditions are all links: the run either grows or
 * ends, so an event costs O(1). */
#include "match/link.h"
#include "match/matcher.h"

typedef struct RunState {
    ARRAY(Kept *) events; /* only the last, unless rows need them all */
    uint32_t length;
    Time start;
    uint64_t first_order;
} RunState;

typedef struct Run {
    Matcher base;
    Links links;
    uint32_t least, most;
    bool keeps_events;
} Run;

bool run_can_answer(const Pattern *pattern) {
    EACH (conjunct, pattern->conjuncts) {
        unsigned picks = conjunct_picks(conjunct, 0);
        if (picks & ~PICKS_MOVING || (picks & PICKS_BEHIND) == PICKS_BEHIND) {
            return false;
        }
    }
    return pattern->steps.count == 1 && pattern->within == TIME_NEVER;
}

static void release_events(Run *run, RunState *state) {
    EACH (event, state->events) {
        kept_release(run->base.cx, *event);
    }
    state->events.count = 0;
}

static void close_run(Run *run, RunState *state) {
    if (state->length >= run->least) {
        Span span = {0, state->length};
        Candidate candidate = {state->events.items, &span, state->start,
                               &ARRAY_LAST(state->events)->head};
        run->base.report(run->base.listener, &candidate);
    }
    release_events(run, state);
    state->length = 0;
}

static Due push(Matcher *matcher, void *memory, const Arrival *arrival) {
    Run *run = (Run *)matcher;
    RunState *state = memory;
    if (!arrival->steps) {
        close_run(run, state);
        return NOTHING_DUE;
    }
    Kept *event = matcher_keep(matcher, arrival);
    if (state->length > 0 &&
        !links_hold(&run->links, matcher->ev, matcher->pattern, ARRAY_LAST(state->events), event)) {
        close_run(run, state);
    }
    if (!run->keeps_events) {
        release_events(run, state);
    }
    ARRAY_PUSH(matcher->cx, state->events, event);
    if (state->length == 0) {
        state->start = arrival->head->time;
        state->first_order = arrival->order;
    }
    if (++state->length == run->most) {
        close_run(run, state);
        return NOTHING_DUE;
    }
    return (Due){TIME_NEVER, state->first_order};
}

static Due finish(Matcher *matcher, void *state) {
    close_run((Run *)matcher, state);
    return NOTHING_DUE;
}

static void destroy(Matcher *matcher, void *state) {
    release_events((Run *)matcher, state);
    ARRAY_FREE(matcher->cx, ((RunState *)state)->events);
}

Matcher *run_create(const Matcher *base) {
    static const MatcherKind kind = {push, matcher_expire, finish, destroy};
    const Pattern *pattern = base->pattern;
    Run *run = NEW(base->cx, Run);
    run->base = *base;
    run->base.kind = &kind;
    run->base.state_size = sizeof(RunState);
    run->links = links_between(base->cx, pattern, 0, 0);
    run->least = pattern->steps.items->least;
    run->most = pattern->steps.items->most;
    EACH (export, pattern->exports) {
        run->keeps_events |= export->kind <= EXPORT_KEY;
    }
    return &run->base;
}
