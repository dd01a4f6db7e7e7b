#include "tools/learn/finder.h"

/* For one end. A draft that needs more is taken not to match there, and so is passed over. */
enum { MAX_WORK = 5000, MAX_MATCHES_SEEN = 256 };

Finder finder_make(const Timeline *timeline, const Draft *draft, Onlooker onlooker) {
    Finder finder = {timeline, draft, draft_lineup(draft), .onlooker = onlooker};
    finder.is_greedy = finder.lineup.is_sequence && draft->join_count == 0;
    for (uint32_t i = 0; i < draft->step_count; i++) {
        const DraftStep *step = &draft->steps[i];
        finder.is_greedy &= !step->is_negated && !step->least_gap && step->most_gap == TIME_NEVER;
    }
    return finder;
}

static bool is_taken(const Finder *finder, uint32_t place) {
    for (uint32_t steps = finder->bound; steps; steps &= steps - 1) {
        int step = __builtin_ctz(steps);
        if (place >= finder->found.first[step] && place <= finder->found.last[step]) {
            return true;
        }
    }
    return false;
}

/* The step's own conditions, and its joins with the steps that are bound. Each event of a repeated
 * step must agree with its last, even while the other side is not known. */
static bool fits(const Finder *finder, uint32_t step, uint32_t place) {
    const Timeline *timeline = finder->timeline;
    const Draft *draft = finder->draft;
    if (!step_accepts(&draft->steps[step], timeline->history, timeline->moments[place].row)) {
        return false;
    }
    for (const Join *join = draft->joins; join < draft->joins + draft->join_count; join++) {
        int side = join->steps[1] == step;
        int other = finder->bound >> step & 1 ? side : !side;
        if (join->steps[side] != step || !(finder->bound >> join->steps[other] & 1)) {
            continue;
        }
        Cell cell = timeline_cell(timeline, join->columns[side], place);
        if (cell == NULL_CELL || cell != timeline_cell(timeline, join->columns[other],
                                                       finder->found.last[join->steps[other]])) {
            return false;
        }
    }
    return true;
}

LookBack finder_zone(const Finder *finder, uint32_t step, Time reach) {
    const DraftStep *negated = &finder->draft->steps[step];
    const Found *found = &finder->found;
    bool is_open = negated->after == NO_DRAFT_STEP;
    return look_back(finder->timeline, negated->stream,
                     is_open ? finder->key_start : found->last[negated->after] + 1,
                     negated->until == NO_DRAFT_STEP ? found->end : found->first[negated->until],
                     time_back(timeline_time(finder->timeline, found->end), reach));
}

bool finder_is_hit_by(const Finder *finder, uint32_t step, uint32_t place) {
    return fits(finder, step, place) && !is_taken(finder, place);
}

static bool is_forbidden(Finder *finder) {
    for (uint32_t step = 0; step < finder->draft->step_count; step++) {
        if (!finder->draft->steps[step].is_negated || finder->onlooker.waived >> step & 1) {
            continue;
        }
        LookBack look = finder_zone(finder, step, negation_reach(finder->draft, step));
        for (uint32_t place; look_further(&look, &place);) {
            if (--finder->work_left < 0 || finder_is_hit_by(finder, step, place)) {
                return true;
            }
        }
    }
    return false;
}

static bool bind_from(Finder *finder, uint32_t depth);

/* Binds the step at this depth to the event at `last`, and to the latest before it if it repeats.
 */
static bool bind_at(Finder *finder, uint32_t depth, uint32_t last) {
    uint32_t step = finder->agenda[depth];
    const DraftStep *wanted = &finder->draft->steps[step];
    finder->found.first[step] = finder->found.last[step] = last;
    finder->bound |= 1U << step;
    uint32_t missing = wanted->repeats - 1;
    if (missing > 0) {
        LookBack look =
            look_back(finder->timeline, wanted->stream, finder->key_start, last, finder->earliest);
        for (uint32_t place;
             missing > 0 && --finder->work_left > 0 && look_further(&look, &place);) {
            if (fits(finder, step, place)) {
                finder->found.first[step] = place;
                missing--;
            }
        }
    }
    bool matches = missing == 0 && bind_from(finder, depth + 1);
    finder->bound &= ~(1U << step);
    return matches;
}

static bool wants_more(const Finder *finder) {
    return (finder->onlooker.varied & ~finder->bound) && finder->match_count < MAX_MATCHES_SEEN;
}

static bool bind_from(Finder *finder, uint32_t depth) {
    if (depth == finder->lineup.count) {
        if (is_forbidden(finder)) {
            return false;
        }
        if (finder->onlooker.see) {
            finder->onlooker.see(finder, finder->onlooker.user);
        }
        finder->match_count++;
        return true;
    }
    const Timeline *timeline = finder->timeline;
    uint32_t step = finder->agenda[depth];
    const DraftStep *wanted = &finder->draft->steps[step];
    uint32_t next = finder->found.end;
    for (uint32_t i = 0; i < depth; i++) {
        if (finder->draft->steps[finder->agenda[i]].earlier >> step & 1) {
            next = MIN(next, finder->found.first[finder->agenda[i]]);
        }
    }
    Time next_time = timeline_time(timeline, next);
    LookBack look = look_back(timeline, wanted->stream, finder->key_start, next,
                              MAX(finder->earliest, time_back(next_time, wanted->most_gap)));
    bool matches = false;
    for (uint32_t place; --finder->work_left > 0 && look_further(&look, &place);) {
        if (next_time - timeline_time(timeline, place) < wanted->least_gap ||
            !fits(finder, step, place) || is_taken(finder, place)) {
            continue;
        }
        bool matches_here = bind_at(finder, depth, place);
        matches |= matches_here;
        if (matches_here ? !wants_more(finder) : finder->is_greedy) {
            break;
        }
    }
    return matches;
}

bool finder_matches_at(Finder *finder, uint32_t place) {
    Moment moment = finder->timeline->moments[place];
    finder->match_count = 0;
    for (uint32_t ends = finder->lineup.ends; ends; ends &= ends - 1) {
        uint32_t end = (uint32_t)__builtin_ctz(ends);
        const DraftStep *step = &finder->draft->steps[end];
        if (step->stream != moment.stream ||
            !step_accepts(step, finder->timeline->history, moment.row)) {
            continue;
        }
        uint32_t depth = 0;
        finder->agenda[depth++] = (uint8_t)end;
        for (uint32_t i = finder->lineup.count; i-- > 0;) {
            if (finder->lineup.steps[i] != end) {
                finder->agenda[depth++] = finder->lineup.steps[i];
            }
        }
        finder->found.end = place;
        finder->key_start = timeline_key_start(finder->timeline, place);
        finder->earliest = time_back(moment.time, finder->draft->window);
        finder->work_left = MAX_WORK;
        bool matches = bind_at(finder, 0, place);
        finder->work_done += (uint64_t)(MAX_WORK - finder->work_left);
        if (matches && !wants_more(finder)) {
            break;
        }
    }
    return finder->match_count > 0;
}
