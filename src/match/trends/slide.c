#include "match/trends/slide.h"

#include "base/queue.h"
#include "match/trends/window.h"
#include "time/hopping.h"

typedef struct SlideState {
    QUEUE(Fitting) events;
    HoppingCursor cursor; /* at the next window to close, if there are events */
} SlideState;

typedef struct Slide {
    Matcher base;
    SlideListener listener;
    Hopping hopping;
    TrendWindow window;
    /* For ALL with AND or with distant conditions. */
    Matcher *searcher;
    void *search_state;
} Slide;

static Time moment_of(const StoredEvent *event) {
    return event->head.time - event->ends_window;
}

static void search(Slide *slide, const SlideState *state) {
    Matcher *searcher = slide->searcher;
    searcher->report = slide->base.report;
    searcher->listener = slide->base.listener;
    for (uint32_t i = state->events.begin; i < state->events.end; i++) {
        const StoredEvent *event = state->events.items[i].event;
        Arrival arrival = {&event->head, event->order, state->events.items[i].steps, event->values,
                           false};
        searcher->kind->push(searcher, slide->search_state, &arrival);
    }
    searcher->kind->report_all(searcher, slide->search_state);
    matcher_drop(searcher, slide->search_state);
}

static Due due_of(const SlideState *state) {
    return QUEUE_COUNT(state->events) > 0
               ? (Due){state->cursor.end, QUEUE_FRONT(state->events).event->order}
               : NOTHING_DUE;
}

static void answer(Slide *slide, const SlideState *state, Time start, Time end) {
    const Matcher *matcher = &slide->base;
    slide->listener.open(matcher->listener, start, end);
    if (slide->searcher) {
        search(slide, state);
    } else if (trend_window_build(&slide->window, &QUEUE_FRONT(state->events),
                                  QUEUE_COUNT(state->events))) {
        slide->listener.take(matcher->listener, &slide->window);
    }
    slide->listener.close(matcher->listener);
}

static Due advance(Matcher *matcher, void *memory, Time due) {
    Slide *slide = (Slide *)matcher;
    SlideState *state = memory;
    const Share *share = &matcher->ev->program->share;
    Time start = hopping_cursor_start(&slide->hopping, &state->cursor);
    if (!share->has_bounds || (start >= share->from && start < share->to)) {
        answer(slide, state, start, due);
    }

    start = hopping_cursor_advance(&slide->hopping, &state->cursor);
    while (QUEUE_COUNT(state->events) > 0 && moment_of(QUEUE_FRONT(state->events).event) < start) {
        stored_event_release(matcher->cx, state->events.items[state->events.begin++].event);
    }
    return due_of(state);
}

static Due push(Matcher *matcher, void *memory, const Arrival *arrival) {
    Slide *slide = (Slide *)matcher;
    SlideState *state = memory;
    Time moment = arrival->head->time - arrival->ends_window;
    while (QUEUE_COUNT(state->events) > 0 && state->cursor.end <= moment) {
        advance(matcher, state, state->cursor.end);
    }
    if (QUEUE_COUNT(state->events) == 0) {
        state->cursor = hopping_cursor_at(&slide->hopping, moment);
        if (moment == TIME_MIN || moment < hopping_cursor_start(&slide->hopping, &state->cursor)) {
            return NOTHING_DUE;
        }
    }
    StoredEvent *event = matcher_keep(matcher, arrival);
    event->ends_window = arrival->ends_window;
    QUEUE_PUSH(matcher->cx, state->events, (Fitting){event, arrival->steps});
    return due_of(state);
}

/* Open windows outlive FORGET AFTER. */
static Due finish(Matcher *matcher, void *state) {
    (void)matcher;
    return due_of(state);
}

static void destroy(Matcher *matcher, void *memory) {
    SlideState *state = memory;
    for (uint32_t i = state->events.begin; i < state->events.end; i++) {
        stored_event_release(matcher->cx, state->events.items[i].event);
    }
    QUEUE_FREE(matcher->cx, state->events);
}

TrendWindow *slide_window(Matcher *matcher) {
    return &((Slide *)matcher)->window;
}

static void serialize(Matcher *matcher, void *memory, Snapshot *s) {
    SlideState *state = memory;
    SNAPSHOT(s, state->cursor.window);
    SNAPSHOT(s, state->cursor.end);
    if (s->version >= 2) {
        SNAPSHOT(s, state->cursor.inherited);
    }
    SNAPSHOT_QUEUE(s, state->events);
    for (uint32_t i = state->events.begin; i < state->events.end; i++) {
        snapshot_event(s, &state->events.items[i].event);
        SNAPSHOT(s, state->events.items[i].steps);
    }
    if (s->version < 2 && QUEUE_COUNT(state->events) > 0) {
        hopping_cursor_inherit(&((Slide *)matcher)->hopping, &state->cursor,
                               moment_of(QUEUE_BACK(state->events).event));
    }
}

Matcher *slide_open(Evaluator *ev, const PatternPlan *plan, Text rule_name,
                    SlideListener listener) {
    static const MatcherKind kind = {.name = "slide",
                                     .version = 1,
                                     .push = push,
                                     .advance = advance,
                                     .finish = finish,
                                     .destroy = destroy,
                                     .serialize = serialize};
    const Pattern *pattern = &plan->pattern;
    Slide *slide = NEW(ev->cx, Slide);
    slide->base = (Matcher){&kind,
                            ev->cx,
                            ev,
                            plan,
                            pattern,
                            rule_name,
                            sizeof(SlideState),
                            .opening_steps = plan->opening_steps};
    slide->listener = listener;
    slide->hopping =
        hopping_aligned(pattern->within, pattern->slide, pattern->origin, ev->time_style.zone);
    if (plan->trends_are_paths) {
        slide->window.ev = ev;
        slide->window.pattern = pattern;
        slide->window.automaton = automaton_make(ev->cx, pattern, false);
        slide->window.arena = arena_make(ev->cx);
        return &slide->base;
    }
    /* The window is the only bound, and a calendar day may be longer than WITHIN. */
    PatternPlan *unbounded = memcpy(NEW(ev->cx, PatternPlan), plan, sizeof *plan);
    unbounded->pattern.within = TIME_NEVER;
    slide->searcher = matcher_open(ev, unbounded, rule_name);
    slide->search_state = memory_zeroed(ev->cx, slide->searcher->state_size);
    return &slide->base;
}
