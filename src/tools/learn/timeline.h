/* The part of the history that is learned from, laid out for looking back from an event: by key,
 * then in order. A place is an index into that layout.
 *
 *   moments: | key 0: A B A C | key 1: B B C | ...
 *   lane B:  |        1       |        4 5   | ...
 *
 * A lane lists the places of one stream, and finds the last before any place in O(1) on average. */
#ifndef TOOLS_LEARN_TIMELINE_H
#define TOOLS_LEARN_TIMELINE_H

#include "tools/learn/history.h"
#include "tools/learn/marks.h"

/* An event at which a rule might end, with the marks that would make that right. */
typedef struct Ending {
    uint32_t place;
    MarkRange marks;
} Ending;

typedef ARRAY(Ending) Endings;

typedef struct StreamLane {
    Indexes places;
    uint32_t *before_block; /* how many of them lie before each block of 2^shift places */
    uint32_t shift;
    Endings right; /* its events that a mark follows */
} StreamLane;

typedef struct Timeline {
    History *history;
    Arena arena;
    const Names *key_fields;
    bool marks_have_key; /* if not, a mark of any key makes a detection right */
    Names keys;
    Marks marks;          /* those before the held-out part */
    Marks marks_to_score; /* all */
    const Moment *moments;
    uint32_t count;
    uint32_t *key_starts; /* for each place; null with no key */
    uint64_t *is_right;   /* a bit for each place */
    StreamLane *lanes;
    Time tick; /* all times differ by multiples of it */
    Time span;
} Timeline;

void timeline_make(Timeline *timeline, History *history, const LearnSettings *settings,
                   const Names *key_fields, Time held_out_from);

/* Every event from a time on, as if it were a mark. */
Marks timeline_events_as_marks(Timeline *timeline, Time from);

/* Frees the layout, and leaves the keys and the marks. */
void timeline_shed(Timeline *timeline);

/* The column that has, for each event of `stream`, the moving mean of a column of any stream. Its
 * cells stay until each call has had its release, or the timeline is shed. */
uint32_t timeline_mean_column(Timeline *timeline, uint32_t stream, uint32_t column, Time over);
void timeline_release_mean(Timeline *timeline, uint32_t mean);

static inline uint32_t timeline_key_start(const Timeline *timeline, uint32_t place) {
    return timeline->key_starts ? timeline->key_starts[place] : 0;
}

static inline bool timeline_is_right(const Timeline *timeline, uint32_t place) {
    return timeline->is_right[place / 64] >> place % 64 & 1;
}

static inline Time timeline_time(const Timeline *timeline, uint32_t place) {
    return timeline->moments[place].time;
}

static inline Cell timeline_cell(const Timeline *timeline, uint32_t column, uint32_t place) {
    return history_cell(timeline->history, column, timeline->moments[place].row);
}

/* How many of the lane's places are before this one. */
static inline uint32_t stream_lane_rank(const StreamLane *lane, uint32_t place) {
    const uint32_t *block = &lane->before_block[place >> lane->shift];
    return indexes_search(&lane->places, block[0], block[1], place);
}

/* Loops over a stream's places from just before `end` back to `start`, and to the time `earliest`.
 */
typedef struct LookBack {
    const uint32_t *places;
    const Moment *moments;
    uint32_t left, start;
    Time earliest;
} LookBack;

static inline LookBack look_back(const Timeline *timeline, uint32_t stream, uint32_t start,
                                 uint32_t end, Time earliest) {
    const StreamLane *lane = &timeline->lanes[stream];
    return (LookBack){lane->places.items, timeline->moments, stream_lane_rank(lane, end), start,
                      earliest};
}

static inline bool look_further(LookBack *look, uint32_t *place) {
    if (look->left == 0) {
        return false;
    }
    *place = look->places[--look->left];
    return *place >= look->start && look->moments[*place].time >= look->earliest;
}

#endif
