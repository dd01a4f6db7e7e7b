#include "match/partial_match.h"

#define NOWHERE UINT32_MAX

PartialMatch partial_match_make(Evaluator *ev, const Pattern *pattern, bool is_backward) {
    PartialMatch partial = {
        .ev = ev, .pattern = pattern, .is_backward = is_backward, .pinned_step = NO_STEP};
    partial.distant = distant_conjuncts(ev->cx, pattern);
    EACH (conjunct, partial.distant) {
        partial.has_tests |= !(*conjunct)->is_implied;
    }
    return partial;
}

/* How far the partial match has come. Closing it counts as one more event. */
static uint32_t progress(const PartialMatch *partial) {
    return partial->events.count + partial->is_closed;
}

/* The pick that is settled only once the partial match has left the step. */
static Pick far_pick(const PartialMatch *partial) {
    return partial->is_backward ? PICK_FIRST : PICK_LAST;
}

static bool is_pinned(const PartialMatch *partial, Reference reference) {
    return reference.step == partial->pinned_step && names_last(partial->pattern, reference);
}

/* Where a reference stands in the partial match, if `s[i]` stands at `each`. */
static uint32_t position_of(const PartialMatch *partial, Reference reference, uint32_t each) {
    Span span = partial->spans[reference.step];
    if (reference.pick == PICK_EACH) {
        return each;
    }
    if (!(PICK_BIT(reference.pick) & PICKS_BEHIND)) {
        return reference.pick == far_pick(partial) ? span.end - 1 : span.begin;
    }
    Span among = reference.pick == PICK_PREVIOUS ? span : (Span){0, partial->events.count};
    uint32_t behind = partial->is_backward ? each + 1 : each - 1;
    return behind >= among.begin && behind < among.end ? behind : NOWHERE;
}

static void blame(PartialMatch *partial, Reference reference, uint32_t each) {
    if (is_pinned(partial, reference)) {
        return;
    }
    uint32_t position = position_of(partial, reference, each);
    partial_match_blame(partial, position, BLAME_EVENT);
    if (reference.pick != PICK_EACH) {
        uint32_t entered = PICK_BIT(reference.pick) & PICKS_BEHIND ? MAX(position, each)
                           : reference.pick == far_pick(partial)   ? position + 1
                                                                   : position;
        partial_match_blame(partial, entered, BLAME_EVENT | BLAME_ENTRY);
    }
}

/* How many of a step's events could stand for `s[i]` in the conjunct when the partial match had
 * come to `reached`. It is at most 1 if the conjunct names only the step's ends. */
static uint32_t choice_count(const PartialMatch *partial, uint32_t step, unsigned picks,
                             uint32_t reached) {
    Span span = partial->spans[step];
    bool is_pinned_step = step == partial->pinned_step;
    unsigned last = PICK_BIT(partial->pattern->steps.items[step].most == 1 ? PICK_EACH : PICK_LAST);
    if (is_pinned_step && picks == last) {
        return reached > 0;
    }
    if (span.begin == span.end || span.begin >= reached ||
        (picks & PICK_BIT(far_pick(partial)) && !is_pinned_step && span.end >= reached)) {
        return 0;
    }
    if (!(picks & PICKS_MOVING)) {
        return 1;
    }
    return MIN(span.end, reached - (partial->is_backward && picks & PICKS_BEHIND)) - span.begin;
}

/* The choices of events for one conjunct: a range for each of its steps. */
typedef struct Choices {
    const Conjunct *conjunct;
    uint32_t step_count;
    uint32_t steps[MAX_REFERENCES], from[MAX_REFERENCES], to[MAX_REFERENCES];
    uint32_t each[MAX_STEPS];
} Choices;

static bool choice_holds(PartialMatch *partial, const Choices *choices) {
    const Conjunct *conjunct = choices->conjunct;
    StoredEvent *bound[MAX_REFERENCES];
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Reference reference = conjunct->references[i];
        if (is_pinned(partial, reference)) {
            bound[i] = partial->pinned;
            continue;
        }
        uint32_t position = position_of(partial, reference, choices->each[reference.step]);
        if (position == NOWHERE) {
            return true;
        }
        bound[i] = partial->events.items[position];
    }
    partial->work.steps++;
    if (conjunct_holds(partial->ev, partial->pattern, conjunct, bound)) {
        return true;
    }
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Reference reference = conjunct->references[i];
        blame(partial, reference, choices->each[reference.step]);
    }
    return false;
}

static bool choices_hold(PartialMatch *partial, Choices *choices, uint32_t chosen) {
    if (chosen == choices->step_count) {
        return choice_holds(partial, choices);
    }
    uint32_t step = choices->steps[chosen];
    for (uint32_t i = choices->from[chosen]; i < choices->to[chosen]; i++) {
        choices->each[step] = partial->spans[step].begin + i;
        if (!choices_hold(partial, choices, chosen + 1)) {
            return false;
        }
    }
    return true;
}

/* The choices with something new in them, by the first step whose choice is new. */
static bool new_choices_hold(PartialMatch *partial, const Conjunct *conjunct) {
    Choices choices;
    uint32_t old[MAX_REFERENCES];
    uint32_t count = 0;
    EACH_STEP (step, conjunct->steps) {
        unsigned picks = conjunct_picks(conjunct, (uint32_t)step);
        choices.steps[count] = (uint32_t)step;
        choices.from[count] = 0;
        choices.to[count] = choice_count(partial, (uint32_t)step, picks, progress(partial));
        old[count] = choice_count(partial, (uint32_t)step, picks, progress(partial) - 1);
        if (choices.to[count++] == 0) {
            return true;
        }
    }
    choices.conjunct = conjunct;
    choices.step_count = count;
    for (uint32_t i = 0; i < count; i++) {
        choices.from[i] = old[i];
        if (old[i] < choices.to[i] && !choices_hold(partial, &choices, 0)) {
            return false;
        }
        choices.from[i] = 0;
        choices.to[i] = old[i];
    }
    return true;
}

bool partial_match_holds(PartialMatch *partial) {
    EACH (conjunct, partial->distant) {
        if (!(*conjunct)->is_implied && !new_choices_hold(partial, *conjunct)) {
            return false;
        }
    }
    return true;
}

StoredEvent *partial_match_known(const PartialMatch *partial, Reference reference) {
    if (is_pinned(partial, reference)) {
        return partial->pinned;
    }
    bool is_one = names_first(partial->pattern, reference) || reference.pick == PICK_LAST;
    if (!is_one ||
        !choice_count(partial, reference.step, PICK_BIT(reference.pick), progress(partial))) {
        return NULL;
    }
    return partial->events
        .items[position_of(partial, reference, partial->spans[reference.step].begin)];
}

void partial_match_blame_known(PartialMatch *partial, Reference reference) {
    blame(partial, reference, partial->spans[reference.step].begin);
}

void partial_match_narrow(PartialMatch *partial, Probe *probe, const Conjuncts *conjuncts,
                          uint32_t step) {
    bool is_entering = partial->spans[step].begin == partial->spans[step].end;
    Pick near_pick = partial->is_backward ? PICK_LAST : PICK_FIRST;
    EACH (each, *conjuncts) {
        const Conjunct *conjunct = *each;
        for (uint32_t side = 0; conjunct->comparison && side < 2; side++) {
            Reference own = conjunct->references[conjunct->sides[side].reference];
            Reference other = conjunct->references[conjunct->sides[!side].reference];
            if (own.step != step ||
                (own.pick != PICK_EACH && !(is_entering && own.pick == near_pick))) {
                continue;
            }
            const StoredEvent *known = partial_match_known(partial, other);
            if (known &&
                probe_narrow(probe, partial->ev, partial->pattern, conjunct, side, known)) {
                partial_match_blame_known(partial, other);
            }
        }
    }
}

static void turn_around(PartialMatch *partial) {
    uint32_t count = partial->events.count;
    for (uint32_t i = 0; i < count / 2; i++) {
        StoredEvent *event = partial->events.items[i];
        partial->events.items[i] = partial->events.items[count - 1 - i];
        partial->events.items[count - 1 - i] = event;
    }
    EACH_STEP (step, partial->pattern->positive) {
        Span span = partial->spans[step];
        partial->spans[step] = (Span){count - span.end, count - span.begin};
    }
}

void partial_match_report(PartialMatch *partial, const Matcher *matcher) {
    if (partial->is_backward) {
        turn_around(partial);
    }
    matcher_report(matcher, partial->events.items, partial->events.count, partial->spans);
    if (partial->is_backward) {
        turn_around(partial);
    }
    work_allow(&partial->work);
}
