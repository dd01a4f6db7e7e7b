/* AND: a join over a lane for each step. The newest event is the last of every new candidate, and
 * the search binds the others in event order, so it meets candidates as the policy prefers them. */
#include "match/negation.h"

/* A candidate of the one event that is being pushed, while the policy chooses. */
typedef struct Found {
    StoredEvent **events;
    uint8_t *steps;
    uint32_t count;
} Found;

typedef struct Conjunction {
    Matcher base;
    Negation negations[MAX_STEPS];
    Trail trail;
    Arena arena;
    ARRAY(Found) found;
    Lane *lanes;      /* for each step; under PER START, then again for the events that may start */
    StoredEvent *end; /* null under SLIDE */
    uint32_t end_step;
} Conjunction;

static uint32_t lane_count(const Pattern *pattern) {
    return pattern->steps.count * (pattern->skipping == SKIP_START ? 2 : 1);
}

static bool is_on_trail(const Trail *trail, const StoredEvent *event) {
    EACH (bound, trail->events) {
        if (*bound == event) {
            return true;
        }
    }
    return false;
}

/* Tests what has become testable, and takes the negated steps that are settled off `untested`. */
static bool is_consistent(Conjunction *join, StepMask *untested) {
    Trail *trail = &join->trail;
    if (!trail_holds(trail)) {
        return false;
    }
    EACH_STEP (step, *untested) {
        const Negation *negation = &join->negations[step];
        if (!negation_is_ready(negation, trail)) {
            continue;
        }
        bool may_be_excused = false;
        Cursor cursor =
            negation_open(negation, trail, &join->lanes[step], (Stretch){0, AFTER_ALL}, false);
        uint32_t excuses =
            (uint32_t)__builtin_popcountll(trail->pattern->positive) - trail->events.count;
        for (const StoredEvent *hit; (hit = negation_next_hit(negation, trail, &cursor));) {
            /* A candidate's own events do not hit it, and this may yet become one. */
            if (!is_on_trail(trail, hit)) {
                if (!hit->may_be_bound || excuses-- == 0) {
                    return false;
                }
                may_be_excused = true;
            }
        }
        *untested ^= may_be_excused ? 0 : STEP_BIT(step);
    }
    return true;
}

static void keep_found(Conjunction *join) {
    const Trail *trail = &join->trail;
    uint32_t count = trail->events.count;
    Found found = {ARENA_ARRAY(&join->arena, StoredEvent *, count),
                   ARENA_ARRAY(&join->arena, uint8_t, count), count};
    EACH_STEP (step, trail->pattern->positive) {
        uint32_t place = trail->spans[step].begin;
        found.events[place] = trail->events.items[place];
        found.steps[place] = (uint8_t)step;
    }
    ARRAY_PUSH(join->base.cx, join->found, found);
}

/* Returns whether the search should stop: altogether, or under PER START for this start. */
static bool accept(Conjunction *join, StepMask untested) {
    Trail *trail = &join->trail;
    trail->is_closed = true;
    bool holds = is_consistent(join, &untested);
    trail->is_closed = false;
    if (holds && trail->pattern->selection == SELECT_EARLIEST) {
        keep_found(join);
    } else if (holds) {
        trail_report(trail, &join->base);
    }
    return holds && trail->pattern->selection != SELECT_ALL;
}

static bool extend(Conjunction *join, StepMask unbound, StepMask untested);

static bool bind(Conjunction *join, StoredEvent *event, uint32_t step, StepMask unbound,
                 StepMask untested) {
    Trail *trail = &join->trail;
    matcher_check_work(&join->base, ++trail->work, event);
    trail_push(trail, event, step);
    unbound ^= STEP_BIT(step);
    bool is_done = is_consistent(join, &untested) &&
                   (unbound ? extend(join, unbound, untested) : accept(join, untested));
    trail_pop(trail, step);
    return is_done;
}

static Cursor open_step(Conjunction *join, uint32_t step, Lane *lane) {
    Trail *trail = &join->trail;
    uint64_t reached = trail->events.count > 0 ? ARRAY_LAST(trail->events)->order : 0;
    Stretch stretch = trail->is_backward ? (Stretch){0, reached} : (Stretch){reached, AFTER_ALL};
    Probe probe = NO_PROBE;
    if (lane_is_long(lane)) {
        trail_narrow(trail, &probe, &trail->distant, step);
    }
    return cursor_open(trail->ev, lane, stretch, trail->is_backward, &probe);
}

static bool extend(Conjunction *join, StepMask unbound, StepMask untested) {
    Trail *trail = &join->trail;
    StepMask open = join->end ? unbound & ~STEP_BIT(join->end_step) : unbound;
    if (!open) {
        return bind(join, join->end, join->end_step, unbound, untested);
    }
    bool tries_each_start = trail->pattern->skipping == SKIP_START && trail->events.count == 0;
    Cursor cursors[MAX_STEPS];
    EACH_STEP (step, open) {
        cursors[step] = open_step(join, (uint32_t)step, &join->lanes[step]);
        if (!cursor_peek(&cursors[step], NULL)) {
            return false;
        }
        if (tries_each_start) {
            cursors[step] =
                open_step(join, (uint32_t)step, &join->lanes[trail->pattern->steps.count + step]);
        }
    }
    for (;;) {
        StoredEvent *next = NULL;
        uint32_t chosen = 0;
        EACH_STEP (step, open) {
            const Vertex *vertex = cursor_peek(&cursors[step], NULL);
            /* A step with nothing left could not follow any later choice either. */
            if (!vertex && !tries_each_start) {
                return false;
            }
            if (vertex && (!next || (vertex->event->order < next->order) != trail->is_backward)) {
                next = vertex->event;
                chosen = (uint32_t)step;
            }
        }
        if (!next) {
            return false;
        }
        cursor_step(&cursors[chosen]);
        if (bind(join, next, chosen, unbound, untested) && !tries_each_start) {
            return true;
        }
    }
}

static int in_standard_order(const void *left, const void *right) {
    const Found *a = left;
    const Found *b = right;
    for (uint32_t i = 0; i < a->count; i++) {
        if (a->events[i] != b->events[i]) {
            return COMPARE(a->events[i]->order, b->events[i]->order);
        }
        if (a->steps[i] != b->steps[i]) {
            return COMPARE(a->steps[i], b->steps[i]);
        }
    }
    return 0;
}

static void report_found(Conjunction *join) {
    const Pattern *pattern = join->base.pattern;
    ARRAY_SORT(join->found, in_standard_order);
    EACH (found, join->found) {
        if (found->events[0]->has_started || join->end->is_used) {
            continue;
        }
        Span spans[MAX_STEPS];
        for (uint32_t i = 0; i < found->count; i++) {
            spans[found->steps[i]] = (Span){i, i + 1};
            found->events[i]->is_used = pattern->skipping != SKIP_START;
        }
        found->events[0]->has_started = true;
        matcher_report(&join->base, found->events, found->count, spans);
    }
    EACH_STEP (step,
               pattern->skipping == SKIP_PAST_END && join->found.count ? pattern->positive : 0) {
        lane_trim(join->base.cx, &join->lanes[step], TIME_MIN, AFTER_ALL);
    }
    join->found.count = 0;
    arena_reset(&join->arena);
}

static void report_matches(Conjunction *join, StepMask steps) {
    Trail *trail = &join->trail;
    const Pattern *pattern = trail->pattern;
    trail->work = 0;
    for (; steps; steps ^= STEP_BIT(join->end_step)) {
        join->end_step = trail->is_backward ? last_step_of(steps) : first_step_of(steps);
        if (!trail->is_backward) {
            trail->pinned = join->end;
            trail->pinned_step = join->end_step;
            extend(join, pattern->positive, pattern->negated);
        } else if (bind(join, join->end, join->end_step, pattern->positive, pattern->negated)) {
            return;
        }
    }
    report_found(join);
}

static Due push(Matcher *matcher, void *state, const Arrival *arrival) {
    Conjunction *join = (Conjunction *)matcher;
    const Pattern *pattern = matcher->pattern;
    join->lanes = state;
    for (uint32_t i = 0; i < lane_count(pattern); i++) {
        lane_trim(matcher->cx, &join->lanes[i], time_back(arrival->head->time, pattern->within), 0);
    }
    StoredEvent *event = join->end = matcher_keep(matcher, arrival);
    event->may_be_bound = (arrival->steps & pattern->positive) != 0;
    if (!pattern->slide) {
        report_matches(join, arrival->steps & pattern->positive);
    }
    EACH_STEP (step, arrival->steps) {
        bool is_negated = pattern->steps.items[step].is_negated;
        lane_add(matcher->cx, &join->lanes[step], event, is_negated ? 0 : DIES_IF_USED);
        if (!is_negated && pattern->skipping == SKIP_START) {
            lane_add(matcher->cx, &join->lanes[pattern->steps.count + step], event,
                     DIES_IF_STARTED);
        }
    }
    stored_event_release(matcher->cx, event);
    return due_after_window(matcher, arrival->head->time);
}

static void report_all(Matcher *matcher, void *state) {
    Conjunction *join = (Conjunction *)matcher;
    join->lanes = state;
    join->end = NULL;
    join->trail.work = 0;
    extend(join, matcher->pattern->positive, 0);
}

static void destroy(Matcher *matcher, void *state) {
    for (uint32_t i = 0; i < lane_count(matcher->pattern); i++) {
        lane_destroy(matcher->cx, (Lane *)state + i);
    }
}

static void serialize(Matcher *matcher, void *memory, Snapshot *s) {
    for (uint32_t i = 0; i < lane_count(matcher->pattern); i++) {
        lane_serialize((Lane *)memory + i, s);
    }
}

Matcher *conjunction_create(const Matcher *base) {
    static const MatcherKind kind = {push,    matcher_expire, matcher_drop,
                                     destroy, serialize,      report_all};
    const Pattern *pattern = base->pattern;
    Conjunction *join = NEW(base->cx, Conjunction);
    join->base = *base;
    join->base.kind = &kind;
    join->base.state_size = lane_count(pattern) * sizeof(Lane);
    join->trail = trail_make(base->ev, pattern, pattern->selection == SELECT_LATEST);
    join->arena = arena_make(base->cx);
    EACH_STEP (step, pattern->negated) {
        join->negations[step] = negation_make(base->cx, pattern, (uint32_t)step);
    }
    return &join->base;
}
