#include "exec/shards.h"

#include "base/threads.h"
#include "exec/journal.h"

enum {
    MAX_SHARDS = 8,
    MIN_SHARED_ROWS = 64,    /* fewer are not worth a word with another thread */
    JOURNAL_BYTES = 1 << 20, /* past which rounds get shorter */
    FIRST_ROUND_ROWS = 16,
    TRIAL_ROWS = 16384,
    SLOW_TRIALS = 6, /* in a row, since one may have been interrupted */
    MIN_NANOSECONDS_A_ROW = 50,
};

/* What a row needs for the sake of a rule that it reaches. */
enum { NEEDS_MAIN = 1, NEEDS_SHARD = 2, NEEDS_PARSING = 4 };

typedef enum Order { ORDER_PUSH, ORDER_ADVANCE, ORDER_FINISH } Order;

typedef struct Shard {
    Context cx;
    Evaluator ev;
    Journal journal;
    Runtime *rt;
} Shard;

struct Shards {
    Runtime *main;
    uint32_t field;
    uint32_t count; /* 0 until the keys are divided */
    Shard *each[MAX_SHARDS];
    uint8_t *needs; /* of each rule */
    Arena records;

    /* Until then: how much of the time the rules take. */
    Time trial_start, trial_work;
    uint64_t trial_rows;
    uint32_t slow_trials;

    /* The round. */
    Order order;
    Batch batch;
    Time time;
    uint32_t most_rows;
};

static void destroy_shards(void *object) {
    const Shards *shards = object;
    for (uint32_t i = 0; i < shards->count; i++) {
        context_destroy(&shards->each[i]->cx);
    }
}

Shards *shards_create(Runtime *rt) {
    bool is_allowed = rt->sink.sharding != SHARD_NEVER && rt->cx->thread_count > 1;
    uint32_t field = is_allowed ? choose_shard_field(rt) : FIELD_RECORD;
    if (field == FIELD_RECORD) {
        return NULL;
    }
    Shards *shards = NEW(rt->cx, Shards);
    *shards = (Shards){rt, field, .trial_start = steady_time(), .most_rows = FIRST_ROUND_ROWS};
    *context_on_destroy(rt->cx, destroy_shards) = shards;
    return shards;
}

/* Tables of keys use the low bits of the same hash. */
ALWAYS_INLINE uint32_t shard_of(Value value, uint64_t seed, uint32_t count) {
    return (uint32_t)((identity_hash(value, seed) >> 32) * count >> 32);
}

static Runtime *home_of(const Operator *op, const Key *key) {
    const Shards *shards = op->rt->shards;
    Value value = key->values[shard_field_place(op, shards->field)];
    return shards->each[shard_of(value, op->rt->cx->hash_seed, shards->count)]->rt;
}

static void add_shard(Shards *shards) {
    Runtime *rt = shards->main;
    Shard *shard = NEW(rt->cx, Shard);
    context_init_child(&shard->cx, rt->cx);
    shards->each[shards->count++] = shard;
    shard->ev = evaluator_like(&shard->cx, rt->ev);
    shard->journal.arena = arena_make(&shard->cx);
    shard->rt = runtime_create_shard(&shard->ev, rt, &shard->journal);
    shard->cx.notice = journal_add_warning;
    shard->cx.user = shard->rt;
    ARRAY_PUSH(rt->cx, rt->parts, shard->rt);
}

static void divide_keys(Shards *shards) {
    Runtime *rt = shards->main;
    shards->needs = NEW_ARRAY(rt->cx, uint8_t, rt->program->rules.count);
    shards->records = arena_make(rt->cx);
    for (Operator *op = rt->operators; op < rt->operators + rt->program->rules.count; op++) {
        op->is_elsewhere = shard_field_place(op, shards->field) != NOT_FOUND;
        shards->needs[op->number] = !op->is_elsewhere ? NEEDS_MAIN
                                    : rule_state_uses(op->rule, EXPR_RECORD)
                                        ? NEEDS_SHARD | NEEDS_PARSING
                                        : NEEDS_SHARD;
        if (op->is_elsewhere) {
            op->key_field = FIELD_RECORD;
        }
    }
    while (shards->count < MIN(rt->cx->thread_count, MAX_SHARDS)) {
        add_shard(shards);
    }
    states_move_out(rt, home_of);
}

static void carry_out(const Shards *shards, Runtime *rt) {
    const Runtime *main = shards->main;
    journal_clear(rt->journal);
    rt->ev->time_style = main->ev->time_style;
    rt->now = (Stamp){.time = main->now.time, .phase = PHASE_EVENT};
    rt->events_seen = main->events_seen;
    rt->order_base = main->last_order + 1;
    if (shards->order == ORDER_PUSH) {
        rt->input_hits.all = main->input_hits.all;
        push_hits(rt, &shards->batch);
    } else if (shards->order == ORDER_ADVANCE) {
        runtime_advance(rt, shards->time);
    } else {
        runtime_finish(rt);
    }
}

static void work(void *shared, uint32_t part) {
    const Shards *shards = shared;
    Shard *shard = shards->each[part];
    ATTEMPT(&shard->cx, carry_out(shards, shard->rt));
}

static void run_round(Shards *shards, Order order, bool is_worth_threads) {
    Runtime *rt = shards->main;
    shards->order = order;
    if (is_worth_threads) {
        threads_run(rt->cx, shards->count, work, shards);
    }
    for (uint32_t i = 0; i < shards->count; i++) {
        Shard *shard = shards->each[i];
        if (!is_worth_threads) {
            work(shards, i);
        }
        if (shard->cx.failure == FAILURE_MEMORY) {
            fail_upward(&shard->cx);
        }
        if (shard->cx.failure) {
            journal_add_failure(shard->rt);
        }
        rt->ev->mismatch_count += shard->ev.mismatch_count;
        shard->ev.mismatch_count = 0;
    }
    journals_merge(rt, order == ORDER_FINISH);
}

/* Gives each shard its rows, and leaves the main runtime those of its own rules. */
static uint32_t deal_rows(Shards *shards) {
    Hits *hits = &shards->main->input_hits;
    const Hit *all = hits->all.items;
    const Value *keys = batch_column(&shards->batch, shards->field);
    Value *records = batch_column(&shards->batch, FIELD_RECORD);
    uint64_t seed = shards->main->cx->hash_seed;
    uint32_t dealt = 0;
    arena_reset(&shards->records);
    for (uint32_t word = 0; word * 64 < shards->batch.count; word++) {
        uint64_t rows_of[MAX_SHARDS] = {0};
        uint64_t staying = 0;
        for (uint64_t rows = hits->rows[word]; rows; rows &= rows - 1) {
            uint32_t row = word * 64 + (uint32_t)__builtin_ctzll(rows);
            unsigned needs = 0;
            for (uint32_t hit = hits->first[row]; hit; hit = all[hit].next) {
                needs |= shards->needs[all[hit].rule];
            }
            /* Readers decode on one thread at a time. */
            if (UNLIKELY(needs & NEEDS_PARSING)) {
                records[row] = value_parsed(records[row], &shards->records);
            }
            if (LIKELY(needs & NEEDS_SHARD)) {
                rows_of[shard_of(keys[row], seed, shards->count)] |= rows & -rows;
                dealt++;
            }
            staying |= needs & NEEDS_MAIN ? rows & -rows : 0;
        }
        hits->rows[word] = staying;
        for (uint32_t i = 0; i < shards->count; i++) {
            Hits *own = &shards->each[i]->rt->input_hits;
            own->rows[word] = rows_of[i];
            memcpy(own->first + (size_t)word * 64, hits->first + (size_t)word * 64,
                   64 * sizeof *own->first);
        }
    }
    return dealt;
}

static void push_round(Shards *shards) {
    Runtime *rt = shards->main;
    Hits *hits = &rt->input_hits;
    router_route(rt->router, &shards->batch, hits);
    run_round(shards, ORDER_PUSH, deal_rows(shards) >= MIN_SHARED_ROWS);
    for (uint32_t i = rt->replays.begin; i < rt->replays.end; i++) {
        uint64_t row = rt->replays.items[i]->stamp.cause - rt->events_seen;
        hits->rows[row / 64] |= UINT64_C(1) << row % 64;
    }
    rt->last_order += shards->batch.count;
    push_hits(rt, &shards->batch);
    memset(hits->first, 0, shards->batch.count * sizeof *hits->first);
}

static void push_in_rounds(Shards *shards, const Batch *batch) {
    for (uint32_t from = 0; from < batch->count; from += shards->batch.count) {
        shards->batch = *batch;
        shards->batch.cells += from;
        shards->batch.heads += from;
        shards->batch.count = MIN(shards->most_rows, batch->count - from);
        push_round(shards);
        size_t bytes = 0;
        for (uint32_t i = 0; i < shards->count; i++) {
            bytes = MAX(bytes, shards->each[i]->journal.bytes);
        }
        shards->most_rows = bytes > JOURNAL_BYTES ? (shards->batch.count + 1) / 2
                                                  : MIN(2 * shards->most_rows, MAX_BATCH_ROWS);
    }
}

/* Shards cost more than they give unless the rules are slow, and are what the run waits for. The
 * clock decides only which thread does the work. */
static bool push_on_trial(Shards *shards, const Batch *batch) {
    Runtime *rt = shards->main;
    router_route(rt->router, batch, &rt->input_hits);
    Time start = steady_time();
    push_hits(rt, batch);
    Time now = steady_time();
    shards->trial_work += now - start;
    if ((shards->trial_rows += batch->count) < TRIAL_ROWS) {
        return false;
    }
    bool is_slow = (uint64_t)shards->trial_work >= shards->trial_rows * MIN_NANOSECONDS_A_ROW &&
                   shards->trial_work >= (now - shards->trial_start) / 2;
    shards->slow_trials = is_slow ? shards->slow_trials + 1 : 0;
    shards->trial_start = now;
    shards->trial_work = 0;
    shards->trial_rows = 0;
    /* While they move, states are there twice. */
    return shards->slow_trials >= SLOW_TRIALS && rt->cx->reserved < rt->cx->limit / 4;
}

void shards_push(Runtime *rt, const Batch *batch) {
    Shards *shards = rt->shards;
    if (shards->count == 0 && rt->sink.sharding == SHARD_ALWAYS) {
        divide_keys(shards);
    }
    if (shards->count > 0) {
        push_in_rounds(shards, batch);
    } else if (push_on_trial(shards, batch)) {
        divide_keys(shards);
    }
}

void shards_advance(Runtime *rt, Time time) {
    if (rt->parts.count > 1) {
        rt->shards->time = time;
        run_round(rt->shards, ORDER_ADVANCE, time == TIME_NEVER);
    }
}

void shards_finish(Runtime *rt) {
    if (rt->parts.count > 1) {
        run_round(rt->shards, ORDER_FINISH, true);
    }
}
