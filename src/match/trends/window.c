#include "match/trends/window.h"

/* Conditions on a step's first or last event alone. */
static void test_gates(TrendWindow *window) {
    window->may_enter = window->may_leave = NULL;
    EACH (conjunct, window->pattern->conjuncts) {
        if (!conjunct_is_gate(conjunct)) {
            continue;
        }
        StepMask **masks =
            conjunct->references->pick == PICK_FIRST ? &window->may_enter : &window->may_leave;
        bool is_new = !*masks;
        *masks = is_new ? ARENA_ARRAY(&window->arena, StepMask, window->event_count) : *masks;
        for (uint32_t i = 0; i < window->event_count; i++) {
            StepMask *mask = &(*masks)[i];
            *mask = is_new ? window->events[i].steps : *mask;
            if (*mask & conjunct->steps &&
                !conjunct_holds_in_full(window->ev, window->pattern, conjunct,
                                        &window->events[i].event)) {
                *mask ^= conjunct->steps;
            }
        }
    }
}

static Passage *need_passage(TrendWindow *window, uint32_t from, uint32_t to, const Links *links) {
    Passage **passage = &window->passages[from][to];
    if (!*passage) {
        *passage = passage_build(window, from, to, links);
    }
    return *passage;
}

/* Where a target stands, as far as reaches can tell. */
static uint32_t position_of(const Passage *passage, uint32_t target) {
    return passage->has_range ? passage->positions[target]
                              : passage->class_begins[passage->target_classes[target]];
}

/* The events that some chain of the first step leads to. */
static void find_earlier(TrendWindow *window, Passage *passage) {
    bool *has_earlier = window->has_earlier =
        ARENA_ZEROED(&window->arena, bool, window->event_count);
    uint32_t *reached = ARENA_ZEROED(&window->arena, uint32_t, passage->class_count);
    for (uint32_t event = 0, source = 0; event < window->event_count; event++) {
        for (; passage_earliest(passage, source) <= event; source++) {
            if (passage->source_classes[source] == NO_CLASS ||
                !(has_earlier[source] || may_enter(window, source, passage->from_step))) {
                continue;
            }
            Span reach = passage_reach(passage, source);
            uint32_t *end = &reached[passage->source_classes[source]];
            *end = MAX(*end, reach.end);
            for (uint32_t next = source;
                 !passage->is_exact &&
                 (next = passage_next(window, passage, source, reach, next + 1)) != NO_EVENT;) {
                has_earlier[next] = true;
            }
        }
        uint32_t class = passage->target_classes[event];
        has_earlier[event] |=
            passage->is_exact && class != NO_CLASS && position_of(passage, event) < reached[class];
    }
}

/* The events from which some chain of the last step leads on to an end. */
static void find_later(TrendWindow *window, Passage *passage) {
    bool *has_later = window->has_later = ARENA_ZEROED(&window->arena, bool, window->event_count);
    uint32_t *nearest = ARENA_ARRAY(&window->arena, uint32_t, passage->class_count);
    memset(nearest, 0xFF, passage->class_count * sizeof *nearest);
    for (uint32_t event = window->event_count, target = event; event-- > 0;) {
        while (target > passage_earliest(passage, event)) {
            uint32_t class = passage->target_classes[--target];
            if (class != NO_CLASS &&
                (has_later[target] || may_leave(window, target, passage->to_step))) {
                nearest[class] = MIN(nearest[class], position_of(passage, target));
            }
        }
        Span reach = passage_reach(passage, event);
        has_later[event] = passage->is_exact && reach.end > 0 &&
                           nearest[passage->source_classes[event]] < reach.end;
        for (uint32_t next = event;
             !passage->is_exact && !has_later[event] &&
             (next = passage_next(window, passage, event, reach, next + 1)) != NO_EVENT;) {
            has_later[event] = has_later[next] || may_leave(window, next, passage->to_step);
        }
    }
}

/* A repeated step has a passage to itself even if HAVING lets no trend take it, since it still
 * decides which trends are whole. */
static void build_for_whole_trends(TrendWindow *window) {
    uint32_t last = window->pattern->steps.count - 1;
    for (uint32_t step = 0; step <= last; step++) {
        if (window->pattern->steps.items[step].most > 1) {
            need_passage(window, step, step, window->automaton->links_within[step]);
        }
    }
    if (window->passages[0][0]) {
        find_earlier(window, window->passages[0][0]);
    }
    if (window->passages[last][last]) {
        find_later(window, window->passages[last][last]);
    }
}

void trend_window_build(TrendWindow *window, const Fitting *events, uint32_t count) {
    uint32_t step_count = window->pattern->steps.count;
    arena_reset(&window->arena);
    window->events = events;
    window->event_count = count;
    window->place_count = window->automaton->places.count;

    window->has_earlier = window->has_later = NULL;
    window->reduction = NULL;
    if (((uint64_t)count + 1) * window->place_count >= UINT32_MAX) {
        fail(window->ev->cx, FAILURE_RUNNING,
             "a window's %u events times its pattern's %u counts are past the limit of 4 billion",
             count, window->place_count);
    }
    for (uint32_t step = 0; step < step_count; step++) {
        memset(window->passages[step], 0, step_count * sizeof(Passage *));
    }
    test_gates(window);
    EACH (place, window->automaton->places) {
        EACH (edge, place->later) {
            need_passage(window, place->step, trend_place(window, edge->place)->step, edge->links);
        }
    }
    if (window->pattern->selection != SELECT_ALL) {
        build_for_whole_trends(window);
    }
}

void add_successors(TrendWindow *window, uint32_t node, uint32_t least, uint32_t most,
                    Indexes *found) {
    if (window->pattern->selection == SELECT_COMPLETE) {
        add_nearest_successors(window, node, least, most, found);
        return;
    }
    uint32_t event = node / window->place_count;
    const Place *place = trend_place(window, node % window->place_count);
    uint32_t next[MAX_STEPS];
    for (uint32_t i = 0; i < place->later.count; i++) {
        const Edge *edge = &place->later.items[i];
        Passage *passage = passage_of(window, place, edge);
        uint32_t from = least / window->place_count + (edge->place < least % window->place_count);
        next[i] = passage_next(window, passage, event, passage_reach(passage, event), from);
    }
    for (; most > 0 && place->later.count > 0; most--) {
        uint32_t first = 0;
        for (uint32_t i = 1; i < place->later.count; i++) {
            first = next[i] < next[first] ? i : first;
        }
        if (next[first] == NO_EVENT) {
            return;
        }
        const Edge *edge = &place->later.items[first];
        Passage *passage = passage_of(window, place, edge);
        ARRAY_PUSH(window->ev->cx, *found, next[first] * window->place_count + edge->place);
        next[first] =
            passage_next(window, passage, event, passage_reach(passage, event), next[first] + 1);
    }
}
