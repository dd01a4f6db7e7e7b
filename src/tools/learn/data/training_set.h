/* The part of the history that is learned from, sorted by key and then by time, so that a match
 * can be sought backwards from an event. A position is an index into that order.
 *
 *   events:     | key 0: A B A C | key 1: B B C | ...
 *   index of B: |        1       |        4 5   | ...
 *
 * Each stream has an index that lists its positions. Making the set takes linear time, but for
 * the binary searches among the marks. Starting a look back takes O(1) on average, and each step
 * of it O(1). A moving mean takes one pass over its two streams. */
#ifndef TOOLS_LEARN_DATA_TRAINING_SET_H
#define TOOLS_LEARN_DATA_TRAINING_SET_H

#include "tools/learn/data/history.h"
#include "tools/learn/data/marks.h"

/* An event at which a rule might end, with the marks that would make that right. */
typedef struct EndEvent {
    uint32_t position;
    MarkRange marks;
} EndEvent;

typedef ARRAY(EndEvent) EndEvents;

typedef struct StreamIndex {
    Indexes positions;
    uint32_t *before_block; /* how many of them lie before each block of 2^shift positions */
    uint32_t shift;
    EndEvents right; /* its events that a mark follows */
} StreamIndex;

typedef struct TrainingSet {
    History *history;
    Arena arena;
    const Names *key_fields;
    bool marks_have_key; /* if not, a mark of any key makes a detection right */
    Names keys;
    Marks marks;          /* those before the held-out part */
    Marks marks_to_score; /* all */
    const HistoryEvent *events;
    uint32_t count;
    uint32_t *key_starts; /* for each position; null with no key */
    uint64_t *is_right;   /* a bit for each position */
    StreamIndex *stream_indexes;
    Time tick; /* all times differ by multiples of it */
    Time span;
} TrainingSet;

void training_set_make(TrainingSet *training, History *history, const LearnSettings *settings,
                       const Names *key_fields, Time held_out_from);

/* Every event from a time on, as if it were a mark. */
Marks training_set_events_as_marks(TrainingSet *training, Time from);

/* Afterwards only the keys and the marks may be used. */
void training_set_free_layout(TrainingSet *training);

/* The column that has, for each event of `stream`, the moving mean of a column of any stream. Its
 * cells stay until each call has had its release, or the layout is freed. */
uint32_t training_set_mean_column(TrainingSet *training, uint32_t stream, uint32_t column,
                                  Time over);
void training_set_release_mean(TrainingSet *training, uint32_t mean);

static inline uint32_t training_set_key_start(const TrainingSet *training, uint32_t position) {
    return training->key_starts ? training->key_starts[position] : 0;
}

static inline bool training_set_is_right(const TrainingSet *training, uint32_t position) {
    return training->is_right[position / 64] >> position % 64 & 1;
}

static inline Time training_set_time(const TrainingSet *training, uint32_t position) {
    return training->events[position].time;
}

static inline HistoryCell training_set_cell(const TrainingSet *training, uint32_t column,
                                            uint32_t position) {
    return history_cell(training->history, column, training->events[position].row);
}

/* How many of the stream's positions are before this one. */
static inline uint32_t stream_index_rank(const StreamIndex *stream_index, uint32_t position) {
    const uint32_t *block = &stream_index->before_block[position >> stream_index->shift];
    return indexes_search(&stream_index->positions, block[0], block[1], position);
}

/* An iterator over a stream's positions. It goes from just before `end` back to `start`, and stops
 * at the first event before `earliest`. */
typedef struct LookBack {
    const uint32_t *positions;
    const HistoryEvent *events;
    uint32_t left, start;
    Time earliest;
} LookBack;

static inline LookBack look_back(const TrainingSet *training, uint32_t stream, uint32_t start,
                                 uint32_t end, Time earliest) {
    const StreamIndex *stream_index = &training->stream_indexes[stream];
    return (LookBack){stream_index->positions.items, training->events,
                      stream_index_rank(stream_index, end), start, earliest};
}

static inline bool look_further(LookBack *look, uint32_t *position) {
    if (look->left == 0) {
        return false;
    }
    *position = look->positions[--look->left];
    return *position >= look->start && look->events[*position].time >= look->earliest;
}

#endif
