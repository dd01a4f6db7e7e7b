#include "exec/journal.h"
#include "exec/pattern_rule.h"
#include "exec/shards.h"

static void operator_prepare(Operator *op) {
    Runtime *rt = op->rt;
    const Rule *rule = op->rule;
    op->slots = NEW_ARRAY(rt->cx, Value, rule->slot_count);
    op->keeps_each_row = true;
    EACH (stage, rule->stages) {
        op->keeps_each_row &= stage->kind == STAGE_SET;
    }
    op->hands_on_rows = rule->row || rt->program->streams.items[rule->stream].is_read;
    op->only_counts = op->keeps_each_row && !op->hands_on_rows;
    stages_lay_out(op);
    if (rule->pattern) {
        pattern_rule_create(op);
    }
    size_t parts_size = op->matcher_offset + (op->matcher ? op->matcher->state_size : 0);
    op->state_size = parts_size > 0 ? sizeof(State) + parts_size : 0;
    const Exprs *key = op->partitioner->key_exprs;
    if (parts_size > 0 && key->count == 1 && expr_is(key->items[0], EXPR_FIELD)) {
        op->key_field = key->items[0]->field;
    }
}

/* Rules with the same key share its table. */
static Partitioner *partitioner_for(Runtime *rt, const Exprs *key) {
    EACH (partitioner, rt->partitioners) {
        if (partitioner->key_exprs->count == key->count &&
            (key->count == 0 ||
             !memcmp(partitioner->key_exprs->items, key->items, key->count * sizeof *key->items))) {
            return partitioner;
        }
    }
    ARRAY_PUSH(rt->cx, rt->partitioners,
               (Partitioner){.keys = keys_make(key->count),
                             .key_exprs = key,
                             .values = NEW_ARRAY(rt->cx, Value, key->count)});
    return &ARRAY_LAST(rt->partitioners);
}

static Runtime *create_bare(Evaluator *ev, RowSink sink) {
    Context *cx = ev->cx;
    const Program *program = ev->program;
    Runtime *rt = NEW(cx, Runtime);
    rt->cx = cx;
    rt->ev = ev;
    rt->program = program;
    rt->sink = sink;
    rt->has_limit = sink.limit != UINT64_MAX;
    ARRAY_PUSH(cx, rt->parts, rt);
    rt->next_timer = rt->horizon = TIME_NEVER;
    rt->now.time = TIME_MIN;
    rt->tick = arena_make(cx);
    rt->origin = &rt->root;
    ARRAY_RESERVE(cx, rt->partitioners, program->rules.count);
    rt->operators = NEW_ARRAY(cx, Operator, program->rules.count);
    for (uint32_t i = 0; i < program->rules.count; i++) {
        const Rule *rule = &program->rules.items[i];
        rt->operators[i] =
            (Operator){rt, rule, i, partitioner_for(rt, &rule->key), .latest = TIME_MIN};
    }
    return rt;
}

Runtime *runtime_create(Evaluator *ev, RowSink sink) {
    Runtime *rt = create_bare(ev, sink);
    rt->router = router_create(ev);
    for (uint32_t i = 0; i < rt->program->rules.count; i++) {
        operator_prepare(&rt->operators[i]);
    }
    rt->shards = shards_create(rt);
    return rt;
}

static void note_handed_slots(Operator *op, const Expr *expr) {
    expr_collect(op->rt->cx, expr, EXPR_BIT(EXPR_SLOT), &op->handed_slots);
}

Runtime *runtime_create_shard(Evaluator *ev, const Runtime *main, Journal *journal) {
    Runtime *rt = create_bare(ev, (RowSink){.limit = UINT64_MAX});
    rt->journal = journal;
    for (Operator *op = rt->operators; op < rt->operators + rt->program->rules.count; op++) {
        op->is_elsewhere = !main->operators[op->number].is_elsewhere;
        if (!op->is_elsewhere) {
            operator_prepare(op);
            note_handed_slots(op, op->rule->row);
            EACH (field, op->rule->derived) {
                note_handed_slots(op, field->expr);
            }
        }
    }
    return rt;
}

ALWAYS_INLINE void push_to_stages(Operator *op, State *state, const Event *event,
                                  uint32_t first_stage) {
    size_t used_before = op->rt->cx->used;
    op->state = state;
    stages_run(op, event, first_stage);
    state_settle(op, state, event, used_before);
}

ALWAYS_INLINE void push_to_state(Operator *op, State *state, const Event *event, StepMask steps) {
    if (op->matcher) {
        fill_columns(op, event, steps, 0);
        arrive(op, state, event, steps);
    } else {
        push_to_stages(op, state, event, 0);
    }
}

void operator_push(Operator *op, Event *event, StepMask steps) {
    if (UNLIKELY(op->is_elsewhere)) {
        replay_turn(op->rt, op->number, false);
        return;
    }
    op->rt->now.rule = op->number;
    event->order = next_order(op->rt);
    if (op->state_size == 0) {
        stages_run(op, event, 0);
        return;
    }
    State *state = state_for(op, event, steps);
    if (state) {
        push_to_state(op, state, event, steps);
    }
}

static void push_event(Runtime *rt, Event *event, uint32_t first_hit) {
    uint32_t count;
    const Hit *hits = hits_from(rt->cx, &rt->input_hits, first_hit, &count);
    for (const Hit *hit = hits; hit < hits + count; hit++) {
        if (UNLIKELY(rt->deliveries.count > 0)) {
            deliver_before(rt, hit->rule);
            if (rt->deliveries.count > 0 && rt->deliveries.items->rule == hit->rule) {
                deliver_later(rt, (Delivery){hit->rule, &rt->root, 0, event, hit->steps});
                continue;
            }
        }
        operator_push(&rt->operators[hit->rule], event, hit->steps);
    }
    for (const Hit *hit = hits; hit < hits + count; hit++) {
        rt->operators[hit->rule].partitioner->event = NULL;
    }
}

static inline void move_clock_to(Runtime *rt, Time time) {
    if (UNLIKELY(time >= rt->next_timer)) {
        clock_advance(rt, time, PHASE_EVENT);
    }
    rt->now.time = time;
    rt->now.phase = PHASE_EVENT;
}

enum { MIN_KEYS_FETCHED = 8192 }; /* a smaller table stays in the cache */

static void fetch_key_slots(const Runtime *rt, const Batch *batch) {
    const Hits *hits = &rt->input_hits;
    for (uint32_t word = 0; word * 64 < batch->count; word++) {
        for (uint64_t rows = hits->rows[word]; rows; rows &= rows - 1) {
            uint32_t row = word * 64 + (uint32_t)__builtin_ctzll(rows);
            const Operator *op = &rt->operators[hits->all.items[hits->first[row]].rule];
            const Table *keys = &op->partitioner->keys.table;
            if (op->key_field == FIELD_RECORD || keys->count < MIN_KEYS_FETCHED) {
                return;
            }
            table_fetch(keys,
                        identity_hash(batch_column(batch, op->key_field)[row], rt->cx->hash_seed));
        }
    }
}

/* Looks keys up ahead, in a loop whose turns overlap. Between the unpredictable branches of
 * matching, each lookup would be waited for in full. */
NOT_INLINE static uint32_t list_arrivals(Runtime *rt, const Batch *batch) {
    Hits *hits = &rt->input_hits;
    const Hit *all = hits->all.items;
    Arrived *arrived = rt->arrived;
    uint64_t seed = rt->cx->hash_seed;
    /* Of the rule that the row before went to, which this one mostly does too. */
    uint32_t rule = NO_RULE;
    Operator *op = rt->operators;
    const Value *column = NULL;
    Table keys = {0};
    for (uint32_t word = 0; word * 64 < batch->count; word++) {
        for (uint64_t rows = hits->rows[word]; rows; rows &= rows - 1) {
            uint32_t row = word * 64 + (uint32_t)__builtin_ctzll(rows);
            uint32_t first = hits->first[row];
            Hit hit = all[first];
            if (UNLIKELY(hit.rule != rule)) {
                rule = hit.rule;
                op = &rt->operators[rule];
                column = op->key_field != FIELD_RECORD ? batch_column(batch, op->key_field) : NULL;
                keys = op->partitioner->keys.table;
            }
            arrived->row = row;
            arrived->first_hit = first;
            arrived->op = op;
            arrived->steps = hit.steps;
            arrived++->key = column && !hit.next ? keys_find_one(&keys, &column[row], seed) : NULL;
            hits->first[row] = 0;
        }
        hits->rows[word] = 0;
    }
    return (uint32_t)(arrived - rt->arrived);
}

ALWAYS_INLINE void push_arrivals(Runtime *rt, const Batch *batch, uint32_t count) {
    Arena *arena = &rt->ev->arena;
    ArenaMark mark = arena_mark(arena);
    Event event = batch_event(batch, 0, 0);
    for (uint32_t i = 0; i < count; i++) {
        const Arrived *arrived = &rt->arrived[i];
        Operator *op = arrived->op;
        event.cells = batch->cells + arrived->row;
        event.head = batch->heads + arrived->row;
        move_clock_to(rt, event.head->time);
        rt->now.cause = rt->events_seen + arrived->row;
        if (rt->journal) {
            rt->now.rule = op->number;
            rt->last_order = rt->order_base + arrived->row;
        }
        event.order = next_order(rt);
        State *state = arrived->key ? key_state(arrived->key, op->number) : NULL;
        if (LIKELY(state)) {
            push_to_state(op, state, &event, arrived->steps);
        } else {
            push_event(rt, &event, arrived->first_hit);
        }
        if (UNLIKELY(rt->derived_count > 0)) {
            tick_end(rt);
        }
        if (UNLIKELY(arena->next != mark.next)) {
            arena_rewind(arena, mark);
        }
    }
}

void push_hits(Runtime *rt, const Batch *batch) {
    arena_reset(&rt->ev->arena);
    fetch_key_slots(rt, batch);
    uint32_t count = list_arrivals(rt, batch);
    push_arrivals(rt, batch, count);
    rt->ev->event = NULL;
    rt->events_seen += batch->count;
    move_clock_to(rt, batch->heads[batch->count - 1].time);
    for (uint32_t i = 0; i < rt->partitioners.count; i++) {
        keys_sweep(rt->cx, &rt->partitioners.items[i].keys);
    }
}

void runtime_push(Runtime *rt, const Batch *batch) {
    if (batch->count > 0 && rt->shards) {
        shards_push(rt, batch);
    } else if (batch->count > 0) {
        router_route(rt->router, batch, &rt->input_hits);
        push_hits(rt, batch);
    }
}

void runtime_advance(Runtime *rt, Time time) {
    Time clock = rt->now.time;
    if (time >= clock) {
        shards_advance(rt, time);
        rt->horizon = time == TIME_NEVER ? clock : TIME_NEVER;
        clock_advance(rt, time, PHASE_END_OF_INPUT);
        rt->has_passed_deadlines = time == TIME_NEVER;
        rt->now.time = time == TIME_NEVER ? clock : time;
    }
}

Time runtime_clock(const Runtime *rt) {
    return rt->now.time;
}

Time runtime_next_timer(const Runtime *rt) {
    Time next = TIME_NEVER;
    EACH (part, rt->parts) {
        next = MIN(next, (*part)->next_timer);
    }
    return next;
}
