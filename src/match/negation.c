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

bool negation_is_ready(const Negation *negation, const PartialMatch *partial) {
    EACH (reference, negation->named) {
        if (!partial_match_known(partial, *reference)) {
            return false;
        }
    }
    return true;
}

BufferCursor negation_open(const Negation *negation, PartialMatch *partial, EventBuffer *buffer,
                           Stretch stretch, bool is_backward) {
    Probe probe = NO_PROBE;
    if (event_buffer_is_long(buffer)) {
        /* Only a hit is a failure, so what narrows the search for one is not to blame. */
        uint32_t blamable = partial->blames.count;
        partial->blames.count = 0;
        partial_match_narrow(partial, &probe, &negation->conjuncts, negation->step);
        partial->blames.count = blamable;
    }
    return cursor_open(partial->ev, buffer, stretch, is_backward, &probe);
}

static bool hits(const Negation *negation, PartialMatch *partial, StoredEvent *event) {
    EACH (conjunct, negation->conjuncts) {
        StoredEvent *bound[MAX_REFERENCES];
        for (uint32_t i = 0; i < (*conjunct)->reference_count; i++) {
            Reference reference = (*conjunct)->references[i];
            bound[i] =
                reference.step == negation->step ? event : partial_match_known(partial, reference);
        }
        if (!conjunct_holds(partial->ev, partial->pattern, *conjunct, bound)) {
            return false;
        }
    }
    return true;
}

const StoredEvent *negation_next_hit(const Negation *negation, PartialMatch *partial,
                                     BufferCursor *cursor) {
    for (const Vertex *vertex; (vertex = cursor_peek(cursor, NULL));) {
        cursor_step(cursor);
        partial->work.steps++;
        if (hits(negation, partial, vertex->event)) {
            return vertex->event;
        }
    }
    return NULL;
}

void negation_blame(const Negation *negation, PartialMatch *partial) {
    EACH (reference, negation->named) {
        partial_match_blame_known(partial, *reference);
    }
}
