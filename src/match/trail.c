#include "match/trail.h"

#define NOWHERE UINT32_MAX

Trail trail_make(Evaluator *ev, const Pattern *pattern, bool is_backward) {
    Trail trail = {
        .ev = ev, .pattern = pattern, .is_backward = is_backward, .pinned_step = NO_STEP};
    trail.distant = distant_conjuncts(ev->cx, pattern);
    EACH (conjunct, trail.distant) {
        trail.has_tests |= !(*conjunct)->is_implied;
    }
    return trail;
}

/* How far the trail has come. Closing it counts as one more event. */
static uint32_t progress(const Trail *trail) {
    return trail->events.count + trail->is_closed;
}

/* The pick that is settled only once the trail has left the step. */
static Pick far_pick(const Trail *trail) {
    return trail->is_backward ? PICK_FIRST : PICK_LAST;
}

static bool is_pinned(const Trail *trail, Reference reference) {
    return reference.step == trail->pinned_step && names_last(trail->pattern, reference);
}

/* Where a reference stands on the trail, if `s[i]` stands at `each`. */
static uint32_t place_of(const Trail *trail, Reference reference, uint32_t each) {
    Span span = trail->spans[reference.step];
    if (reference.pick == PICK_EACH) {
        return each;
    }
    if (!(PICK_BIT(reference.pick) & PICKS_BEHIND)) {
        return reference.pick == far_pick(trail) ? span.end - 1 : span.begin;
    }
    Span among = reference.pick == PICK_PREVIOUS ? span : (Span){0, trail->events.count};
    uint32_t behind = trail->is_backward ? each + 1 : each - 1;
    return behind >= among.begin && behind < among.end ? behind : NOWHERE;
}

static void blame(Trail *trail, Reference reference, uint32_t each) {
    if (is_pinned(trail, reference)) {
        return;
    }
    uint32_t place = place_of(trail, reference, each);
    trail_blame(trail, place, BLAME_EVENT);
    if (reference.pick != PICK_EACH) {
        uint32_t entered = PICK_BIT(reference.pick) & PICKS_BEHIND ? MAX(place, each)
                           : reference.pick == far_pick(trail)     ? place + 1
                                                                   : place;
        trail_blame(trail, entered, BLAME_EVENT | BLAME_ENTRY);
    }
}

/* How many of a step's events could stand for `s[i]` in the conjunct when the trail had come to
 * `reached`. It is at most 1 if the conjunct names only the step's ends. */
static uint32_t choice_count(const Trail *trail, uint32_t step, unsigned picks, uint32_t reached) {
    Span span = trail->spans[step];
    bool is_pinned_step = step == trail->pinned_step;
    unsigned last = PICK_BIT(trail->pattern->steps.items[step].most == 1 ? PICK_EACH : PICK_LAST);
    if (is_pinned_step && picks == last) {
        return reached > 0;
    }
    if (span.begin == span.end || span.begin >= reached ||
        (picks & PICK_BIT(far_pick(trail)) && !is_pinned_step && span.end >= reached)) {
        return 0;
    }
    if (!(picks & PICKS_MOVING)) {
        return 1;
    }
    return MIN(span.end, reached - (trail->is_backward && picks & PICKS_BEHIND)) - span.begin;
}

/* The choices of events for one conjunct: a range for each of its steps. */
typedef struct Choices {
    const Conjunct *conjunct;
    uint32_t step_count;
    uint32_t steps[MAX_REFERENCES], from[MAX_REFERENCES], to[MAX_REFERENCES];
    uint32_t each[MAX_STEPS];
} Choices;

static bool choice_holds(Trail *trail, const Choices *choices) {
    const Conjunct *conjunct = choices->conjunct;
    StoredEvent *bound[MAX_REFERENCES];
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Reference reference = conjunct->references[i];
        if (is_pinned(trail, reference)) {
            bound[i] = trail->pinned;
            continue;
        }
        uint32_t place = place_of(trail, reference, choices->each[reference.step]);
        if (place == NOWHERE) {
            return true;
        }
        bound[i] = trail->events.items[place];
    }
    trail->work++;
    if (conjunct_holds(trail->ev, trail->pattern, conjunct, bound)) {
        return true;
    }
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Reference reference = conjunct->references[i];
        blame(trail, reference, choices->each[reference.step]);
    }
    return false;
}

static bool choices_hold(Trail *trail, Choices *choices, uint32_t chosen) {
    if (chosen == choices->step_count) {
        return choice_holds(trail, choices);
    }
    uint32_t step = choices->steps[chosen];
    for (uint32_t i = choices->from[chosen]; i < choices->to[chosen]; i++) {
        choices->each[step] = trail->spans[step].begin + i;
        if (!choices_hold(trail, choices, chosen + 1)) {
            return false;
        }
    }
    return true;
}

/* The choices with something new in them, by the first step whose choice is new. */
static bool new_choices_hold(Trail *trail, const Conjunct *conjunct) {
    Choices choices;
    uint32_t old[MAX_REFERENCES];
    uint32_t count = 0;
    EACH_STEP (step, conjunct->steps) {
        unsigned picks = conjunct_picks(conjunct, (uint32_t)step);
        choices.steps[count] = (uint32_t)step;
        choices.from[count] = 0;
        choices.to[count] = choice_count(trail, (uint32_t)step, picks, progress(trail));
        old[count] = choice_count(trail, (uint32_t)step, picks, progress(trail) - 1);
        if (choices.to[count++] == 0) {
            return true;
        }
    }
    choices.conjunct = conjunct;
    choices.step_count = count;
    for (uint32_t i = 0; i < count; i++) {
        choices.from[i] = old[i];
        if (old[i] < choices.to[i] && !choices_hold(trail, &choices, 0)) {
            return false;
        }
        choices.from[i] = 0;
        choices.to[i] = old[i];
    }
    return true;
}

bool trail_holds(Trail *trail) {
    EACH (conjunct, trail->distant) {
        if (!(*conjunct)->is_implied && !new_choices_hold(trail, *conjunct)) {
            return false;
        }
    }
    return true;
}

StoredEvent *trail_known(const Trail *trail, Reference reference) {
    if (is_pinned(trail, reference)) {
        return trail->pinned;
    }
    bool is_one = names_first(trail->pattern, reference) || reference.pick == PICK_LAST;
    if (!is_one ||
        !choice_count(trail, reference.step, PICK_BIT(reference.pick), progress(trail))) {
        return NULL;
    }
    return trail->events.items[place_of(trail, reference, trail->spans[reference.step].begin)];
}

void trail_blame_known(Trail *trail, Reference reference) {
    blame(trail, reference, trail->spans[reference.step].begin);
}

void trail_narrow(Trail *trail, Probe *probe, const Conjuncts *conjuncts, uint32_t step) {
    bool is_entering = trail->spans[step].begin == trail->spans[step].end;
    Pick near_pick = trail->is_backward ? PICK_LAST : PICK_FIRST;
    EACH (each, *conjuncts) {
        const Conjunct *conjunct = *each;
        for (uint32_t side = 0; conjunct->comparison && side < 2; side++) {
            Reference own = conjunct->references[conjunct->sides[side].reference];
            Reference other = conjunct->references[conjunct->sides[!side].reference];
            if (own.step != step ||
                (own.pick != PICK_EACH && !(is_entering && own.pick == near_pick))) {
                continue;
            }
            const StoredEvent *known = trail_known(trail, other);
            if (known && probe_narrow(probe, trail->ev, trail->pattern, conjunct, side, known)) {
                trail_blame_known(trail, other);
            }
        }
    }
}

static void turn_around(Trail *trail) {
    uint32_t count = trail->events.count;
    for (uint32_t i = 0; i < count / 2; i++) {
        StoredEvent *event = trail->events.items[i];
        trail->events.items[i] = trail->events.items[count - 1 - i];
        trail->events.items[count - 1 - i] = event;
    }
    EACH_STEP (step, trail->pattern->positive) {
        Span span = trail->spans[step];
        trail->spans[step] = (Span){count - span.end, count - span.begin};
    }
}

void trail_report(Trail *trail, const Matcher *matcher) {
    if (trail->is_backward) {
        turn_around(trail);
    }
    matcher_report(matcher, trail->events.items, trail->events.count, trail->spans);
    if (trail->is_backward) {
        turn_around(trail);
    }
    trail->work = 0;
}
