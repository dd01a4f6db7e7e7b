#include "match/trends/sums.h"

#include "expr/aggregates/aggregate.h"

/* An extreme is a word, of which the larger wins and 0 is none: a length counts up or down from
 * here. For a column it is an event + 1, and the values decide. */
#define NO_LENGTH (UINT64_C(1) << 40)

/* The totals of the targets seen so far of one edge: a Fenwick tree for each class, or with no
 * range a single row. */
typedef struct Gathered {
    const PredecessorIndex *index;
    uint32_t state;
    Limb *rows;
} Gathered;

typedef struct Adder {
    TrendWindow *window;
    const Sums *sums;
    size_t limbs;       /* of a channel */
    size_t count_limbs; /* that a count may fill; 0 if it is one limb that stops at its top */
    size_t words;       /* of a row */
    bool keeps_nodes;   /* otherwise `nodes` has only the current event's */
    Limb *nodes, *totals, *scratch;
    ARRAY(Gathered) gathered;
    uint32_t *gathered_of; /* for each step and state, + 1 */
    Indexes successors;
} Adder;

static Limb *node_row(const Adder *a, uint32_t event, uint32_t state) {
    return a->nodes +
           ((a->keeps_nodes ? (size_t)event * a->window->state_count : 0) + state) * a->words;
}

static Limb *extremes_of(const Adder *a, Limb *row) {
    return row + a->words - a->sums->extremes.count;
}

static Value value_of_extreme(const TrendWindow *window, const Extreme *extreme, Limb word) {
    return word ? window->events[word - 1].event->values[extreme->column] : value_null();
}

static void merge_extreme(const Adder *a, const Extreme *extreme, Limb *into, Limb word) {
    if (extreme->column == NO_COLUMN || !word || !*into) {
        *into = MAX(*into, word);
    } else if (is_more_extreme(a->window->ev, value_of_extreme(a->window, extreme, word),
                               value_of_extreme(a->window, extreme, *into), extreme->sign)) {
        *into = word;
    }
}

ALWAYS_INLINE void merge(const Adder *a, Limb *into, Limb *row) {
    if (a->count_limbs == 0) {
        *into = *into + *row < *row ? UINT64_MAX : *into + *row;
    }
    for (size_t at = 0; a->count_limbs > 0 && at <= a->sums->channels.count * a->limbs;
         at += a->limbs) {
        mpn_add_n(into + at, into + at, row + at, (mp_size_t)a->limbs);
    }
    for (uint32_t i = 0; i < a->sums->extremes.count; i++) {
        merge_extreme(a, &a->sums->extremes.items[i], &extremes_of(a, into)[i],
                      extremes_of(a, row)[i]);
    }
}

static bool is_empty(const Adder *a, const Limb *row) {
    return row[0] == 0 && (a->limbs == 1 || mpn_zero_p(row, (mp_size_t)a->limbs));
}

static void gather(const Adder *a, const Gathered *gathered, uint32_t event) {
    const PredecessorIndex *index = gathered->index;
    uint32_t class = index->target_classes[event];
    Limb *row = node_row(a, event, gathered->state);
    if (class == NO_CLASS || is_empty(a, row)) {
        return;
    }
    if (!index->has_range) {
        merge(a, gathered->rows + class * a->words, row);
        return;
    }
    size_t begin = index->class_begins[class];
    size_t size = index->class_begins[class + 1] - begin;
    for (size_t at = index->positions[event] - begin + 1; at <= size; at += at & -at) {
        merge(a, gathered->rows + (begin + at - 1) * a->words, row);
    }
}

static void add_gathered(const Adder *a, const Gathered *gathered, uint32_t event, Limb *row) {
    const PredecessorIndex *index = gathered->index;
    if (!index->has_range) {
        if (index->source_classes[event] != NO_CLASS) {
            merge(a, row, gathered->rows + index->source_classes[event] * a->words);
        }
        return;
    }
    Span reach = predecessor_index_reach(index, event);
    for (size_t at = reach.end - reach.begin; at > 0; at &= at - 1) {
        merge(a, row, gathered->rows + (reach.begin + at - 1) * a->words);
    }
}

static uint32_t *gathered_number(const Adder *a, const NfaState *state, const NfaEdge *edge) {
    return &a->gathered_of[(size_t)state->step * a->window->state_count + edge->target];
}

static void add_successor_rows(Adder *a, uint32_t event, uint32_t number, Limb *row) {
    TrendWindow *window = a->window;
    const NfaState *state = trend_state(window, number);
    if (window->pattern->selection == SELECT_COMPLETE) {
        a->successors.count = 0;
        add_successors(window, event * window->state_count + number, 0, UINT32_MAX, &a->successors);
        EACH (node, a->successors) {
            merge(a, row, a->nodes + *node * a->words);
        }
        return;
    }
    EACH (edge, state->later) {
        PredecessorIndex *index = index_of_edge(window, state, edge);
        if (index->is_exact) {
            add_gathered(a, &a->gathered.items[*gathered_number(a, state, edge) - 1], event, row);
            continue;
        }
        Span reach = predecessor_index_reach(index, event);
        for (uint32_t next = event;
             (next = predecessor_index_next(window, index, event, reach, next + 1)) != NO_EVENT;) {
            merge(a, row, node_row(a, next, edge->target));
        }
    }
}

/* A number as digits * 2^exponent. */
typedef struct Binary {
    uint64_t digits;
    int exponent;
    bool is_negative;
} Binary;

static Binary binary_of(Value number) {
    if (number.kind == VALUE_INTEGER) {
        return (Binary){number.integer < 0 ? -(uint64_t)number.integer : (uint64_t)number.integer,
                        0, number.integer < 0};
    }
    Binary binary = {0, 0, number.real < 0};
    if (number.kind == VALUE_REAL && number.real != 0) {
        binary.digits = (uint64_t)ldexp(fabs(frexp(number.real, &binary.exponent)), 53);
        binary.exponent += __builtin_ctzll(binary.digits) - 53;
        binary.digits >>= __builtin_ctzll(binary.digits);
    }
    return binary;
}

/* Sets the channel's unit, and returns how many limbs a weight then takes. */
static size_t choose_unit(const TrendWindow *window, Channel *channel) {
    int highest = 0;
    channel->exponent = 0;
    for (uint32_t event = 0; channel->weights && event < window->event_count; event++) {
        int exponent = binary_of(channel->weights[event]).exponent;
        channel->exponent = MIN(channel->exponent, exponent);
        highest = MAX(highest, exponent);
    }
    return channel->weights ? (size_t)(highest - channel->exponent) / 64 + 2 : 0;
}

static void add_weight(const Adder *a, const Channel *channel, Limb *sum, const Limb *count,
                       uint32_t event) {
    Binary weight = channel->weights ? binary_of(channel->weights[event]) : (Binary){1, 0, false};
    size_t shift = (size_t)(weight.exponent - channel->exponent);
    mp_size_t length = (mp_size_t)(a->limbs - shift / 64);
    if (weight.digits == 0) {
        return;
    }
    if (shift % 64 > 0) {
        mpn_lshift(a->scratch, count, length, shift % 64);
        count = a->scratch;
    }
    (weight.is_negative ? mpn_submul_1 : mpn_addmul_1)(sum + shift / 64, count, length,
                                                       weight.digits);
}

static void add_own_share(const Adder *a, uint32_t event, uint32_t step, Limb *row) {
    for (uint32_t i = 0; i < a->sums->channels.count; i++) {
        if (a->sums->channels.items[i].step == step) {
            add_weight(a, &a->sums->channels.items[i], row + (i + 1) * a->limbs, row, event);
        }
    }
    for (uint32_t i = 0; i < a->sums->extremes.count; i++) {
        const Extreme *extreme = &a->sums->extremes.items[i];
        if (extreme->step == step && extreme->column == NO_COLUMN) {
            extremes_of(a, row)[i] += (Limb)extreme->sign;
        } else if (extreme->step == step &&
                   value_of_extreme(a->window, extreme, event + 1).kind != VALUE_NULL) {
            merge_extreme(a, extreme, &extremes_of(a, row)[i], event + 1);
        }
    }
}

/* Returns false if the count has outgrown its limbs. */
static bool add_up_node(Adder *a, uint32_t event, uint32_t number) {
    const TrendWindow *window = a->window;
    const NfaState *state = trend_state(window, number);
    Limb *row = node_row(a, event, number);
    for (size_t i = 0; i < a->words; i++) {
        row[i] = 0;
    }
    if (state->may_open ? !opens_trend(window, event, state) : !fits(window, event, state->step)) {
        return true;
    }
    if (closes_trend(window, event, state)) {
        row[0] = 1;
        for (uint32_t i = 0; i < a->sums->extremes.count; i++) {
            extremes_of(a, row)[i] = a->sums->extremes.items[i].column == NO_COLUMN ? NO_LENGTH : 0;
        }
    }
    add_successor_rows(a, event, number, row);
    if (a->words > a->limbs && !is_empty(a, row)) {
        add_own_share(a, event, state->step, row);
    }
    if (state->may_open) {
        merge(a, a->totals, row);
    }
    return a->count_limbs == 0 || row[a->count_limbs] == 0;
}

static bool add_up(Adder *a) {
    const TrendWindow *window = a->window;
    for (uint32_t event = window->event_count; event-- > 0;) {
        for (uint32_t state = 0; state < window->state_count; state++) {
            if (!add_up_node(a, event, state)) {
                return false;
            }
        }
        EACH (gathered, a->gathered) {
            /* Up to what the event before this one may lead to. */
            uint32_t from =
                event > 0 ? predecessor_index_earliest(gathered->index, event - 1) : UINT32_MAX;
            for (uint32_t target = from;
                 target < predecessor_index_earliest(gathered->index, event); target++) {
                gather(a, gathered, target);
            }
        }
    }
    return true;
}

static void prepare_edges(Adder *a) {
    TrendWindow *window = a->window;
    a->gathered_of = ARENA_ZEROED(&window->arena, uint32_t,
                                  (size_t)window->pattern->steps.count * window->state_count);
    EACH (state, window->automaton->states) {
        EACH (edge, state->later) {
            const PredecessorIndex *index = index_of_edge(window, state, edge);
            bool is_gathered = index->is_exact && window->pattern->selection != SELECT_COMPLETE;
            a->keeps_nodes |= !is_gathered || index->is_strict;
            if (is_gathered && !*gathered_number(a, state, edge)) {
                size_t rows = index->has_range ? index->target_count : index->class_count;
                ARRAY_PUSH(window->ev->cx, a->gathered,
                           (Gathered){index, edge->target,
                                      NEW_ARRAY(window->ev->cx, Limb, rows * a->words)});
                *gathered_number(a, state, edge) = a->gathered.count;
            }
        }
    }
}

/* The nodes' rows stay in the window if they were asked for. */
static bool run(Adder *a) {
    TrendWindow *window = a->window;
    Context *cx = window->ev->cx;
    bool are_asked_for = a->keeps_nodes;
    a->words = (a->sums->channels.count + 1) * a->limbs + a->sums->extremes.count;
    prepare_edges(a);
    size_t node_words =
        (a->keeps_nodes ? (size_t)window->event_count : 1) * window->state_count * a->words;
    a->nodes = are_asked_for ? ARENA_ARRAY(&window->arena, Limb, node_words)
                             : memory_allocate(cx, node_words * sizeof(Limb));
    a->totals = ARENA_ZEROED(&window->arena, Limb, a->words);
    a->scratch = ARENA_ARRAY(&window->arena, Limb, a->limbs);
    bool has_fitted = add_up(a);
    EACH (gathered, a->gathered) {
        const PredecessorIndex *index = gathered->index;
        FREE_ARRAY(cx, gathered->rows,
                   (index->has_range ? index->target_count : index->class_count) * a->words);
    }
    if (!are_asked_for) {
        FREE_ARRAY(cx, a->nodes, node_words);
    }
    ARRAY_FREE(cx, a->gathered);
    ARRAY_FREE(cx, a->successors);
    return has_fitted;
}

const uint64_t *count_by_node(TrendWindow *window, uint64_t *total) {
    Sums none = {.limb_count = 1};
    Adder adder = {window, &none, .limbs = 1, .keeps_nodes = true};
    run(&adder);
    *total = *adder.totals;
    return adder.nodes;
}

void sums_compute(TrendWindow *window, Sums *sums) {
    if (sums->channels.count == 0) {
        Adder adder = {window, sums, .limbs = 1};
        run(&adder);
        sums->limb_count = 1;
        sums->totals = adder.totals;
        if (*adder.totals <= INT64_MAX || sums->ignores_count) {
            return;
        }
    }
    /* One limb for the sum over all starts and for the sign, and one for a trend's length. */
    size_t spare = 1;
    EACH (channel, sums->channels) {
        spare = MAX(spare, 2 + choose_unit(window, channel));
    }
    for (size_t count_limbs = 1;; count_limbs *= 2) {
        Adder adder = {window, sums, count_limbs + spare, .count_limbs = count_limbs};
        if (run(&adder)) {
            sums->limb_count = adder.limbs;
            sums->totals = adder.totals;
            return;
        }
    }
}

Value sums_extreme(const TrendWindow *window, const Sums *sums, uint32_t extreme) {
    const Extreme *own = &sums->extremes.items[extreme];
    Limb word = sums->totals[(sums->channels.count + 1) * sums->limb_count + extreme];
    return own->column == NO_COLUMN ? value_integer((int64_t)(word - NO_LENGTH) * own->sign)
                                    : value_of_extreme(window, own, word);
}
