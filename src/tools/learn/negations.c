/* The learner of negations: which events are forbidden, where, and how far back. */
#include "tools/learn/search.h"

double share_of_traces(Search *search, const Survey *survey, const DraftStep *step,
                       bool with_mark) {
    double count = 0;
    EACH (end, survey->ends[with_mark]) {
        LookBack trace = survey_trace(search, survey, step->stream, *end);
        bool is_there = false;
        for (uint32_t place; !is_there && look_further(&trace, &place);) {
            is_there = step_accepts(step, search->history, search->timeline->moments[place].row);
        }
        count += is_there;
    }
    return count / MAX(survey->ends[with_mark].count, 1);
}

enum { MAX_BLOCKERS = 256 };

typedef struct NegationWatch {
    Search *search;
    uint32_t step;
    Time reach;
} NegationWatch;

/* Of an ending's matches, the one with the fewest events in its way stands for all. */
static void see_blockers(const Finder *finder, void *user) {
    const NegationWatch *watch = user;
    Search *search = watch->search;
    Sightings *sightings = &search->sightings;
    uint32_t ending = search->endings.count;
    uint32_t old_end = sightings->count;
    uint32_t old_first = old_end;
    while (old_first > 0 && sightings->items[old_first - 1].ending == ending) {
        old_first--;
    }
    LookBack zone = finder_zone(finder, watch->step, watch->reach);
    for (uint32_t place;
         sightings->count - old_end < MAX_BLOCKERS && look_further(&zone, &place);) {
        if (finder_is_hit_by(finder, watch->step, place)) {
            ARRAY_PUSH(search->cx, *sightings, (Sighting){.ending = ending, .place = place});
        }
    }
    uint32_t count = sightings->count - old_end;
    if (finder->match_count == 0 || count >= old_end - old_first) {
        sightings->count = finder->match_count == 0 ? sightings->count : old_end;
        return;
    }
    memmove(sightings->items + old_first, sightings->items + old_end, count * sizeof(Sighting));
    sightings->count = old_first + count;
}

static Counts sight_blockers(Search *search, const Draft *draft, uint32_t step, Time reach) {
    const DraftStep *negated = &draft->steps[step];
    uint32_t varied = (negated->after != NO_DRAFT_STEP ? 1U << negated->after : 0) |
                      (negated->until != NO_DRAFT_STEP ? 1U << negated->until : 0);
    for (const Join *join = draft->joins; join < draft->joins + draft->join_count; join++) {
        if (join->steps[0] == step || join->steps[1] == step) {
            varied |= 1U << join->steps[join->steps[0] == step];
        }
    }
    return run_trial(
        search, draft,
        (Onlooker){see_blockers, &(NegationWatch){search, step, reach}, varied, 1U << step});
}

Counts sight_negated_step(Search *search, const Draft *draft, uint32_t step) {
    return sight_blockers(search, draft, step, negation_reach(draft, step));
}

static void refine_zone(Search *search, Candidate *best, uint32_t step) {
    Lineup lineup = draft_lineup(&best->draft);
    for (uint32_t until = 0; lineup.is_sequence && until < lineup.count; until++) {
        for (uint32_t from = 0; from <= until; from++) {
            Draft draft = best->draft;
            draft.steps[step].after = from == 0 ? NO_DRAFT_STEP : lineup.steps[from - 1];
            draft.steps[step].until =
                until + 1 == lineup.count ? NO_DRAFT_STEP : lineup.steps[until];
            consider(search, best, &draft);
        }
    }
}

static void refine_reach(Search *search, Candidate *best, uint32_t step) {
    const Timeline *timeline = search->timeline;
    Draft draft = best->draft;
    Time reach = MAX(MAX(negation_reach(&draft, step), draft.window), timeline->tick);
    sight_blockers(search, &draft, step, MIN(time_plus(reach, reach), search->horizon));
    EACH (sighting, search->sightings) {
        Time ticks = (timeline_time(timeline, search->endings.items[sighting->ending].place) -
                      timeline_time(timeline, sighting->place)) /
                     timeline->tick;
        sighting->cell = cell_of_number((double)ticks);
    }
    reach = fit_duration(search, true);
    if (reach < 0) {
        return;
    }
    draft.steps[step].reach = reach;
    consider(search, best, &draft);
    if (!is_window_given(search)) {
        draft.window = reach;
        consider(search, best, &draft);
    }
}

void refine_negation(Search *search, Candidate *best, uint32_t step) {
    refine_zone(search, best, step);
    if (best->draft.steps[step].after == NO_DRAFT_STEP) {
        refine_reach(search, best, step);
    }
}
