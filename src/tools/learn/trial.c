/* Trials of drafts, and what their counts are worth. */
#include "tools/learn/search.h"

/* These keep a trial's cost from growing with the history, but for drafts that are nearly right. */
enum {
    MAX_SAMPLED_MARKS = 4000,
    MIN_SAMPLED_MARKS = 300,
    MAX_RIGHT_ENDINGS = 10000,
    MAX_WRONG_ENDINGS = 4000,
    MAX_WORK_ON_WRONG = 2000000,
    MARKS_IN_RUN = 16,
    SLICE_BITS = 10,
};

enum { MIN_BOUND_BITS = 2, MAX_BOUND_BITS = 8 };

/* A window that holds this many events of the rarest stream is too long to say anything. */
enum { SATURATING_EVENTS = 128 };

static Time default_horizon(const Timeline *timeline) {
    uint32_t rarest = UINT32_MAX;
    for (uint32_t stream = 0; stream < timeline->history->tracks.count; stream++) {
        uint32_t count = timeline->lanes[stream].places.count;
        rarest = count > 0 ? MIN(rarest, count) : rarest;
    }
    double part = (double)SATURATING_EVENTS * MAX(timeline->keys.count, 1) / rarest;
    return MAX((Time)((double)timeline->span * MIN(part, 0.5)), timeline->tick);
}

void search_init(Search *search, Timeline *timeline, const LearnSettings *settings) {
    History *history = timeline->history;
    *search = (Search){history->cx, history, timeline, settings, .arena = arena_make(history->cx)};
    Time given = MIN(settings->within, settings->max_within);
    search->horizon = given != TIME_NEVER ? given : default_horizon(timeline);
    double marks = MAX(timeline->marks.all.count, 1);
    double events = 0;
    double right = 0;
    double busiest = 1;
    for (uint32_t stream = 0; stream < history->tracks.count; stream++) {
        events += timeline->lanes[stream].places.count;
        right += timeline->lanes[stream].right.count;
        busiest = MAX(busiest, timeline->lanes[stream].right.count);
    }
    search->chance = search->base_rate = (right + 0.5) / (events + 1);
    search->share = MAX(MAX_RIGHT_ENDINGS / busiest, MIN_SAMPLED_MARKS / marks);
    search->share = MIN(MIN(search->share, MAX_SAMPLED_MARKS / marks), 1);
    /* Few marks can place a bound only roughly, and a rough one is short. */
    search->bound_bits = MIN(MAX(log2(marks) - 3, MIN_BOUND_BITS), MAX_BOUND_BITS);
    search->is_open = ARENA_ARRAY(&search->arena, bool, timeline->marks.all.count + 1);
    search->partners = ARENA_ZEROED(&search->arena, uint32_t, timeline->marks.all.count + 1);
    open_marks(search);
}

void search_destroy(Search *search) {
    Context *cx = search->cx;
    ARRAY_FREE(cx, search->endings);
    ARRAY_FREE(cx, search->sightings);
    ARRAY_FREE(cx, search->sorted);
    ARRAY_FREE(cx, search->spare);
    ARRAY_FREE(cx, search->groups);
    ARRAY_FREE(cx, search->hits);
    ARRAY_FREE(cx, search->examples);
    ARRAY_FREE(cx, search->leaves);
    arena_destroy(&search->arena);
}

/* In runs, since one detection may be right about several neighbouring marks. */
void open_marks(Search *search) {
    for (uint32_t mark = 0; mark < search->timeline->marks.all.count; mark++) {
        uint32_t run = mark / MARKS_IN_RUN;
        search->is_open[mark] = ceil((run + 1) * search->share) > ceil(run * search->share);
    }
}

Counts close_marks_of(Search *search, const Draft *draft) {
    Counts counts = run_trial(search, draft, (Onlooker){0});
    EACH (ending, search->endings) {
        for (uint32_t mark = ending->marks.first; mark < ending->marks.end; mark++) {
            search->is_open[mark] = false;
        }
    }
    return counts;
}

void count_no_ending(Search *search) {
    search->tally = (Counts){0};
    EACH (ending, search->endings) {
        for (uint32_t mark = ending->marks.first; mark < ending->marks.end; mark++) {
            search->partners[mark] = 0;
        }
    }
}

void count_ending(Search *search, const Ending *ending, int change) {
    if (!is_right_ending(ending)) {
        search->tally.wrong += change * search->wrong_weight;
        return;
    }
    search->tally.right += change;
    for (uint32_t mark = ending->marks.first; mark < ending->marks.end; mark++) {
        search->partners[mark] += (uint32_t)change;
        if (search->is_open[mark] && search->partners[mark] == (change > 0)) {
            search->tally.found += change;
        }
    }
}

static void try_right_endings(Search *search, Finder *finder, const StreamLane *lane) {
    EACH (ending, lane->right) {
        if (memchr(search->is_open + ending->marks.first, true,
                   ending->marks.end - ending->marks.first) &&
            finder_matches_at(finder, ending->place)) {
            ARRAY_PUSH(search->cx, search->endings, *ending);
        }
    }
}

static void try_wrong_endings(Search *search, Finder *finder, const StreamLane *lane,
                              uint64_t slice) {
    uint64_t count = lane->places.count;
    for (uint64_t i = count * slice >> SLICE_BITS; i < count * (slice + 1) >> SLICE_BITS; i++) {
        uint32_t place = lane->places.items[i];
        if (!timeline_is_right(search->timeline, place) && finder_matches_at(finder, place)) {
            ARRAY_PUSH(search->cx, search->endings, (Ending){.place = place});
        }
    }
}

/* With their bits reversed, the first few turns already spread over the whole history. */
static uint32_t slice_of_turn(uint32_t turn) {
    uint32_t slice = 0;
    for (int bit = 0; bit < SLICE_BITS; bit++) {
        slice = slice << 1 | (turn >> bit & 1);
    }
    return slice;
}

Counts run_trial(Search *search, const Draft *draft, Onlooker onlooker) {
    Finder finder = finder_make(search->timeline, draft, onlooker);
    const StreamLane *lanes[MAX_DRAFT_STEPS];
    uint32_t lane_count = 0;
    for (uint32_t ends = finder.lineup.ends; ends; ends &= ends - 1) {
        lanes[lane_count] = &search->timeline->lanes[draft->steps[__builtin_ctz(ends)].stream];
        uint32_t same = 0;
        while (lanes[same] != lanes[lane_count]) {
            same++;
        }
        lane_count += same == lane_count;
    }
    search->endings.count = search->sightings.count = 0;
    for (uint32_t i = 0; i < lane_count; i++) {
        try_right_endings(search, &finder, lanes[i]);
    }
    uint32_t enough = search->endings.count + MAX_WRONG_ENDINGS;
    uint64_t most_work = finder.work_done + MAX_WORK_ON_WRONG;
    uint32_t turn = 0;
    for (; turn < 1 << SLICE_BITS && search->endings.count < enough && finder.work_done < most_work;
         turn++) {
        for (uint32_t i = 0; i < lane_count; i++) {
            try_wrong_endings(search, &finder, lanes[i], slice_of_turn(turn));
        }
    }
    search->wrong_weight = search->share * (1 << SLICE_BITS) / turn;
    count_no_ending(search);
    EACH (ending, search->endings) {
        count_ending(search, ending, 1);
    }
    return search->tally;
}

/* The log of a likelihood ratio: that marks follow the detections at the rate seen, against that
 * they follow by chance. Several detections of one mark are one piece of evidence. */
double gain_of_counts(const Search *search, Counts counts) {
    const double nothing = 1e-6; /* that adding and taking away weights may leave */
    if (counts.right < nothing) {
        return counts.wrong * log2(1 - search->chance);
    }
    double precision = precision_of(counts);
    double hits = MIN(counts.found, counts.right);
    double bits = hits * log2(precision / search->chance);
    if (counts.wrong > nothing) {
        bits += hits * counts.wrong / counts.right * log2((1 - precision) / (1 - search->chance));
    }
    return precision >= search->chance ? bits : -bits;
}

Candidate judged(Search *search, const Draft *draft) {
    Candidate candidate = {*draft, .merit = -INFINITY};
    if (draft_tidy(&candidate.draft)) {
        candidate.counts = run_trial(search, &candidate.draft, (Onlooker){0});
        candidate.merit = gain_of_counts(search, candidate.counts) -
                          draft_bits(&candidate.draft, search->history, search->bound_bits);
    }
    return candidate;
}

void consider(Search *search, Candidate *best, const Draft *draft) {
    /* Refitting often gives back what there was. Padding that differs only costs a trial. */
    if (memcmp((const char *)draft, (const char *)&best->draft, sizeof *draft) == 0) {
        return;
    }
    Candidate candidate = judged(search, draft);
    if (candidate.merit >= best->merit && candidate.counts.right > 0) {
        *best = candidate;
    }
}
