#include "tools/learn/timeline.h"

/* For each stream, the columns of the key. */
typedef struct KeyColumns {
    uint32_t columns[MAX_KEY_FIELDS];
} KeyColumns;

static KeyColumns *find_key_columns(const Timeline *timeline) {
    const History *history = timeline->history;
    KeyColumns *found = NEW_ARRAY(history->cx, KeyColumns, history->tracks.count);
    for (uint32_t stream = 0; stream < history->tracks.count; stream++) {
        for (uint32_t i = 0; i < timeline->key_fields->count; i++) {
            found[stream].columns[i] =
                history_column(history, stream, timeline->key_fields->items[i]);
        }
    }
    return found;
}

static uint32_t key_of_moment(Timeline *timeline, const KeyColumns *columns, Moment moment) {
    Cell cells[MAX_KEY_FIELDS];
    for (uint32_t i = 0; i < timeline->key_fields->count; i++) {
        uint32_t column = columns[moment.stream].columns[i];
        cells[i] =
            column == NO_COLUMN ? NULL_CELL : history_cell(timeline->history, column, moment.row);
    }
    return key_of_cells(timeline->history->cx, &timeline->keys, cells, timeline->key_fields->count);
}

static void gather_marks(Timeline *timeline, const LearnSettings *settings,
                         const KeyColumns *columns, Time held_out_from) {
    const History *history = timeline->history;
    Marks *all = &timeline->marks_to_score;
    *all = timeline->marks = (Marks){.lead = settings->lead, .tolerance = settings->tolerance};
    bool have_key = timeline->key_fields->count > 0;
    EACH (mark, history->marks) {
        Moment moment = history->moments.items[*mark];
        uint32_t key = key_of_moment(timeline, columns, moment);
        have_key &= key != NO_KEY;
        ARRAY_PUSH(history->cx, all->all, (Occurrence){moment.time, key});
    }
    timeline->marks_have_key = have_key || settings->by.count > 0;
    EACH (mark, all->all) {
        mark->key = timeline->marks_have_key ? mark->key : 0;
    }
    marks_sort(all);
    EACH (mark, all->all) {
        if (mark->time < held_out_from) {
            ARRAY_PUSH(history->cx, timeline->marks.all, *mark);
        }
    }
}

/* A counting sort, which leaves out events with no key. Returns the key at each place. */
static uint32_t *sort_by_key(Timeline *timeline, const KeyColumns *columns) {
    Context *cx = timeline->history->cx;
    const Moment *all = timeline->moments;
    uint32_t count = timeline->count;
    uint32_t *keys = NEW_ARRAY(cx, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        bool is_usable = timeline->history->tracks.items[all[i].stream].is_usable;
        keys[i] = is_usable ? key_of_moment(timeline, columns, all[i]) : NO_KEY;
    }
    uint32_t *next = ARENA_ZEROED(&timeline->arena, uint32_t, timeline->keys.count + 1);
    for (uint32_t i = 0; i < count; i++) {
        if (keys[i] != NO_KEY) {
            next[keys[i] + 1]++;
        }
    }
    for (uint32_t key = 0; key < timeline->keys.count; key++) {
        next[key + 1] += next[key];
    }
    timeline->count = next[timeline->keys.count];
    Moment *sorted = ARENA_ARRAY(&timeline->arena, Moment, timeline->count + 1);
    uint32_t *sorted_keys = ARENA_ARRAY(&timeline->arena, uint32_t, timeline->count + 1);
    for (uint32_t i = 0; i < count; i++) {
        if (keys[i] != NO_KEY) {
            sorted_keys[next[keys[i]]] = keys[i];
            sorted[next[keys[i]]++] = all[i];
        }
    }
    FREE_ARRAY(cx, keys, count);
    timeline->moments = sorted;
    timeline->key_starts = ARENA_ARRAY(&timeline->arena, uint32_t, timeline->count + 1);
    for (uint32_t place = 0; place < timeline->count; place++) {
        bool continues = place > 0 && sorted_keys[place] == sorted_keys[place - 1];
        timeline->key_starts[place] = continues ? timeline->key_starts[place - 1] : place;
    }
    return sorted_keys;
}

static void index_lane(Timeline *timeline, StreamLane *lane) {
    while (timeline->count >> lane->shift > lane->places.count) {
        lane->shift++;
    }
    uint32_t blocks = (timeline->count >> lane->shift) + 2;
    lane->before_block = ARENA_ZEROED(&timeline->arena, uint32_t, blocks);
    EACH (place, lane->places) {
        lane->before_block[(*place >> lane->shift) + 1]++;
    }
    for (uint32_t block = 1; block < blocks; block++) {
        lane->before_block[block] += lane->before_block[block - 1];
    }
}

static void fill_lanes(Timeline *timeline, const uint32_t *keys) {
    const History *history = timeline->history;
    const Occurrences *marks = &timeline->marks.all;
    timeline->lanes = ARENA_ZEROED(&timeline->arena, StreamLane, history->tracks.count);
    timeline->is_right = ARENA_ZEROED(&timeline->arena, uint64_t, timeline->count / 64 + 1);
    Time quiet_until = TIME_MIN; /* no event of this key before then is right */
    for (uint32_t place = 0; place < timeline->count; place++) {
        Moment moment = timeline->moments[place];
        StreamLane *lane = &timeline->lanes[moment.stream];
        if (!history->tracks.items[moment.stream].is_usable) {
            continue;
        }
        ARRAY_PUSH(history->cx, lane->places, place);
        if (moment.time < quiet_until && timeline_key_start(timeline, place) != place) {
            continue;
        }
        uint32_t key = keys && timeline->marks_have_key ? keys[place] : 0;
        MarkRange range = marks_following(&timeline->marks, (Occurrence){moment.time, key});
        bool has_next = range.first < marks->count && marks->items[range.first].key == key;
        quiet_until = has_next
                          ? time_back(marks->items[range.first].time, timeline->marks.tolerance)
                          : TIME_NEVER;
        if (range.first < range.end) {
            timeline->is_right[place / 64] |= UINT64_C(1) << place % 64;
            ARRAY_PUSH(history->cx, lane->right, (Ending){place, range});
        }
    }
    for (uint32_t stream = 0; stream < history->tracks.count; stream++) {
        index_lane(timeline, &timeline->lanes[stream]);
    }
}

static void measure_times(Timeline *timeline) {
    const Moment *moments = timeline->moments;
    if (timeline->count > 0 &&
        __builtin_sub_overflow(moments[timeline->count - 1].time, moments->time, &timeline->span)) {
        fail(timeline->history->cx, FAILURE_RUNNING, "the history spans more than 292 years");
    }
    Time tick = 0;
    for (uint32_t i = 1; i < timeline->count && tick != 1; i++) {
        for (Time step = moments[i].time - moments[i - 1].time; step != 0 && step != tick;) {
            Time rest = tick % step;
            tick = step;
            step = rest;
        }
    }
    timeline->tick = tick > 0 ? tick : SECOND;
}

void timeline_make(Timeline *timeline, History *history, const LearnSettings *settings,
                   const Names *key_fields, Time held_out_from) {
    *timeline =
        (Timeline){history, arena_make(history->cx), key_fields, .moments = history->moments.items};
    /* Whether a later event is right would depend on marks that are held out. */
    Time end = time_back(held_out_from, settings->tolerance);
    while (timeline->count < history->moments.count &&
           timeline->moments[timeline->count].time < end) {
        timeline->count++;
    }
    measure_times(timeline);
    KeyColumns *columns = find_key_columns(timeline);
    gather_marks(timeline, settings, columns, held_out_from);
    fill_lanes(timeline, key_fields->count > 0 ? sort_by_key(timeline, columns) : NULL);
    FREE_ARRAY(history->cx, columns, history->tracks.count);
}

Marks timeline_events_as_marks(Timeline *timeline, Time from) {
    const History *history = timeline->history;
    Marks events = {.lead = timeline->marks.lead, .tolerance = timeline->marks.tolerance};
    KeyColumns *columns = find_key_columns(timeline);
    EACH (moment, history->moments) {
        const Track *track = &history->tracks.items[moment->stream];
        if (moment->time >= from && track->mark_count < track->row_count) {
            uint32_t key = timeline->marks_have_key ? key_of_moment(timeline, columns, *moment) : 0;
            ARRAY_PUSH(history->cx, events.all, (Occurrence){moment->time, key});
        }
    }
    FREE_ARRAY(history->cx, columns, history->tracks.count);
    if (timeline->marks_have_key) {
        marks_sort(&events);
    }
    return events;
}

void timeline_shed(Timeline *timeline) {
    History *history = timeline->history;
    EACH (column, history->columns) {
        if (column->mean_of != NO_COLUMN) {
            column->holders = 0;
            ARRAY_FREE(history->cx, column->cells);
        }
    }
    for (uint32_t stream = 0; stream < history->tracks.count; stream++) {
        ARRAY_FREE(history->cx, timeline->lanes[stream].places);
        ARRAY_FREE(history->cx, timeline->lanes[stream].right);
    }
    arena_destroy(&timeline->arena);
}

/* As avg(x) OVER d: of the key's rows up to each event that are later than d before it. */
static void fill_means(Timeline *timeline, Attribute *mean) {
    const History *history = timeline->history;
    const Indexes *rows = &timeline->lanes[history->columns.items[mean->mean_of].stream].places;
    ARRAY_RESERVE(history->cx, mean->cells, history->tracks.items[mean->stream].row_count);
    mean->cells.count = history->tracks.items[mean->stream].row_count;
    long double sum = 0;
    uint32_t count = 0;
    uint32_t oldest = 0;
    uint32_t next = 0;
    EACH (place, timeline->lanes[mean->stream].places) {
        Moment moment = timeline->moments[*place];
        for (; next < rows->count && rows->items[next] <= *place; next++) {
            Cell entering = timeline_cell(timeline, mean->mean_of, rows->items[next]);
            count += cell_is_number(entering);
            sum += cell_is_number(entering) ? cell_number(entering) : 0;
        }
        for (; oldest < next &&
               (rows->items[oldest] < timeline_key_start(timeline, *place) ||
                moment.time - timeline_time(timeline, rows->items[oldest]) >= mean->mean_over);
             oldest++) {
            Cell leaving = timeline_cell(timeline, mean->mean_of, rows->items[oldest]);
            if (cell_is_number(leaving)) {
                sum = --count > 0 ? sum - cell_number(leaving) : 0;
            }
        }
        mean->cells.items[moment.row] =
            count > 0 ? cell_of_number((double)(sum / count)) : NULL_CELL;
    }
}

static bool is_same_mean(const Attribute *a, const Attribute *b) {
    return a->stream == b->stream && a->mean_of == b->mean_of && a->mean_over == b->mean_over;
}

uint32_t timeline_mean_column(Timeline *timeline, uint32_t stream, uint32_t column, Time over) {
    History *history = timeline->history;
    Attribute wanted = {stream, history->columns.items[column].field, .has_numbers = true,
                        .mean_of = column, .mean_over = over};
    uint32_t mean = 0;
    while (mean < history->columns.count && !is_same_mean(&history->columns.items[mean], &wanted)) {
        mean++;
    }
    if (mean == history->columns.count) {
        ARRAY_PUSH(history->cx, history->columns, wanted);
    }
    if (history->columns.items[mean].holders++ == 0) {
        fill_means(timeline, &history->columns.items[mean]);
    }
    return mean;
}

void timeline_release_mean(Timeline *timeline, uint32_t mean) {
    Attribute *column = &timeline->history->columns.items[mean];
    if (--column->holders == 0) {
        ARRAY_FREE(timeline->history->cx, column->cells);
    }
}
