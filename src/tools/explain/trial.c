/* Tests a pattern's conditions on a partial match, as the manual defines them. */
#include "tools/explain/tracker.h"

void trial_push(Trial *trial, TrackedEvent *entry, uint32_t step) {
    Span *span = &trial->spans[step];
    ARRAY_PUSH(trial->tracker->cx, trial->path, (Bound){entry, step});
    span->begin = span->begin == span->end ? trial->path.count - 1 : span->begin;
    span->end = trial->path.count;
}

void trial_pop(Trial *trial) {
    trial->spans[trial->path.items[--trial->path.count].step].end--;
}

void trial_load(Trial *trial, const Bounds *path) {
    while (trial->path.count > 0) {
        trial_pop(trial);
    }
    EACH (bound, *path) {
        trial_push(trial, bound->entry, bound->step);
    }
}

void trial_bind(Trial *trial, const Conjunct *conjunct) {
    Evaluator *ev = trial->tracker->ev;
    ev->event = NULL;
    ev->bound = conjunct ? trial->bound : NULL;
    ev->bound_count = conjunct ? conjunct->reference_count : 0;
    ev->bound_width = trial->tracker->pattern->columns.count;
}

static bool holds_as_bound(Trial *trial, const Conjunct *conjunct) {
    trial_bind(trial, conjunct);
    bool holds = evaluate_condition(trial->tracker->ev, conjunct->expr);
    trial_bind(trial, NULL);
    trial->tracker->credit--;
    return holds;
}

/* Binds the references to a step as they are at one of its events. False if one has no event. */
static bool bind_step(Trial *trial, const Conjunct *conjunct, uint32_t step, uint32_t place) {
    Span span = trial->spans[step];
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        Pick pick = conjunct->references[i].pick;
        if (conjunct->references[i].step != step) {
            continue;
        }
        if ((pick == PICK_PREVIOUS && place == span.begin) ||
            (pick == PICK_PREDECESSOR && place == 0)) {
            return false;
        }
        uint32_t meant = pick == PICK_FIRST  ? span.begin
                         : pick == PICK_LAST ? span.end - 1
                                             : place - (pick != PICK_EACH);
        trial->bound[i] = trial->path.items[meant].entry->kept;
    }
    return true;
}

/* On every choice of events from the steps in `rest`. */
static bool holds_for_all(Trial *trial, const Conjunct *conjunct, StepMask rest) {
    if (!rest) {
        return holds_as_bound(trial, conjunct);
    }
    uint32_t step = first_step_of(rest);
    Span span = trial->spans[step];
    bool moves = conjunct_picks(conjunct, step) & PICKS_MOVING;
    for (uint32_t place = span.begin; place < span.end && (moves || place == span.begin); place++) {
        if (bind_step(trial, conjunct, step, place) &&
            !holds_for_all(trial, conjunct, rest & (rest - 1))) {
            return false;
        }
    }
    return true;
}

uint32_t trial_test_newest(Trial *trial) {
    uint32_t step = ARRAY_LAST(trial->path).step;
    const StepChecks *checks = &trial->tracker->checks[step];
    for (uint32_t i = 0; i < checks->first_closing; i++) {
        const Conjunct *conjunct = checks->conjuncts.items[i];
        bool is_news =
            trial_count(trial, step) == 1 || conjunct_picks(conjunct, step) & PICKS_MOVING;
        if (is_news && bind_step(trial, conjunct, step, trial->path.count - 1) &&
            !holds_for_all(trial, conjunct, conjunct->steps & ~STEP_BIT(step))) {
            return i;
        }
    }
    return NOT_FOUND;
}

uint32_t trial_test_closing(Trial *trial) {
    const StepChecks *checks = &trial->tracker->checks[ARRAY_LAST(trial->path).step];
    for (uint32_t i = checks->first_closing; i < checks->conjuncts.count; i++) {
        if (!holds_for_all(trial, checks->conjuncts.items[i], checks->conjuncts.items[i]->steps)) {
            return i;
        }
    }
    return NOT_FOUND;
}

static bool hits(Trial *trial, const TrackedEvent *entry, uint32_t step) {
    if (!(entry->steps & STEP_BIT(step))) {
        return false;
    }
    for (uint32_t i = 0; !trial->tracker->pattern->is_ordered && i < trial->path.count; i++) {
        if (trial->path.items[i].entry == entry) {
            return false;
        }
    }
    EACH (each, trial->tracker->checks[step].conjuncts) {
        const Conjunct *conjunct = *each;
        for (uint32_t i = 0; i < conjunct->reference_count; i++) {
            trial->bound[i] = entry->kept;
        }
        if (!holds_for_all(trial, conjunct, conjunct->steps & ~STEP_BIT(step))) {
            return false;
        }
    }
    return true;
}

static TrackedEvent *hit_before(Trial *trial, const TrackedEvent *bound, uint32_t step,
                                int64_t *work) {
    Time floor =
        time_back(entry_time(ARRAY_LAST(trial->path).entry), trial->tracker->pattern->within);
    for (; !bound->follows_gap && bound->previous && entry_time(bound->previous) >= floor;
         bound = bound->previous) {
        ++*work;
        if (hits(trial, bound->previous, step)) {
            return bound->previous;
        }
    }
    return NULL;
}

static TrackedEvent *hit_after(Trial *trial, uint32_t place, uint32_t step, int64_t *work) {
    const TrackedEvent *stop =
        place + 1 < trial->path.count ? trial->path.items[place + 1].entry : NULL;
    Time deadline = attempt_deadline(trial->tracker, trial->path.items->entry);
    for (TrackedEvent *entry = trial->path.items[place].entry->next;
         entry && entry != stop && !entry->follows_gap && entry_time(entry) <= deadline;
         entry = entry->next) {
        ++*work;
        if (hits(trial, entry, step)) {
            return entry;
        }
    }
    return NULL;
}

TrackedEvent *trial_find_hit(Trial *trial, uint32_t *step, int64_t *work) {
    const Pattern *pattern = trial->tracker->pattern;
    EACH_STEP (negated, pattern->negated) {
        *step = (uint32_t)negated;
        uint32_t before = 0;
        EACH_STEP (earlier, pattern->positive & steps_before(*step)) {
            before += trial_count(trial, earlier);
        }
        TrackedEvent *hit = !pattern->is_ordered
                                ? hit_before(trial, ARRAY_LAST(trial->path).entry, *step, work)
                            : before == 0 ? hit_before(trial, trial->path.items->entry, *step, work)
                                          : hit_after(trial, before - 1, *step, work);
        if (hit) {
            return hit;
        }
    }
    return NULL;
}
