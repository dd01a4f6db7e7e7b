/* Looks for a missing step in one pass over what lies before a draft's hits and near misses.
 *
 * Ages are cut into levels that double, and values into bins. For each field, a table counts the
 * endings by the first level at which they have an event in a bin, at or above it, or at or below
 * it. So every stream, field, window and rough bound is weighed at O(1) for each event, both as a
 * step and as a negation. The few best are then fitted exactly. */
#include "tools/learn/search.h"

enum {
    LEVELS = 32,
    NUMBER_BINS = 32,
    BINS = NUMBER_BINS + 64, /* symbols share the rest */
    VALUES_FOR_EDGES = 256,
    MAX_RIGHT_VIEWS = 600,
    MAX_WRONG_VIEWS = 1200,
    CELLS_FOR_VIEW = 2048,
    MIN_DEPTH = 16,
    MAX_DEPTH = 256,
    MAX_UNLIKE_PARTNERS = 8,
};

/* What a clue must promise, beyond the cost of a bound if it has a condition or a join. */
static const double step_bits = 6;

typedef enum Relation { IN_BIN, AT_OR_ABOVE, AT_OR_BELOW, RELATIONS } Relation;

/* An ending with its latest match. */
typedef struct View {
    Found found;
    bool is_right;
} View;

typedef struct Glimpse {
    uint32_t view, row;
    uint8_t level;
    bool is_right;
} Glimpse;

/* Endings without a mark, and with one. */
typedef int32_t Seen[2];

typedef struct Scout {
    Search *search;
    const Draft *draft;
    Lineup lineup;
    ARRAY(View) views;
    Seen all;
    double weights[2], found_for_right, gain;
    Time reaches[LEVELS];
    uint32_t depth;

    Clue clue; /* the stream and the zone at hand */
    ARRAY(Glimpse) glimpses;
    uint32_t levels_seen; /* a bit for each */
    Seen (*table)[LEVELS][BINS + 1];
    Clue best[2]; /* for that stream: as a step, and negated */
    Clues clues;
} Scout;

static void see_first_match(const Finder *finder, void *user) {
    Scout *scout = user;
    ARRAY_PUSH(scout->search->cx, scout->views, (View){.found = finder->found});
}

static double gain_of_seen(const Scout *scout, double wrong, double right) {
    right *= scout->weights[true];
    return gain_of_counts(scout->search, (Counts){right, wrong * scout->weights[false],
                                                  right * scout->found_for_right});
}

static void choose_views(Scout *scout) {
    Search *search = scout->search;
    Counts counts =
        run_trial(search, scout->draft, (Onlooker){.see = see_first_match, .user = scout});
    uint32_t right = (uint32_t)counts.right;
    uint32_t wrong = search->endings.count - right;
    uint32_t strides[2] = {wrong / MAX_WRONG_VIEWS + 1, right / MAX_RIGHT_VIEWS + 1};
    scout->views.count = 0;
    for (uint32_t i = 0; i < search->endings.count; i++) {
        bool is_right = i < right;
        if ((is_right ? i : i - right) % strides[is_right] == 0) {
            scout->views.items[scout->views.count++] =
                (View){scout->views.items[i].found, is_right};
            scout->all[is_right]++;
        }
    }
    scout->weights[false] = counts.wrong / MAX(scout->all[false], 1);
    scout->weights[true] = counts.right / MAX(scout->all[true], 1);
    scout->found_for_right = counts.found / MAX(counts.right, 1);
    scout->gain = gain_of_seen(scout, scout->all[false], scout->all[true]);
}

static void choose_scale(Scout *scout) {
    const Search *search = scout->search;
    Time reach = MAX(search->timeline->tick, search->horizon >> (LEVELS - 3));
    for (int level = 1; level < LEVELS; level++, reach = time_plus(reach, reach)) {
        scout->reaches[level] = MIN(reach, search->horizon);
    }
    scout->reaches[LEVELS - 1] = search->horizon;
    uint32_t cells = 0;
    EACH (track, search->history->tracks) {
        cells += track->is_usable ? MAX(track->usable.count, 1) : 0;
    }
    scout->depth = MIN(MAX(CELLS_FOR_VIEW / MAX(cells, 1), MIN_DEPTH), MAX_DEPTH);
}

static bool is_bound(const Scout *scout, const Found *found, uint32_t place) {
    for (uint32_t i = 0; i < scout->lineup.count; i++) {
        uint32_t step = scout->lineup.steps[i];
        if (place >= found->first[step] && place <= found->last[step]) {
            return true;
        }
    }
    return false;
}

static void gather_glimpses(Scout *scout) {
    const Timeline *timeline = scout->search->timeline;
    const Clue *clue = &scout->clue;
    scout->glimpses.count = scout->levels_seen = 0;
    ARRAY_RESERVE(scout->search->cx, scout->glimpses, (size_t)scout->views.count * scout->depth);
    for (uint32_t view = 0; view < scout->views.count; view++) {
        const Found *found = &scout->views.items[view].found;
        Time now = timeline_time(timeline, found->end);
        LookBack look =
            look_back(timeline, clue->stream,
                      clue->after == NO_DRAFT_STEP ? timeline_key_start(timeline, found->end)
                                                   : found->last[clue->after] + 1,
                      clue->until == NO_DRAFT_STEP ? found->end : found->first[clue->until],
                      time_back(now, scout->search->horizon));
        uint8_t level = clue->after == NO_DRAFT_STEP ? 0 : LEVELS - 1;
        for (uint32_t left = scout->depth, place; left > 0 && look_further(&look, &place); left--) {
            while (now - timeline_time(timeline, place) > scout->reaches[level]) {
                level++;
            }
            if (!is_bound(scout, found, place)) {
                scout->levels_seen |= 1U << level;
                scout->glimpses.items[scout->glimpses.count++] = (Glimpse){
                    view, timeline->moments[place].row, level, scout->views.items[view].is_right};
            }
        }
    }
}

/* Weighs the endings that have such an event, and those that have none. */
static void weigh(Scout *scout, const Seen seen, int level) {
    Clue clue = scout->clue;
    clue.reach = scout->reaches[level];
    double price = scout->gain + step_bits + scout->search->bound_bits * (clue.column != NO_COLUMN);
    /* Only a class that is seen more than its share can gain. */
    clue.is_negated =
        (int64_t)seen[true] * scout->all[false] < (int64_t)seen[false] * scout->all[true];
    clue.gain = (clue.is_negated ? gain_of_seen(scout, scout->all[false] - seen[false],
                                                scout->all[true] - seen[true])
                                 : gain_of_seen(scout, seen[false], seen[true])) -
                price;
    if (clue.gain > scout->best[clue.is_negated].gain &&
        (!clue.is_negated || may_use(scout->search, FEATURE_NEGATION))) {
        scout->best[clue.is_negated] = clue;
    }
}

/* For any event, or with `wanted` for one whose cell is that of its view. */
static void weigh_presence(Scout *scout, const Cell *cells, const Cell *wanted) {
    Seen first_seen[LEVELS] = {{0}};
    uint32_t last_view = UINT32_MAX;
    EACH (glimpse, scout->glimpses) {
        if (glimpse->view != last_view &&
            (!wanted ||
             (cells[glimpse->row] == wanted[glimpse->view] && cells[glimpse->row] != NULL_CELL))) {
            last_view = glimpse->view;
            first_seen[glimpse->level][glimpse->is_right]++;
        }
    }
    Seen seen = {0};
    for (int level = 0; level < LEVELS; level++) {
        seen[false] += first_seen[level][false];
        seen[true] += first_seen[level][true];
        if (first_seen[level][false] + first_seen[level][true] > 0) {
            weigh(scout, seen, level);
        }
    }
}

static int number_order(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Each edge is the least number of a bin. */
static void choose_edges(const Scout *scout, const Cell *cells, double edges[NUMBER_BINS]) {
    double numbers[VALUES_FOR_EDGES];
    size_t count = 0;
    for (size_t i = 0; i < VALUES_FOR_EDGES; i++) {
        Cell cell = cells[scout->glimpses.items[i * scout->glimpses.count / VALUES_FOR_EDGES].row];
        numbers[count] = cell_number(cell);
        count += cell_is_number(cell);
    }
    sort_items(numbers, count, sizeof *numbers, number_order);
    for (size_t bin = 0, next = 0; bin < NUMBER_BINS; bin++) {
        next = MAX(next, bin * count / NUMBER_BINS);
        edges[bin] = next < count ? numbers[next] : INFINITY;
        while (next < count && numbers[next] == edges[bin]) {
            next++;
        }
    }
}

static int bin_of(Cell cell, const double edges[NUMBER_BINS]) {
    if (!cell_is_number(cell)) {
        return NUMBER_BINS + (int)(cell % (BINS - NUMBER_BINS));
    }
    int bin = 0;
    for (int stride = NUMBER_BINS / 2; stride > 0; stride /= 2) {
        bin += cell_number(cell) >= edges[bin + stride] ? stride : 0;
    }
    return bin;
}

/* The tables of the two orderings hold differences from the bin before. */
static void fill_table(Scout *scout, const Cell *cells) {
    double edges[NUMBER_BINS];
    choose_edges(scout, cells, edges);
    uint32_t last_view_in[BINS] = {0};
    uint32_t view = UINT32_MAX;
    int lowest = 0;
    int highest = 0;
    EACH (glimpse, scout->glimpses) {
        if (glimpse->view != view) {
            view = glimpse->view;
            lowest = NUMBER_BINS;
            highest = -1;
        }
        if (cells[glimpse->row] == NULL_CELL) {
            continue;
        }
        int bin = bin_of(cells[glimpse->row], edges);
        scout->table[IN_BIN][glimpse->level][bin][glimpse->is_right] +=
            last_view_in[bin] != view + 1;
        last_view_in[bin] = view + 1;
        if (bin > highest && bin < NUMBER_BINS) {
            scout->table[AT_OR_ABOVE][glimpse->level][highest + 1][glimpse->is_right]++;
            scout->table[AT_OR_ABOVE][glimpse->level][bin + 1][glimpse->is_right]--;
            highest = bin;
        }
        if (bin < lowest) {
            scout->table[AT_OR_BELOW][glimpse->level][bin][glimpse->is_right]++;
            scout->table[AT_OR_BELOW][glimpse->level][lowest][glimpse->is_right]--;
            lowest = bin;
        }
    }
}

/* Leaves the table empty. */
static void weigh_table(Scout *scout, Relation relation) {
    Seen seen[BINS] = {{0}};
    for (uint32_t levels = scout->levels_seen; levels; levels &= levels - 1) {
        int level = __builtin_ctz(levels);
        Seen *row = scout->table[relation][level];
        Seen fresh = {0};
        for (int bin = 0; bin < BINS; bin++) {
            for (int is_right = 0; is_right < 2; is_right++) {
                fresh[is_right] = row[bin][is_right] + (relation == IN_BIN ? 0 : fresh[is_right]);
                seen[bin][is_right] += fresh[is_right];
            }
            if (fresh[false] + fresh[true] > 0) {
                weigh(scout, seen[bin], level);
            }
        }
        memset(row, 0, sizeof scout->table[relation][level]);
    }
}

static void weigh_joins(Scout *scout, const Cell *cells) {
    Search *search = scout->search;
    const History *history = search->history;
    Cell *wanted = NEW_ARRAY(search->cx, Cell, scout->views.count);
    for (uint32_t i = 0; i < scout->lineup.count; i++) {
        uint8_t step = scout->lineup.steps[i];
        const Indexes *columns = &history->tracks.items[scout->draft->steps[step].stream].usable;
        EACH (column, *columns) {
            if (columns->count > MAX_UNLIKE_PARTNERS &&
                history->columns.items[*column].field !=
                    history->columns.items[scout->clue.column].field) {
                continue;
            }
            for (uint32_t view = 0; view < scout->views.count; view++) {
                wanted[view] = timeline_cell(search->timeline, *column,
                                             scout->views.items[view].found.last[step]);
            }
            scout->clue.partner = step;
            scout->clue.partner_column = *column;
            weigh_presence(scout, cells, wanted);
        }
    }
    scout->clue.partner = NO_DRAFT_STEP;
    FREE_ARRAY(search->cx, wanted, scout->views.count);
}

static void weigh_zone(Scout *scout) {
    const Search *search = scout->search;
    gather_glimpses(scout);
    if (scout->glimpses.count == 0) {
        return;
    }
    scout->clue.column = NO_COLUMN;
    weigh_presence(scout, NULL, NULL);
    EACH (column, search->history->tracks.items[scout->clue.stream].usable) {
        const Cell *cells = search->history->columns.items[*column].cells.items;
        scout->clue.column = *column;
        if (may_use(search, FEATURE_PREDICATES)) {
            fill_table(scout, cells);
            for (Relation relation = 0; relation < RELATIONS; relation++) {
                weigh_table(scout, relation);
            }
        }
        if (may_use(search, FEATURE_JOINS) && scout->draft->join_count < MAX_JOINS) {
            weigh_joins(scout, cells);
        }
    }
}

static void keep_clue(Clues *clues, Clue clue) {
    if (clue.gain <= (clues->count == MAX_CLUES ? clues->items[MAX_CLUES - 1].gain : 0)) {
        return;
    }
    uint32_t place = clues->count < MAX_CLUES ? clues->count++ : MAX_CLUES - 1;
    for (; place > 0 && clues->items[place - 1].gain < clue.gain; place--) {
        clues->items[place] = clues->items[place - 1];
    }
    clues->items[place] = clue;
}

static void weigh_stream(Scout *scout, uint32_t stream) {
    const Lineup *lineup = &scout->lineup;
    scout->best[false].gain = scout->best[true].gain = 0;
    scout->clue = (Clue){
        .stream = stream, .after = NO_DRAFT_STEP, .until = NO_DRAFT_STEP, .partner = NO_DRAFT_STEP};
    weigh_zone(scout);
    for (uint32_t i = 0; lineup->is_sequence && i + 1 < lineup->count; i++) {
        scout->clue.after = lineup->steps[i];
        scout->clue.until = lineup->steps[i + 1];
        weigh_zone(scout);
    }
    keep_clue(&scout->clues, scout->best[false]);
    keep_clue(&scout->clues, scout->best[true]);
}

Clues scout_for_steps(Search *search, const Draft *draft) {
    Scout scout = {search, draft, .lineup = draft_lineup(draft)};
    choose_views(&scout);
    choose_scale(&scout);
    scout.table = memory_zeroed(search->cx, RELATIONS * sizeof *scout.table);
    for (uint32_t stream = 0; stream < search->history->tracks.count; stream++) {
        if (search->timeline->lanes[stream].places.count > 0) {
            weigh_stream(&scout, stream);
        }
    }
    FREE_ARRAY(search->cx, scout.table, RELATIONS);
    ARRAY_FREE(search->cx, scout.views);
    ARRAY_FREE(search->cx, scout.glimpses);
    return scout.clues;
}
