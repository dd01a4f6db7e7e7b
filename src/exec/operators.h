/* What the parts of the runtime share.
 *
 * Everything that one input event or one instant's timers cause is a tick. Within it rules run in
 * file order, and rows that a rule derives wait as deliveries until their reader's turn. */
#ifndef EXEC_OPERATORS_H
#define EXEC_OPERATORS_H

#include "exec/keys.h"
#include "exec/router.h"
#include "exec/runtime.h"
#include "match/matcher.h"
#include "window/group.h"

/* One rule's state for one key. The stages' states follow, and then the matcher's. */
typedef struct State {
    Key *key;
    Due due;         /* of the matcher */
    Time held_until; /* by the stages; TIME_MIN if they hold nothing */
    Time forget_at;
    Time timer; /* the last instant before the one timer that counts; others are stale */
    uint32_t timer_count;
    uint32_t number; /* in the checkpoint that is being saved */
    size_t bytes;
    char parts[];
} State;

/* A BY, and what it gave for the event that was last looked up. */
typedef struct Partitioner {
    Keys keys;
    const Exprs *key_exprs;
    Value *values;
    uint64_t hash;
    Key *key;
    const Event *event; /* null once the result is stale */
    bool has_null;
} Partitioner;

/* An event of the tick, in the tree of what derived what. Views of an event share its origin. */
typedef struct Origin {
    const struct Origin *parent;
    uint32_t depth;
    uint64_t number;
} Origin;

typedef struct Delivery {
    uint32_t rule;
    const Origin *origin;
    uint64_t number;
    Event *event;
    StepMask steps;
} Delivery;

typedef ARRAY(Delivery) Deliveries;

typedef struct Shards Shards;
typedef struct Journal Journal;

typedef struct StageShape {
    uint32_t offset; /* of its state */
    Time hold;       /* how long a sliding window needs a row */
    union {
        SeriesShape series;
        GroupShape group;
    };
} StageShape;

typedef struct Operator {
    Runtime *rt;
    const Rule *rule;
    uint32_t number;
    Partitioner *partitioner;
    uint32_t key_field; /* if the rule has a state and its key is one field; else FIELD_RECORD */
    Matcher *matcher;
    size_t matcher_offset, state_size; /* the size is 0 if the rule needs no state */
    StageShape *stage_shapes;
    Value *slots, *columns;
    State *state;         /* of the key that is being worked on */
    bool prints_key;      /* so its states' parts start with a Value: see state_key */
    bool keeps_each_row;  /* its stages only set fields */
    bool hands_on_rows;   /* to the output or to another rule */
    bool only_counts;     /* it does not, and keeps each row */
    bool is_elsewhere;    /* its states are in the shards; or for a shard, in the main runtime */
    Indexes handed_slots; /* in a shard: those that are read of its rows */
    /* Under SLIDE. */
    bool has_slide;
    bool may_deliver_early;        /* no later rule could tell, since each has one source */
    const GroupPlan *summed_group; /* an AGGREGATE that needs no listing */
    Time window_start, window_end;
    Time latest; /* of the derived rows that it has read, and of those that it has made */
    RuleTotals totals;
} Operator;

/* A row of the input batch that reaches some rule. */
typedef struct Arrived {
    uint32_t row, first_hit;
    Operator *op;
    Key *key; /* if that is the only rule, and the key was there when the batch began */
    StepMask steps;
} Arrived;

struct Runtime {
    Context *cx;
    Evaluator *ev;
    const Program *program;
    RowSink sink;
    Router *router;
    Operator *operators;
    ARRAY(Partitioner) partitioners;
    Timers timers;
    Time next_timer;
    Stamp now;
    bool has_passed_deadlines; /* by --until end */
    Time horizon;              /* empty windows that start after it are not filled in */
    uint64_t events_seen, last_order;
    bool counts_pending, has_limit;
    struct Crew *crew;
    Hits input_hits, derived_hits;
    Arrived arrived[MAX_BATCH_ROWS];

    Arena tick;
    Origin root;
    const Origin *origin; /* of what the running rule was handed */
    uint64_t derived_count;
    Deliveries deliveries, views;

    /* See shards.h. */
    ARRAY(Runtime *) parts; /* itself, and then any shards */
    Shards *shards;         /* null unless it may have some */
    QUEUE(const struct Entry *) replays;
    Journal *journal;    /* null unless it is a shard */
    uint64_t order_base; /* of a shard: the order of the batch's first row */
};

/* clock.c: the life of a state. */
State *state_create(Operator *op);
void state_free(Operator *op, State *state);
void state_schedule(Operator *op, State *state);
void clock_add_timer(Runtime *rt, Timer timer);
void state_add_timer(Operator *op, State *state, Timer timer);
void clock_fire(Runtime *rt, Timer timer);
void clock_advance(Runtime *rt, Time time, Phase phase);

/* stages.c */
void stages_lay_out(Operator *op);
void stages_run(Operator *op, const Event *event, uint32_t first_stage);
void stages_emit(Operator *op, const Event *event); /* a row that has passed them all */
void stages_update_hold(const Operator *op);
void stages_forget(Operator *op, Time time);
void stages_destroy(const Operator *op, State *state);
void stages_serialize(const Operator *op, State *state, Snapshot *s);

/* window_stages.c */
void group_stage_add(Operator *op, uint32_t stage, const Event *event);
void group_stage_close_due(Operator *op, uint32_t stage, Time time);
void group_stage_close(Operator *op, uint32_t stage, Time time, Time window);
void group_stage_emit(Operator *op, uint32_t stage, Time time, Time window); /* from the slots */
uint32_t next_lasting_group(const Operator *op, uint32_t from); /* AGGREGATE with no window */

/* derived.c */
void derive_row(Operator *op, const Event *event);
void deliver_later(Runtime *rt, Delivery delivery);
void deliver_next(Runtime *rt);
void deliver_before(Runtime *rt, uint32_t rule);
void tick_end(Runtime *rt);

/* runtime.c */
Runtime *runtime_create_shard(Evaluator *ev, const Runtime *main, Journal *journal);
void operator_push(Operator *op, Event *event, StepMask steps);
void push_hits(Runtime *rt, const Batch *batch); /* of a batch that has been routed */

/* saving.c: moves the states of the rules that are elsewhere, with their timers. */
void states_move_out(Runtime *rt, Runtime *(*home_of)(const Operator *op, const Key *key));

/* Only one rule's events are ever compared, so each is numbered as it is handed over. A shard goes
 * by the place of the input event, on which all shards agree. */
static inline uint64_t next_order(Runtime *rt) {
    return rt->last_order += !rt->journal;
}

static inline void count_rows(Operator *op, uint64_t count) {
    Runtime *rt = op->rt;
    op->totals.rows += count;
    if (op->rule->is_printed && UNLIKELY((rt->sink.limit -= count) == 0)) {
        fail(rt->cx, FAILURE_ENOUGH, "the limit on rows is reached");
    }
}

/* The record to print. One that has no fields of the event is made in place. */
ALWAYS_INLINE Value record_of_row(const Operator *op, Evaluator *ev) {
    const Expr *row = op->rule->row;
    if (op->rule->has_open_columns) {
        return evaluate(ev, row);
    }
    Value *pairs = ARENA_ARRAY(&ev->arena, Value, row->count);
    for (uint32_t i = 0; i < row->count; i++) {
        pairs[i] = evaluate(ev, row->arguments[i]);
    }
    return value_of_items(VALUE_RECORD, pairs, row->count / 2);
}

static inline void *stage_state(const Operator *op, State *state, uint32_t stage) {
    return state->parts + op->stage_shapes[stage].offset;
}

/* 7 and "7" are one key. A state shows it as its own first event did, since how long the Key
 * lives depends on other rules and on batches. */
static inline Value *state_key(const Operator *op, State *state) {
    const Value *spelling = (const Value *)state->parts;
    bool is_spelt = op->prints_key && spelling->kind == VALUE_LIST;
    return is_spelt ? (Value *)spelling->items : state->key->values;
}

static inline void *matcher_state(const Operator *op, State *state) {
    return state->parts + op->matcher_offset;
}

/* The operator's state for the event's key, or null. */
ALWAYS_INLINE State *state_find(Operator *op, const Event *event) {
    Partitioner *partitioner = op->partitioner;
    if (partitioner->event != event) {
        Evaluator *ev = op->rt->ev;
        ev->event = event;
        partitioner->has_null = false;
        for (uint32_t i = 0; i < partitioner->keys.width; i++) {
            partitioner->values[i] = evaluate(ev, partitioner->key_exprs->items[i]);
            partitioner->has_null |= partitioner->values[i].kind == VALUE_NULL;
        }
        partitioner->hash = keys_hash(ev->cx, &partitioner->keys, partitioner->values);
        partitioner->key = keys_find(&partitioner->keys, partitioner->values, partitioner->hash);
        partitioner->event = event;
    }
    return partitioner->key ? key_state(partitioner->key, op->number) : NULL;
}

/* The state that takes an event which fits `steps`, or null if the event can be ignored. */
ALWAYS_INLINE State *state_for(Operator *op, const Event *event, StepMask steps) {
    State *state = state_find(op, event);
    if (state || !op->matcher) {
        return state ? state : state_create(op);
    }
    op->totals.null_keys += op->partitioner->has_null && steps;
    return !op->partitioner->has_null && steps & op->matcher->opening_steps ? state_create(op)
                                                                            : NULL;
}

/* When a state next needs the clock. */
static inline Time state_wake(const State *state) {
    Time needed = state->due.time != TIME_MIN ? state->due.time : state->held_until;
    return MIN(needed, state->forget_at);
}

/* After an event: a state whose timer still comes soon enough needs nothing. */
ALWAYS_INLINE void state_settle(Operator *op, State *state, const Event *event,
                                size_t used_before) {
    state->bytes += op->rt->cx->used - used_before;
    if (op->rule->forget_after != TIME_NEVER) {
        state->forget_at = time_plus(event->head->time, op->rule->forget_after);
    }
    Time wake = state_wake(state);
    if (wake == TIME_MIN ? state->timer_count == 0 : wake - op->has_slide < state->timer) {
        state_schedule(op, state);
    }
}

#endif
