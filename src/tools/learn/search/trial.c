/* Runs a candidate rule over a sample of the training set, and scores what it detects. */
#include "tools/learn/search/search.h"

/* These keep a trial's cost from growing with the history, but for candidates that are nearly
 * right. */
enum {
    MAX_SAMPLED_MARKS = 4000,
    MIN_SAMPLED_MARKS = 300,
    MAX_RIGHT_END_EVENTS = 10000,
    MAX_WRONG_END_EVENTS = 4000,
    MAX_WORK_ON_WRONG = 2000000,
    MARKS_IN_RUN = 16,
    SLICE_BITS = 10,
};

enum { MIN_BOUND_BITS = 2, MAX_BOUND_BITS = 8 };

/* A window that holds this many events of the rarest stream is too long to say anything. */
enum { SATURATING_EVENTS = 128 };

static Time default_horizon(const TrainingSet *training) {
    uint32_t rarest = UINT32_MAX;
    for (uint32_t stream = 0; stream < training->history->stream_infos.count; stream++) {
        uint32_t count = training->stream_indexes[stream].positions.count;
        rarest = count > 0 ? MIN(rarest, count) : rarest;
    }
    double part = (double)SATURATING_EVENTS * MAX(training->keys.count, 1) / rarest;
    return MAX((Time)((double)training->span * MIN(part, 0.5)), training->tick);
}

void search_init(RuleSearch *search, TrainingSet *training, const LearnSettings *settings) {
    History *history = training->history;
    *search =
        (RuleSearch){history->cx, history, training, settings, .arena = arena_make(history->cx)};
    Time given = MIN(settings->within, settings->max_within);
    search->horizon = given != TIME_NEVER ? given : default_horizon(training);
    double marks = MAX(training->marks.all.count, 1);
    double events = 0;
    double right = 0;
    double busiest = 1;
    for (uint32_t stream = 0; stream < history->stream_infos.count; stream++) {
        events += training->stream_indexes[stream].positions.count;
        right += training->stream_indexes[stream].right.count;
        busiest = MAX(busiest, training->stream_indexes[stream].right.count);
    }
    search->chance = search->base_rate = (right + 0.5) / (events + 1);
    search->share = MAX(MAX_RIGHT_END_EVENTS / busiest, MIN_SAMPLED_MARKS / marks);
    search->share = MIN(MIN(search->share, MAX_SAMPLED_MARKS / marks), 1);
    /* Few marks can place a bound only roughly, and a rough one is short. */
    search->bound_bits = MIN(MAX(log2(marks) - 3, MIN_BOUND_BITS), MAX_BOUND_BITS);
    search->is_uncovered = ARENA_ARRAY(&search->arena, bool, training->marks.all.count + 1);
    search->partners = ARENA_ZEROED(&search->arena, uint32_t, training->marks.all.count + 1);
    uncover_marks(search);
}

void search_destroy(RuleSearch *search) {
    Context *cx = search->cx;
    ARRAY_FREE(cx, search->end_events);
    ARRAY_FREE(cx, search->observations);
    ARRAY_FREE(cx, search->sorted);
    ARRAY_FREE(cx, search->spare);
    ARRAY_FREE(cx, search->groups);
    ARRAY_FREE(cx, search->hits);
    ARRAY_FREE(cx, search->examples);
    ARRAY_FREE(cx, search->leaves);
    arena_destroy(&search->arena);
}

/* In runs, since one detection may be right about several neighbouring marks. */
void uncover_marks(RuleSearch *search) {
    for (uint32_t mark = 0; mark < search->training->marks.all.count; mark++) {
        uint32_t run = mark / MARKS_IN_RUN;
        search->is_uncovered[mark] = ceil((run + 1) * search->share) > ceil(run * search->share);
    }
}

TrialCounts cover_marks_of(RuleSearch *search, const CandidateRule *rule) {
    TrialCounts counts = run_trial(search, rule, (MatchVisitor){0});
    EACH (end_event, search->end_events) {
        for (uint32_t mark = end_event->marks.first; mark < end_event->marks.end; mark++) {
            search->is_uncovered[mark] = false;
        }
    }
    return counts;
}

void reset_counts(RuleSearch *search) {
    search->counts = (TrialCounts){0};
    EACH (end_event, search->end_events) {
        for (uint32_t mark = end_event->marks.first; mark < end_event->marks.end; mark++) {
            search->partners[mark] = 0;
        }
    }
}

void count_end_event(RuleSearch *search, const EndEvent *end_event, int change) {
    if (!is_followed_by_mark(end_event)) {
        search->counts.wrong += change * search->wrong_weight;
        return;
    }
    search->counts.right += change;
    for (uint32_t mark = end_event->marks.first; mark < end_event->marks.end; mark++) {
        search->partners[mark] += (uint32_t)change;
        if (search->is_uncovered[mark] && search->partners[mark] == (change > 0)) {
            search->counts.found += change;
        }
    }
}

static void try_right_end_events(RuleSearch *search, Finder *finder,
                                 const StreamIndex *stream_index) {
    EACH (end_event, stream_index->right) {
        if (memchr(search->is_uncovered + end_event->marks.first, true,
                   end_event->marks.end - end_event->marks.first) &&
            finder_matches_at(finder, end_event->position)) {
            ARRAY_PUSH(search->cx, search->end_events, *end_event);
        }
    }
}

static void try_wrong_end_events(RuleSearch *search, Finder *finder,
                                 const StreamIndex *stream_index, uint64_t slice) {
    uint64_t count = stream_index->positions.count;
    for (uint64_t i = count * slice >> SLICE_BITS; i < count * (slice + 1) >> SLICE_BITS; i++) {
        uint32_t position = stream_index->positions.items[i];
        if (!training_set_is_right(search->training, position) &&
            finder_matches_at(finder, position)) {
            ARRAY_PUSH(search->cx, search->end_events, (EndEvent){.position = position});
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

TrialCounts run_trial(RuleSearch *search, const CandidateRule *rule, MatchVisitor visitor) {
    Finder finder = finder_make(search->training, rule, visitor);
    const StreamIndex *stream_indexes[MAX_CANDIDATE_STEPS];
    uint32_t stream_count = 0;
    for (uint32_t ends = finder.step_order.ends; ends; ends &= ends - 1) {
        stream_indexes[stream_count] =
            &search->training->stream_indexes[rule->steps[__builtin_ctz(ends)].stream];
        uint32_t same = 0;
        while (stream_indexes[same] != stream_indexes[stream_count]) {
            same++;
        }
        stream_count += same == stream_count;
    }
    search->end_events.count = search->observations.count = 0;
    for (uint32_t i = 0; i < stream_count; i++) {
        try_right_end_events(search, &finder, stream_indexes[i]);
    }
    uint32_t enough = search->end_events.count + MAX_WRONG_END_EVENTS;
    uint64_t max_work = finder.work_done + MAX_WORK_ON_WRONG;
    uint32_t turn = 0;
    for (;
         turn < 1 << SLICE_BITS && search->end_events.count < enough && finder.work_done < max_work;
         turn++) {
        for (uint32_t i = 0; i < stream_count; i++) {
            try_wrong_end_events(search, &finder, stream_indexes[i], slice_of_turn(turn));
        }
    }
    search->wrong_weight = search->share * (1 << SLICE_BITS) / turn;
    reset_counts(search);
    EACH (end_event, search->end_events) {
        count_end_event(search, end_event, 1);
    }
    return search->counts;
}

/* The log of a likelihood ratio: that marks follow the detections at the rate seen, against that
 * they follow by chance. Several detections of one mark are one piece of evidence. */
double gain_of_counts(const RuleSearch *search, TrialCounts counts) {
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

ScoredRule score_rule(RuleSearch *search, const CandidateRule *rule) {
    ScoredRule scored = {*rule, .merit = -INFINITY};
    if (candidate_tidy(&scored.rule)) {
        scored.counts = run_trial(search, &scored.rule, (MatchVisitor){0});
        scored.merit = gain_of_counts(search, scored.counts) -
                       candidate_bits(&scored.rule, search->history, search->bound_bits);
    }
    return scored;
}

void keep_if_no_worse(RuleSearch *search, ScoredRule *best, const CandidateRule *rule) {
    /* Refitting often gives back what there was. Padding that differs only costs a trial. */
    if (memcmp((const char *)rule, (const char *)&best->rule, sizeof *rule) == 0) {
        return;
    }
    ScoredRule scored = score_rule(search, rule);
    if (scored.merit >= best->merit && scored.counts.right > 0) {
        *best = scored;
    }
}
