/* The learner of the window, and of the limits on the gaps between steps. */
#include "tools/learn/search.h"

enum { MAX_DOUBLINGS = 24, MAX_DECLINES = 3, BISECTIONS = 2 };

static int shortest_first(const void *a, const void *b) {
    return COMPARE(((const LearnWindow *)a)->seconds, ((const LearnWindow *)b)->seconds);
}

typedef struct Peak {
    Time window;
    double information;
} Peak;

/* Returns how much the window says. */
static double survey_window(Search *search, Survey *survey, Time window, Peak *peak) {
    EACH (point, survey->curve) {
        if (point->seconds == time_in_seconds(window)) {
            return point->information;
        }
    }
    survey->window = window;
    double information = survey_variables(search, survey);
    ARRAY_PUSH(search->cx, survey->curve, (LearnWindow){time_in_seconds(window), information});
    if (information > peak->information) {
        *peak = (Peak){window, information};
    }
    return information;
}

/* Doubles the window until it has said less a few times over, then looks closer at the peak. */
void survey_windows(Search *search, Survey *survey) {
    const Timeline *timeline = search->timeline;
    Time tick = timeline->tick;
    Peak peak = {0, -1};
    survey_window(search, survey, is_window_given(search) ? search->horizon : 0, &peak);
    Time window = MAX(timeline->span / MAX(timeline->count, 1) / tick, 1) * tick;
    double before = peak.information;
    for (int i = 0, declines = 0; !is_window_given(search) && window <= search->horizon &&
                                  i < MAX_DOUBLINGS && declines < MAX_DECLINES;
         i++, window = time_plus(window, window)) {
        double information = survey_window(search, survey, window, &peak);
        declines = peak.window > 0 && information < before ? declines + 1 : 0;
        before = information;
    }
    for (int i = 0; !is_window_given(search) && i < BISECTIONS; i++) {
        Time middle = peak.window;
        Time reach = middle / (3 << i) / tick * tick;
        survey_window(search, survey, middle - reach, &peak);
        survey_window(search, survey, MIN(time_plus(middle, reach), search->horizon), &peak);
    }
    ARRAY_SORT(survey->curve, shortest_first);
    survey->window = peak.window;
    survey_variables(search, survey);
}

/* What a person would write for a duration from `least` to just under `too_long`. */
Time round_duration(const Search *search, Time least, Time too_long) {
    static const Time steps[] = {7 * DAY,
                                 DAY,
                                 12 * HOUR,
                                 6 * HOUR,
                                 HOUR,
                                 30 * MINUTE,
                                 10 * MINUTE,
                                 5 * MINUTE,
                                 MINUTE,
                                 30 * SECOND,
                                 10 * SECOND,
                                 5 * SECOND,
                                 SECOND,
                                 SECOND / 2,
                                 SECOND / 10,
                                 50 * MILLISECOND,
                                 10 * MILLISECOND,
                                 MILLISECOND,
                                 MILLISECOND / 1000};
    for (size_t i = 0; i < COUNT_OF(steps) && steps[i] >= search->timeline->tick; i++) {
        Time rounded = time_plus(least, floor_modulo(-least, steps[i]));
        if (rounded < too_long) {
            return rounded;
        }
    }
    return least;
}

void sight_least(Search *search, Time duration) {
    Time ticks = duration / search->timeline->tick;
    Sighting sighting = {cell_of_number((double)ticks), .ending = search->endings.count};
    if (search->sightings.count == 0 || ARRAY_LAST(search->sightings).ending != sighting.ending) {
        ARRAY_PUSH(search->cx, search->sightings, sighting);
    } else if ((double)ticks < cell_number(ARRAY_LAST(search->sightings).cell)) {
        ARRAY_LAST(search->sightings) = sighting;
    }
}

/* The greatest sighting that is best let in, and the next; false if there are no sightings. */
static bool fit_bound(Search *search, bool is_negated, Time *last_in, Time *first_out) {
    Sweep sweep = sweep_make(search, is_negated);
    Time tick = search->timeline->tick;
    if (sweep.number_count == 0) {
        return false;
    }
    Span span = sweep_fit_end(&sweep, (Span){0, 0}, (Span){0, sweep.number_count}, false, 0);
    *last_in = (Time)cell_number(sweep_cell(&sweep, span.end - 1)) * tick;
    *first_out = span.end < sweep.number_count
                     ? (Time)cell_number(sweep_cell(&sweep, span.end)) * tick
                     : TIME_NEVER;
    return true;
}

Time fit_duration(Search *search, bool is_negated) {
    Time last_in;
    Time first_out;
    if (!fit_bound(search, is_negated, &last_in, &first_out)) {
        return -1;
    }
    Time too_long = MIN(first_out, time_plus(last_in, last_in / 3 + 1));
    return MIN(round_duration(search, last_in, too_long), search->horizon);
}

static void see_span(const Finder *finder, void *search) {
    uint32_t first = finder->found.end;
    for (uint32_t i = 0; i < finder->lineup.count; i++) {
        first = MIN(first, finder->found.first[finder->lineup.steps[i]]);
    }
    sight_least(search, timeline_time(finder->timeline, finder->found.end) -
                            timeline_time(finder->timeline, first));
}

static void keep_reaches(Draft *draft) {
    for (uint32_t step = 0; step < draft->step_count; step++) {
        if (draft->steps[step].is_negated && draft->steps[step].after == NO_DRAFT_STEP) {
            draft->steps[step].reach = negation_reach(draft, step);
        }
    }
}

void fit_window(Search *search, Draft *draft) {
    Finder finder = finder_make(search->timeline, draft, (Onlooker){0});
    if (is_window_given(search) ||
        (finder.lineup.count == 1 && draft->steps[finder.lineup.steps[0]].repeats == 1)) {
        return;
    }
    Draft wide = *draft;
    keep_reaches(&wide);
    Time typical_gap = search->timeline->span / search->timeline->count + search->timeline->tick;
    wide.window = MIN(time_plus(draft->window, MAX(draft->window, typical_gap)), search->horizon);
    run_trial(search, &wide,
              (Onlooker){see_span, search, .varied = finder.is_greedy ? 0 : finder.lineup.all});
    Time window = fit_duration(search, false);
    draft->window = window >= 0 ? window : draft->window;
}

typedef struct GapWatch {
    Search *search;
    uint32_t step, next;
    int sign; /* -1 to see the longest gap as the least */
} GapWatch;

static void see_gap(const Finder *finder, void *user) {
    const GapWatch *watch = user;
    Time gap = timeline_time(finder->timeline, finder->found.first[watch->next]) -
               timeline_time(finder->timeline, finder->found.last[watch->step]);
    sight_least(watch->search, watch->sign * gap);
}

static void refine_gap(Search *search, Candidate *best, GapWatch watch) {
    Draft draft = best->draft;
    DraftStep *step = &draft.steps[watch.step];
    step->most_gap = watch.sign > 0 ? TIME_NEVER : step->most_gap;
    step->least_gap = watch.sign > 0 ? step->least_gap : 0;
    run_trial(search, &draft, (Onlooker){see_gap, &watch, .varied = 1U << watch.step});
    Time last_in;
    Time first_out;
    if (watch.sign > 0) {
        Time most = fit_duration(search, false);
        step->most_gap = most >= 0 ? most : TIME_NEVER;
    } else if (fit_bound(search, false, &last_in, &first_out) && first_out != TIME_NEVER) {
        step->least_gap = round_duration(search, -first_out + search->timeline->tick, -last_in + 1);
    }
    consider(search, best, &draft);
}

/* Where every gap has a limit, their sum is the window that a person would write. */
static void widen_to_gaps(Search *search, Candidate *best, const Lineup *lineup) {
    Draft draft = best->draft;
    draft.window = 0;
    for (uint32_t i = 0; i + 1 < lineup->count; i++) {
        draft.window = time_plus(draft.window, draft.steps[lineup->steps[i]].most_gap);
    }
    if (lineup->count > 2 && draft.window <= search->horizon && !is_window_given(search)) {
        consider(search, best, &draft);
    }
}

void refine_times(Search *search, Candidate *best) {
    Draft draft = best->draft;
    Draft apart = draft;
    fit_window(search, &draft);
    if (draft.window != apart.window) {
        keep_reaches(&apart);
        apart.window = draft.window;
        consider(search, best, &draft);
        consider(search, best, &apart);
    }
    refine_gaps(search, best);
}

void refine_gaps(Search *search, Candidate *best) {
    Lineup lineup = draft_lineup(&best->draft);
    for (uint32_t i = 0; lineup.is_sequence && i + 1 < lineup.count; i++) {
        GapWatch watch = {search, lineup.steps[i], lineup.steps[i + 1], 1};
        /* With only two events, the window is the limit. */
        if (lineup.count > 2 || best->draft.steps[watch.step].repeats > 1 ||
            is_window_given(search)) {
            refine_gap(search, best, watch);
        }
        watch.sign = -1;
        if (best->counts.wrong > 0 || best->draft.steps[watch.step].least_gap > 0) {
            refine_gap(search, best, watch);
        }
    }
    widen_to_gaps(search, best, &lineup);
}
