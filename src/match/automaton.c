#include "match/automaton.h"

typedef struct Builder {
    Context *cx;
    const Pattern *pattern;
    Automaton *automaton;
    bool counts_from_back;
    uint32_t first_place[MAX_STEPS]; /* with a count of 1 */
    Links *links[MAX_STEPS][MAX_STEPS];
} Builder;

static uint32_t nearest(const Builder *b, StepMask steps) {
    return b->counts_from_back ? last_step_of(steps) : first_step_of(steps);
}

static uint32_t count_cap(const Step *step) {
    return step->longest == UNBOUNDED ? MAX(step->shortest, 1) : step->longest;
}

static uint32_t add_place(Builder *b, uint32_t step) {
    Automaton *automaton = b->automaton;
    ARRAY_PUSH(b->cx, automaton->of_step[step], automaton->places.count);
    ARRAY_PUSH(b->cx, automaton->places, (Place){.step = step});
    return automaton->places.count - 1;
}

static const Links *links_of(Builder *b, uint32_t earlier, uint32_t later) {
    Links **links = &b->links[earlier][later];
    if (!*links) {
        *links = NEW(b->cx, Links);
        **links = links_between(b->cx, b->pattern, earlier, later);
    }
    return *links;
}

static void connect(Builder *b, uint32_t from, uint32_t to) {
    Place *places = b->automaton->places.items;
    uint32_t earlier = b->counts_from_back ? to : from;
    uint32_t later = b->counts_from_back ? from : to;
    uint32_t earlier_step = places[earlier].step;
    uint32_t later_step = places[later].step;
    const Links *links = links_of(b, earlier_step, later_step);
    StepMask negated = b->pattern->negated & steps_after(earlier_step) & steps_before(later_step);
    ARRAY_PUSH(b->cx, places[earlier].later, (Edge){later, links, negated});
    ARRAY_PUSH(b->cx, places[later].earlier, (Edge){earlier, links, negated});
}

static uint32_t place_of_count(Builder *b, uint32_t step, uint32_t count) {
    return b->first_place[step] + MIN(count, count_cap(&b->pattern->steps.items[step])) - 1;
}

static void connect_onward(Builder *b, uint32_t from, uint32_t count) {
    Place *place = &b->automaton->places.items[from];
    const Step *steps = b->pattern->steps.items;
    if (count < steps[place->step].longest) {
        connect(b, from, place_of_count(b, place->step, count + 1));
    }
    if (count < steps[place->step].shortest) {
        return;
    }
    StepMask rest = b->pattern->positive &
                    (b->counts_from_back ? steps_before(place->step) : steps_after(place->step));
    for (uint32_t next; rest; rest ^= STEP_BIT(next)) {
        next = nearest(b, rest);
        connect(b, from, place_of_count(b, next, 1));
        if (steps[next].shortest > 0) {
            return;
        }
    }
    *(b->counts_from_back ? &place->may_open : &place->may_close) = true;
}

Automaton *automaton_make(Context *cx, const Pattern *pattern, bool counts_from_back) {
    Builder *b = NEW(cx, Builder);
    Automaton *automaton = b->automaton = NEW(cx, Automaton);
    b->cx = cx;
    b->pattern = pattern;
    b->counts_from_back = counts_from_back;

    /* Only an entry leads into the first step, so that needs no place for a count of 1. */
    uint32_t least_count[MAX_STEPS];
    EACH_STEP (each, pattern->positive) {
        uint32_t step = (uint32_t)each;
        const Step *counts = &pattern->steps.items[step];
        automaton->links_within[step] = links_of(b, step, step);
        bool loops_at_one = counts->longest == UNBOUNDED && counts->shortest <= 1;
        least_count[step] = step == nearest(b, pattern->positive) && !loops_at_one ? 2 : 1;
        b->first_place[step] = automaton->places.count + 1 - least_count[step];
        for (uint32_t count = least_count[step]; count <= count_cap(counts); count++) {
            add_place(b, step);
        }
    }
    for (StepMask rest = pattern->positive; rest;) {
        uint32_t step = nearest(b, rest);
        uint32_t entry = add_place(b, step);
        Place *place = &automaton->places.items[entry];
        *(counts_from_back ? &place->may_close : &place->may_open) = true;
        ARRAY_PUSH(cx, automaton->entries, (Edge){.place = entry});
        connect_onward(b, entry, 1);
        rest = pattern->steps.items[step].shortest > 0 ? 0 : rest ^ STEP_BIT(step);
    }
    EACH_STEP (step, pattern->positive) {
        for (uint32_t count = least_count[step]; count <= count_cap(&pattern->steps.items[step]);
             count++) {
            connect_onward(b, place_of_count(b, (uint32_t)step, count), count);
        }
    }
    memory_free(cx, b, sizeof *b);
    return automaton;
}
