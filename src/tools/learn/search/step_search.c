/* Looks for a missing step in one pass over what lies before a draft's hits and near misses.
 *
 * Ages are cut into levels that double, and values into bins. For each field, a table counts the
 * endings by the first level at which they have an event in a bin, at or above it, or at or below
 * it. So every stream, field, window and rough bound is weighed at O(1) for each event, both as a
 * step and as a negation. The few best are then fitted exactly. */
#include "tools/learn/search/search.h"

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

typedef enum BinRelation { IN_BIN, AT_OR_ABOVE, AT_OR_BELOW, RELATIONS } BinRelation;

/* An ending with its latest match. */
typedef struct View {
    FoundMatch found;
    bool is_right;
} View;

typedef struct Glimpse {
    uint32_t view, row;
    uint8_t level;
    bool is_right;
} Glimpse;

/* Endings without a mark, and with one. */
typedef int32_t Seen[2];

typedef struct StepSearch {
    RuleSearch *search;
    const CandidateRule *rule;
    StepOrder step_order;
    ARRAY(View) views;
    Seen all;
    double weights[2], found_for_right, gain;
    Time reaches[LEVELS];
    uint32_t depth;

    StepProposal proposal; /* the stream and the zone at hand */
    ARRAY(Glimpse) glimpses;
    uint32_t levels_seen; /* a bit for each */
    Seen (*table)[LEVELS][BINS + 1];
    StepProposal best[2]; /* for that stream: as a step, and negated */
    StepProposals proposals;
} StepSearch;

static void see_first_match(const Finder *finder, void *user) {
    StepSearch *step_search = user;
    ARRAY_PUSH(step_search->search->cx, step_search->views, (View){.found = finder->found});
}

static double gain_of_seen(const StepSearch *step_search, double wrong, double right) {
    right *= step_search->weights[true];
    return gain_of_counts(step_search->search, (Counts){right, wrong * step_search->weights[false],
                                                        right * step_search->found_for_right});
}

static void choose_views(StepSearch *step_search) {
    RuleSearch *search = step_search->search;
    Counts counts = run_trial(search, step_search->rule,
                              (MatchVisitor){.see = see_first_match, .user = step_search});
    uint32_t right = (uint32_t)counts.right;
    uint32_t wrong = search->end_events.count - right;
    uint32_t strides[2] = {wrong / MAX_WRONG_VIEWS + 1, right / MAX_RIGHT_VIEWS + 1};
    step_search->views.count = 0;
    for (uint32_t i = 0; i < search->end_events.count; i++) {
        bool is_right = i < right;
        if ((is_right ? i : i - right) % strides[is_right] == 0) {
            step_search->views.items[step_search->views.count++] =
                (View){step_search->views.items[i].found, is_right};
            step_search->all[is_right]++;
        }
    }
    step_search->weights[false] = counts.wrong / MAX(step_search->all[false], 1);
    step_search->weights[true] = counts.right / MAX(step_search->all[true], 1);
    step_search->found_for_right = counts.found / MAX(counts.right, 1);
    step_search->gain = gain_of_seen(step_search, step_search->all[false], step_search->all[true]);
}

static void choose_scale(StepSearch *step_search) {
    const RuleSearch *search = step_search->search;
    Time reach = MAX(search->training->tick, search->horizon >> (LEVELS - 3));
    for (int level = 1; level < LEVELS; level++, reach = time_plus(reach, reach)) {
        step_search->reaches[level] = MIN(reach, search->horizon);
    }
    step_search->reaches[LEVELS - 1] = search->horizon;
    uint32_t cells = 0;
    EACH (stream_info, search->history->stream_infos) {
        cells += stream_info->is_usable ? MAX(stream_info->usable.count, 1) : 0;
    }
    step_search->depth = MIN(MAX(CELLS_FOR_VIEW / MAX(cells, 1), MIN_DEPTH), MAX_DEPTH);
}

static bool is_bound(const StepSearch *step_search, const FoundMatch *found, uint32_t position) {
    for (uint32_t i = 0; i < step_search->step_order.count; i++) {
        uint32_t step = step_search->step_order.steps[i];
        if (position >= found->first[step] && position <= found->last[step]) {
            return true;
        }
    }
    return false;
}

static void gather_glimpses(StepSearch *step_search) {
    const TrainingSet *training = step_search->search->training;
    const StepProposal *proposal = &step_search->proposal;
    step_search->glimpses.count = step_search->levels_seen = 0;
    ARRAY_RESERVE(step_search->search->cx, step_search->glimpses,
                  (size_t)step_search->views.count * step_search->depth);
    for (uint32_t view = 0; view < step_search->views.count; view++) {
        const FoundMatch *found = &step_search->views.items[view].found;
        Time now = training_set_time(training, found->end);
        LookBack look = look_back(
            training, proposal->stream,
            proposal->after == NO_CANDIDATE_STEP ? training_set_key_start(training, found->end)
                                                 : found->last[proposal->after] + 1,
            proposal->until == NO_CANDIDATE_STEP ? found->end : found->first[proposal->until],
            time_back(now, step_search->search->horizon));
        uint8_t level = proposal->after == NO_CANDIDATE_STEP ? 0 : LEVELS - 1;
        for (uint32_t left = step_search->depth, position;
             left > 0 && look_further(&look, &position); left--) {
            while (now - training_set_time(training, position) > step_search->reaches[level]) {
                level++;
            }
            if (!is_bound(step_search, found, position)) {
                step_search->levels_seen |= 1U << level;
                step_search->glimpses.items[step_search->glimpses.count++] =
                    (Glimpse){view, training->events[position].row, level,
                              step_search->views.items[view].is_right};
            }
        }
    }
}

/* Weighs the endings that have such an event, and those that have none. */
static void weigh(StepSearch *step_search, const Seen seen, int level) {
    StepProposal proposal = step_search->proposal;
    proposal.reach = step_search->reaches[level];
    double price = step_search->gain + step_bits +
                   step_search->search->bound_bits * (proposal.column != NO_COLUMN);
    /* Only a class that is seen more than its share can gain. */
    proposal.is_negated = (int64_t)seen[true] * step_search->all[false] <
                          (int64_t)seen[false] * step_search->all[true];
    proposal.gain =
        (proposal.is_negated ? gain_of_seen(step_search, step_search->all[false] - seen[false],
                                            step_search->all[true] - seen[true])
                             : gain_of_seen(step_search, seen[false], seen[true])) -
        price;
    if (proposal.gain > step_search->best[proposal.is_negated].gain &&
        (!proposal.is_negated || may_use(step_search->search, FEATURE_NEGATION))) {
        step_search->best[proposal.is_negated] = proposal;
    }
}

/* For any event, or with `wanted` for one whose cell is that of its view. */
static void weigh_presence(StepSearch *step_search, const HistoryCell *cells,
                           const HistoryCell *wanted) {
    Seen first_seen[LEVELS] = {{0}};
    uint32_t last_view = UINT32_MAX;
    EACH (glimpse, step_search->glimpses) {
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
            weigh(step_search, seen, level);
        }
    }
}

static int number_order(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Each edge is the least number of a bin. */
static void choose_edges(const StepSearch *step_search, const HistoryCell *cells,
                         double edges[NUMBER_BINS]) {
    double numbers[VALUES_FOR_EDGES];
    size_t count = 0;
    for (size_t i = 0; i < VALUES_FOR_EDGES; i++) {
        HistoryCell cell =
            cells[step_search->glimpses.items[i * step_search->glimpses.count / VALUES_FOR_EDGES]
                      .row];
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

static int bin_of(HistoryCell cell, const double edges[NUMBER_BINS]) {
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
static void fill_table(StepSearch *step_search, const HistoryCell *cells) {
    double edges[NUMBER_BINS];
    choose_edges(step_search, cells, edges);
    uint32_t last_view_in[BINS] = {0};
    uint32_t view = UINT32_MAX;
    int lowest = 0;
    int highest = 0;
    EACH (glimpse, step_search->glimpses) {
        if (glimpse->view != view) {
            view = glimpse->view;
            lowest = NUMBER_BINS;
            highest = -1;
        }
        if (cells[glimpse->row] == NULL_CELL) {
            continue;
        }
        int bin = bin_of(cells[glimpse->row], edges);
        step_search->table[IN_BIN][glimpse->level][bin][glimpse->is_right] +=
            last_view_in[bin] != view + 1;
        last_view_in[bin] = view + 1;
        if (bin > highest && bin < NUMBER_BINS) {
            step_search->table[AT_OR_ABOVE][glimpse->level][highest + 1][glimpse->is_right]++;
            step_search->table[AT_OR_ABOVE][glimpse->level][bin + 1][glimpse->is_right]--;
            highest = bin;
        }
        if (bin < lowest) {
            step_search->table[AT_OR_BELOW][glimpse->level][bin][glimpse->is_right]++;
            step_search->table[AT_OR_BELOW][glimpse->level][lowest][glimpse->is_right]--;
            lowest = bin;
        }
    }
}

/* Leaves the table empty. */
static void weigh_table(StepSearch *step_search, BinRelation relation) {
    Seen seen[BINS] = {{0}};
    for (uint32_t levels = step_search->levels_seen; levels; levels &= levels - 1) {
        int level = __builtin_ctz(levels);
        Seen *row = step_search->table[relation][level];
        Seen fresh = {0};
        for (int bin = 0; bin < BINS; bin++) {
            for (int is_right = 0; is_right < 2; is_right++) {
                fresh[is_right] = row[bin][is_right] + (relation == IN_BIN ? 0 : fresh[is_right]);
                seen[bin][is_right] += fresh[is_right];
            }
            if (fresh[false] + fresh[true] > 0) {
                weigh(step_search, seen[bin], level);
            }
        }
        memset(row, 0, sizeof step_search->table[relation][level]);
    }
}

static void weigh_joins(StepSearch *step_search, const HistoryCell *cells) {
    RuleSearch *search = step_search->search;
    const History *history = search->history;
    HistoryCell *wanted = NEW_ARRAY(search->cx, HistoryCell, step_search->views.count);
    for (uint32_t i = 0; i < step_search->step_order.count; i++) {
        uint8_t step = step_search->step_order.steps[i];
        const Indexes *columns =
            &history->stream_infos.items[step_search->rule->steps[step].stream].usable;
        EACH (column, *columns) {
            if (columns->count > MAX_UNLIKE_PARTNERS &&
                history->columns.items[*column].field !=
                    history->columns.items[step_search->proposal.column].field) {
                continue;
            }
            for (uint32_t view = 0; view < step_search->views.count; view++) {
                wanted[view] = training_set_cell(search->training, *column,
                                                 step_search->views.items[view].found.last[step]);
            }
            step_search->proposal.partner = step;
            step_search->proposal.partner_column = *column;
            weigh_presence(step_search, cells, wanted);
        }
    }
    step_search->proposal.partner = NO_CANDIDATE_STEP;
    FREE_ARRAY(search->cx, wanted, step_search->views.count);
}

static void weigh_zone(StepSearch *step_search) {
    const RuleSearch *search = step_search->search;
    gather_glimpses(step_search);
    if (step_search->glimpses.count == 0) {
        return;
    }
    step_search->proposal.column = NO_COLUMN;
    weigh_presence(step_search, NULL, NULL);
    EACH (column, search->history->stream_infos.items[step_search->proposal.stream].usable) {
        const HistoryCell *cells = search->history->columns.items[*column].cells.items;
        step_search->proposal.column = *column;
        if (may_use(search, FEATURE_PREDICATES)) {
            fill_table(step_search, cells);
            for (BinRelation relation = 0; relation < RELATIONS; relation++) {
                weigh_table(step_search, relation);
            }
        }
        if (may_use(search, FEATURE_JOINS) && step_search->rule->join_count < MAX_JOINS) {
            weigh_joins(step_search, cells);
        }
    }
}

static void keep_proposal(StepProposals *proposals, StepProposal proposal) {
    if (proposal.gain <=
        (proposals->count == MAX_PROPOSALS ? proposals->items[MAX_PROPOSALS - 1].gain : 0)) {
        return;
    }
    uint32_t position = proposals->count < MAX_PROPOSALS ? proposals->count++ : MAX_PROPOSALS - 1;
    for (; position > 0 && proposals->items[position - 1].gain < proposal.gain; position--) {
        proposals->items[position] = proposals->items[position - 1];
    }
    proposals->items[position] = proposal;
}

static void weigh_stream(StepSearch *step_search, uint32_t stream) {
    const StepOrder *step_order = &step_search->step_order;
    step_search->best[false].gain = step_search->best[true].gain = 0;
    step_search->proposal = (StepProposal){.stream = stream,
                                           .after = NO_CANDIDATE_STEP,
                                           .until = NO_CANDIDATE_STEP,
                                           .partner = NO_CANDIDATE_STEP};
    weigh_zone(step_search);
    for (uint32_t i = 0; step_order->is_sequence && i + 1 < step_order->count; i++) {
        step_search->proposal.after = step_order->steps[i];
        step_search->proposal.until = step_order->steps[i + 1];
        weigh_zone(step_search);
    }
    keep_proposal(&step_search->proposals, step_search->best[false]);
    keep_proposal(&step_search->proposals, step_search->best[true]);
}

StepProposals propose_steps(RuleSearch *search, const CandidateRule *rule) {
    StepSearch step_search = {search, rule, .step_order = candidate_step_order(rule)};
    choose_views(&step_search);
    choose_scale(&step_search);
    step_search.table = memory_zeroed(search->cx, RELATIONS * sizeof *step_search.table);
    for (uint32_t stream = 0; stream < search->history->stream_infos.count; stream++) {
        if (search->training->stream_indexes[stream].positions.count > 0) {
            weigh_stream(&step_search, stream);
        }
    }
    FREE_ARRAY(search->cx, step_search.table, RELATIONS);
    ARRAY_FREE(search->cx, step_search.views);
    ARRAY_FREE(search->cx, step_search.glimpses);
    return step_search.proposals;
}
