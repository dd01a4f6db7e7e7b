/* CONTIGUOUS for one step with no WITHIN, whose conditions are all links: the run either grows or
 * ends, so an event costs O(1).
 *
 * push     O(links); the state is one event, or the whole run if rows read its fields
 * finish   reports the open run, if it is long enough
 */
#include "match/link.h"
#include "match/matcher.h"

#include <assert.h>

typedef struct RunState {
    StoredEvent *last;
    ARRAY(StoredEvent *) events; /* if rows need them */
    uint32_t length;
    Time start;
    uint64_t first_order;
} RunState;

typedef struct Run {
    Matcher base;
    Links links;
    uint32_t least, most;
    bool keeps_events;
    StoredEvent *spare; /* an event that nobody holds, whose block the next may have */
} Run;

static void release_events(Run *run, RunState *state) {
    EACH (event, state->events) {
        stored_event_release(run->base.cx, *event);
    }
    state->events.count = 0;
}

static void report(Run *run, const RunState *state) {
    assert(state->length > 0 && (!run->keeps_events || state->events.count == state->length));
    Span span = {0, state->length};
    Candidate candidate = candidate_make(run->base.pattern, state->events.items, &span,
                                         state->start, &state->last->head);
    run->base.report(run->base.listener, &candidate);
}

static void destroy(Matcher *matcher, void *memory) {
    RunState *state = memory;
    release_events((Run *)matcher, state);
    stored_event_release(matcher->cx, state->last);
    ARRAY_FREE(matcher->cx, state->events);
}

static Due finish(Matcher *matcher, void *state) {
    if (((RunState *)state)->length >= ((Run *)matcher)->least) {
        report((Run *)matcher, state);
    }
    return matcher_drop(matcher, state);
}

static StoredEvent *keep(Run *run, const Arrival *arrival) {
    StoredEvent *event = run->spare;
    uint32_t count = run->base.pattern->columns.count;
    if (!event) {
        return matcher_keep(&run->base, arrival);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (arrival->values[i].kind >= VALUE_NUMERAL) {
            return matcher_keep(&run->base, arrival);
        }
        event->values[i] = value_fresh(&arrival->values[i]);
    }
    event->head = *arrival->head;
    event->order = arrival->order;
    run->spare = NULL;
    return event;
}

static void let_go(Run *run, StoredEvent *event) {
    if (!run->spare && !run->keeps_events) {
        run->spare = event;
    } else {
        stored_event_release(run->base.cx, event);
    }
}

/* Nobody can predict whether a run goes on, so that is a mask here and not a branch. */
static Due push(Matcher *matcher, void *memory, const Arrival *arrival) {
    Run *run = (Run *)matcher;
    RunState *state = memory;
    if (!arrival->steps) {
        return finish(matcher, state);
    }
    StoredEvent *event = keep(run, arrival);
    uint64_t goes_on = -(uint64_t)(state->last && links_hold(&run->links, matcher->ev,
                                                             matcher->pattern, state->last, event));
    if ((state->length & ~goes_on) >= run->least) {
        report(run, state);
    }
    if (run->keeps_events) {
        if (!goes_on) {
            release_events(run, state);
        }
        ARRAY_PUSH(matcher->cx, state->events, stored_event_hold(event));
    }
    let_go(run, state->last);
    state->last = event;
    state->length = (uint32_t)(state->length & goes_on) + 1;
    state->start =
        (Time)(((uint64_t)state->start & goes_on) | ((uint64_t)event->head.time & ~goes_on));
    state->first_order = (state->first_order & goes_on) | (event->order & ~goes_on);
    return state->length == run->most ? finish(matcher, state)
                                      : (Due){TIME_NEVER, state->first_order};
}

static void serialize(Matcher *matcher, void *memory, Snapshot *s) {
    RunState *state = memory;
    Run *run = (Run *)matcher;
    snapshot_event(s, &state->last);
    SNAPSHOT_ARRAY(s, state->events);
    EACH (event, state->events) {
        snapshot_event(s, event);
    }
    SNAPSHOT(s, state->length);
    SNAPSHOT(s, state->start);
    SNAPSHOT(s, state->first_order);
    /* What reads the matches may have changed. */
    if (!run->keeps_events) {
        release_events(run, state);
    }
    while (run->keeps_events && state->events.count < state->length) {
        StoredEvent *event = state->events.count + 1 < state->length
                                 ? snapshot_blank_event(s, state->start, state->first_order)
                                 : stored_event_hold(state->last);
        ARRAY_PUSH(matcher->cx, state->events, event);
    }
}

/* A run that keeps only its last event and its length cannot be listed past its first event. Nor
 * can one that has been loaded with blanks for its events, if those fail its links. */
static bool list_events(Matcher *matcher, void *memory, HeldEvents *events) {
    const Run *run = (Run *)matcher;
    RunState *state = memory;
    StoredEvent **kept = run->keeps_events ? state->events.items : &state->last;
    bool is_whole = run->keeps_events || state->length <= 1;
    for (uint32_t i = 0; is_whole && i < state->length; i++) {
        ARRAY_PUSH(matcher->cx, *events, held_event(kept[i], STEP_BIT(0)));
        is_whole =
            i == 0 || links_hold(&run->links, matcher->ev, matcher->pattern, kept[i - 1], kept[i]);
    }
    return is_whole;
}

static Matcher *create(const Matcher *base) {
    const Pattern *pattern = base->pattern;
    assert(pattern->steps.count == 1 && pattern->within == TIME_NEVER);
    Run *run = NEW(base->cx, Run);
    run->base = *base;
    run->base.state_size = sizeof(RunState);
    run->links = links_between(base->cx, pattern, 0, 0);
    run->least = pattern->steps.items->least;
    run->most = pattern->steps.items->most;
    EACH (export, pattern->exports) {
        run->keeps_events |= export->kind <= EXPORT_KEY;
    }
    return &run->base;
}

const MatcherKind run_kind = {
    .name = "run",
    .version = 1,
    .create = create,
    .push = push,
    .advance = matcher_expire,
    .finish = finish,
    .destroy = destroy,
    .serialize = serialize,
    .list_events = list_events,
};
