#include "tools/learn/data/training_set.h"

#include <assert.h>

/* For each stream, the columns of the key. */
typedef struct KeyColumns {
    uint32_t columns[MAX_KEY_FIELDS];
} KeyColumns;

static KeyColumns *find_key_columns(const TrainingSet *training) {
    const History *history = training->history;
    KeyColumns *found = NEW_ARRAY(history->cx, KeyColumns, history->stream_infos.count);
    for (uint32_t stream = 0; stream < history->stream_infos.count; stream++) {
        for (uint32_t i = 0; i < training->key_fields->count; i++) {
            found[stream].columns[i] =
                history_column(history, stream, training->key_fields->items[i]);
        }
    }
    return found;
}

static uint32_t key_of_event(TrainingSet *training, const KeyColumns *columns, HistoryEvent event) {
    HistoryCell cells[MAX_KEY_FIELDS];
    for (uint32_t i = 0; i < training->key_fields->count; i++) {
        uint32_t column = columns[event.stream].columns[i];
        cells[i] =
            column == NO_COLUMN ? NULL_CELL : history_cell(training->history, column, event.row);
    }
    return key_of_cells(training->history->cx, &training->keys, cells, training->key_fields->count);
}

static void gather_marks(TrainingSet *training, const LearnSettings *settings,
                         const KeyColumns *columns, Time held_out_from) {
    const History *history = training->history;
    Marks *all = &training->marks_to_score;
    *all = training->marks = (Marks){.lead = settings->lead, .tolerance = settings->tolerance};
    bool have_key = training->key_fields->count > 0;
    EACH (mark, history->marks) {
        HistoryEvent event = history->events.items[*mark];
        uint32_t key = key_of_event(training, columns, event);
        have_key &= key != NO_KEY;
        ARRAY_PUSH(history->cx, all->all, (Occurrence){event.time, key});
    }
    training->marks_have_key = have_key || settings->by.count > 0;
    EACH (mark, all->all) {
        mark->key = training->marks_have_key ? mark->key : 0;
    }
    marks_sort(all);
    EACH (mark, all->all) {
        if (mark->time < held_out_from) {
            ARRAY_PUSH(history->cx, training->marks.all, *mark);
        }
    }
}

/* A counting sort, which leaves out events with no key. Returns the key at each position. */
static uint32_t *sort_by_key(TrainingSet *training, const KeyColumns *columns) {
    Context *cx = training->history->cx;
    const HistoryEvent *all = training->events;
    uint32_t count = training->count;
    uint32_t *keys = NEW_ARRAY(cx, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        bool is_usable = training->history->stream_infos.items[all[i].stream].is_usable;
        keys[i] = is_usable ? key_of_event(training, columns, all[i]) : NO_KEY;
    }
    uint32_t *next = ARENA_ZEROED(&training->arena, uint32_t, training->keys.count + 1);
    for (uint32_t i = 0; i < count; i++) {
        if (keys[i] != NO_KEY) {
            next[keys[i] + 1]++;
        }
    }
    for (uint32_t key = 0; key < training->keys.count; key++) {
        next[key + 1] += next[key];
    }
    training->count = next[training->keys.count];
    HistoryEvent *sorted = ARENA_ARRAY(&training->arena, HistoryEvent, training->count + 1);
    uint32_t *sorted_keys = ARENA_ARRAY(&training->arena, uint32_t, training->count + 1);
    for (uint32_t i = 0; i < count; i++) {
        if (keys[i] != NO_KEY) {
            sorted_keys[next[keys[i]]] = keys[i];
            sorted[next[keys[i]]++] = all[i];
        }
    }
    FREE_ARRAY(cx, keys, count);
    training->events = sorted;
    training->key_starts = ARENA_ARRAY(&training->arena, uint32_t, training->count + 1);
    for (uint32_t position = 0; position < training->count; position++) {
        bool continues = position > 0 && sorted_keys[position] == sorted_keys[position - 1];
        training->key_starts[position] = continues ? training->key_starts[position - 1] : position;
    }
    return sorted_keys;
}

static void index_blocks(TrainingSet *training, StreamIndex *stream_index) {
    while (training->count >> stream_index->shift > stream_index->positions.count) {
        stream_index->shift++;
    }
    uint32_t blocks = (training->count >> stream_index->shift) + 2;
    stream_index->before_block = ARENA_ZEROED(&training->arena, uint32_t, blocks);
    EACH (position, stream_index->positions) {
        stream_index->before_block[(*position >> stream_index->shift) + 1]++;
    }
    for (uint32_t block = 1; block < blocks; block++) {
        stream_index->before_block[block] += stream_index->before_block[block - 1];
    }
}

static void fill_stream_indexes(TrainingSet *training, const uint32_t *keys) {
    const History *history = training->history;
    const Occurrences *marks = &training->marks.all;
    training->stream_indexes =
        ARENA_ZEROED(&training->arena, StreamIndex, history->stream_infos.count);
    training->is_right = ARENA_ZEROED(&training->arena, uint64_t, training->count / 64 + 1);
    Time quiet_until = TIME_MIN; /* no event of this key before then is right */
    for (uint32_t position = 0; position < training->count; position++) {
        HistoryEvent event = training->events[position];
        StreamIndex *stream_index = &training->stream_indexes[event.stream];
        if (!history->stream_infos.items[event.stream].is_usable) {
            continue;
        }
        ARRAY_PUSH(history->cx, stream_index->positions, position);
        if (event.time < quiet_until && training_set_key_start(training, position) != position) {
            continue;
        }
        uint32_t key = keys && training->marks_have_key ? keys[position] : 0;
        MarkRange range = marks_following(&training->marks, (Occurrence){event.time, key});
        bool has_next = range.first < marks->count && marks->items[range.first].key == key;
        quiet_until = has_next
                          ? time_back(marks->items[range.first].time, training->marks.tolerance)
                          : TIME_NEVER;
        if (range.first < range.end) {
            training->is_right[position / 64] |= UINT64_C(1) << position % 64;
            ARRAY_PUSH(history->cx, stream_index->right, (EndEvent){position, range});
        }
    }
    for (uint32_t stream = 0; stream < history->stream_infos.count; stream++) {
        index_blocks(training, &training->stream_indexes[stream]);
    }
}

static void measure_times(TrainingSet *training) {
    const HistoryEvent *events = training->events;
    if (training->count > 0 &&
        __builtin_sub_overflow(events[training->count - 1].time, events->time, &training->span)) {
        fail(training->history->cx, FAILURE_RUNNING, "the history spans more than 292 years");
    }
    Time tick = 0;
    for (uint32_t i = 1; i < training->count && tick != 1; i++) {
        for (Time step = events[i].time - events[i - 1].time; step != 0 && step != tick;) {
            Time rest = tick % step;
            tick = step;
            step = rest;
        }
    }
    training->tick = tick > 0 ? tick : SECOND;
}

void training_set_make(TrainingSet *training, History *history, const LearnSettings *settings,
                       const Names *key_fields, Time held_out_from) {
    assert(key_fields->count <= MAX_KEY_FIELDS);
    *training = (TrainingSet){history, arena_make(history->cx), key_fields,
                              .events = history->events.items};
    /* Whether a later event is right would depend on marks that are held out. */
    Time end = time_back(held_out_from, settings->tolerance);
    while (training->count < history->events.count &&
           training->events[training->count].time < end) {
        training->count++;
    }
    measure_times(training);
    KeyColumns *columns = find_key_columns(training);
    gather_marks(training, settings, columns, held_out_from);
    fill_stream_indexes(training, key_fields->count > 0 ? sort_by_key(training, columns) : NULL);
    FREE_ARRAY(history->cx, columns, history->stream_infos.count);
}

Marks training_set_events_as_marks(TrainingSet *training, Time from) {
    const History *history = training->history;
    Marks events = {.lead = training->marks.lead, .tolerance = training->marks.tolerance};
    KeyColumns *columns = find_key_columns(training);
    EACH (event, history->events) {
        const HistoryStream *stream_info = &history->stream_infos.items[event->stream];
        if (event->time >= from && stream_info->mark_count < stream_info->row_count) {
            uint32_t key = training->marks_have_key ? key_of_event(training, columns, *event) : 0;
            ARRAY_PUSH(history->cx, events.all, (Occurrence){event->time, key});
        }
    }
    FREE_ARRAY(history->cx, columns, history->stream_infos.count);
    if (training->marks_have_key) {
        marks_sort(&events);
    }
    return events;
}

void training_set_free_layout(TrainingSet *training) {
    History *history = training->history;
    EACH (column, history->columns) {
        if (column->mean_of != NO_COLUMN) {
            column->reference_count = 0;
            ARRAY_FREE(history->cx, column->cells);
        }
    }
    for (uint32_t stream = 0; stream < history->stream_infos.count; stream++) {
        ARRAY_FREE(history->cx, training->stream_indexes[stream].positions);
        ARRAY_FREE(history->cx, training->stream_indexes[stream].right);
    }
    arena_destroy(&training->arena);
}

/* As avg(x) OVER d: of the key's rows up to each event that are later than d before it. */
static void fill_means(TrainingSet *training, HistoryColumn *mean) {
    const History *history = training->history;
    const Indexes *rows =
        &training->stream_indexes[history->columns.items[mean->mean_of].stream].positions;
    ARRAY_RESERVE(history->cx, mean->cells, history->stream_infos.items[mean->stream].row_count);
    mean->cells.count = history->stream_infos.items[mean->stream].row_count;
    long double sum = 0;
    uint32_t count = 0;
    uint32_t oldest = 0;
    uint32_t next = 0;
    EACH (position, training->stream_indexes[mean->stream].positions) {
        HistoryEvent event = training->events[*position];
        for (; next < rows->count && rows->items[next] <= *position; next++) {
            HistoryCell entering = training_set_cell(training, mean->mean_of, rows->items[next]);
            count += cell_is_number(entering);
            sum += cell_is_number(entering) ? cell_number(entering) : 0;
        }
        for (; oldest < next &&
               (rows->items[oldest] < training_set_key_start(training, *position) ||
                event.time - training_set_time(training, rows->items[oldest]) >= mean->mean_over);
             oldest++) {
            HistoryCell leaving = training_set_cell(training, mean->mean_of, rows->items[oldest]);
            if (cell_is_number(leaving)) {
                sum = --count > 0 ? sum - cell_number(leaving) : 0;
            }
        }
        mean->cells.items[event.row] =
            count > 0 ? cell_of_number((double)(sum / count)) : NULL_CELL;
    }
}

static bool is_same_mean(const HistoryColumn *a, const HistoryColumn *b) {
    return a->stream == b->stream && a->mean_of == b->mean_of && a->mean_over == b->mean_over;
}

uint32_t training_set_mean_column(TrainingSet *training, uint32_t stream, uint32_t column,
                                  Time over) {
    History *history = training->history;
    HistoryColumn wanted = {stream, history->columns.items[column].field, .has_numbers = true,
                            .mean_of = column, .mean_over = over};
    uint32_t mean = 0;
    while (mean < history->columns.count && !is_same_mean(&history->columns.items[mean], &wanted)) {
        mean++;
    }
    if (mean == history->columns.count) {
        ARRAY_PUSH(history->cx, history->columns, wanted);
    }
    if (history->columns.items[mean].reference_count++ == 0) {
        fill_means(training, &history->columns.items[mean]);
    }
    return mean;
}

void training_set_release_mean(TrainingSet *training, uint32_t mean) {
    assert(training->history->columns.items[mean].reference_count > 0);
    HistoryColumn *column = &training->history->columns.items[mean];
    if (--column->reference_count == 0) {
        ARRAY_FREE(training->history->cx, column->cells);
    }
}
