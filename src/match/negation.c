#include "match/negation.h"

Negation negation_make(Context *cx, const Pattern *pattern, uint32_t step) {
    Negation negation = {.step = step};
    EACH (conjunct, pattern->conjuncts) {
        if (!(conjunct->steps & STEP_BIT(step))) {
            continue;
        }
        ARRAY_PUSH(cx, negation.conjuncts, conjunct);
        for (uint32_t i = 0; i < conjunct->reference_count; i++) {
            if (conjunct->references[i].step != step) {
                ARRAY_PUSH(cx, negation.named, conjunct->references[i]);
            }
        }
    }
    return negation;
}

bool negation_is_ready(const Negation *negation, const Trail *trail) {
    EACH (reference, negation->named) {
        if (!trail_known(trail, *reference)) {
            return false;
        }
    }
    return true;
}

Cursor negation_open(const Negation *negation, Trail *trail, Lane *lane, Stretch stretch,
                     bool is_backward) {
    Probe probe = NO_PROBE;
    if (lane_is_long(lane)) {
        /* Only a hit is a failure, so what narrows the search for one is not to blame. */
        uint32_t blamable = trail->blames.count;
        trail->blames.count = 0;
        trail_narrow(trail, &probe, &negation->conjuncts, negation->step);
        trail->blames.count = blamable;
    }
    return cursor_open(trail->ev, lane, stretch, is_backward, &probe);
}

static bool hits(const Negation *negation, Trail *trail, StoredEvent *event) {
    EACH (conjunct, negation->conjuncts) {
        StoredEvent *bound[MAX_REFERENCES];
        for (uint32_t i = 0; i < (*conjunct)->reference_count; i++) {
            Reference reference = (*conjunct)->references[i];
            bound[i] = reference.step == negation->step ? event : trail_known(trail, reference);
        }
        if (!conjunct_holds(trail->ev, trail->pattern, *conjunct, bound)) {
            return false;
        }
    }
    return true;
}

const StoredEvent *negation_next_hit(const Negation *negation, Trail *trail, Cursor *cursor) {
    for (const Vertex *vertex; (vertex = cursor_peek(cursor, NULL));) {
        cursor_step(cursor);
        trail->work++;
        if (hits(negation, trail, vertex->event)) {
            return vertex->event;
        }
    }
    return NULL;
}

void negation_blame(const Negation *negation, Trail *trail) {
    EACH (reference, negation->named) {
        trail_blame_known(trail, *reference);
    }
}
