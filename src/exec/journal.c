#include "exec/journal.h"

void journal_clear(Journal *journal) {
    journal->entries.count = journal->merged = 0;
    journal->bytes = 0;
    arena_reset(&journal->arena);
}

static Entry *add_entry(Runtime *shard) {
    Journal *journal = shard->journal;
    ARRAY_PUSH(shard->cx, journal->entries, (Entry){.stamp = shard->now});
    journal->bytes += sizeof(Entry);
    return &ARRAY_LAST(journal->entries);
}

void journal_add_row(Operator *op, const Event *event) {
    Journal *journal = op->rt->journal;
    size_t used_before = op->rt->cx->used;
    Value *slots = ARENA_ARRAY(&journal->arena, Value, op->rule->slot_count);
    EACH (slot, op->handed_slots) {
        Value value = value_fresh(&op->slots[*slot]);
        size_t size = value_extra_size(value);
        char *room = arena_allocate(&journal->arena, size);
        slots[*slot] = value_copy(value, &room);
        journal->bytes += sizeof(Value) + size;
    }
    Entry *entry = add_entry(op->rt);
    entry->event = *event;
    entry->head = *event->head;
    entry->slots = slots;
    /* Whatever is allocated in a state's turn is counted as its own. */
    op->state->bytes -= op->rt->cx->used - used_before;
}

/* The evaluator gives all of a shard's warnings, and has just noted what this one is about. */
void journal_add_warning(void *shard, const char *message) {
    Runtime *rt = shard;
    Text copy = arena_copy(&rt->journal->arena, text_of(message));
    Entry *entry = add_entry(rt);
    entry->message = copy.bytes;
    entry->subject = ARRAY_LAST(rt->ev->mismatched_fields);
}

void journal_add_failure(Runtime *shard) {
    Entry *entry = add_entry(shard);
    entry->message = shard->cx->message;
    entry->failure = shard->cx->failure;
}

/* Rules take turns at each event, at each instant of the timers, and at the end. */
static bool stamp_precedes(const Stamp *a, const Stamp *b, bool is_at_end) {
    if (is_at_end && a->rule != b->rule) {
        return a->rule < b->rule;
    }
    if (a->time != b->time || a->phase != b->phase) {
        return a->time != b->time ? a->time < b->time : a->phase < b->phase;
    }
    return a->phase != PHASE_EVENT && a->rule != b->rule ? a->rule < b->rule : a->cause < b->cause;
}

static Entry *take_earliest(const Runtime *rt, bool is_at_end) {
    Journal *earliest = NULL;
    Entry *first = NULL;
    for (uint32_t i = 1; i < rt->parts.count; i++) {
        Journal *journal = rt->parts.items[i]->journal;
        Entry *next = journal->merged < journal->entries.count
                          ? &journal->entries.items[journal->merged]
                          : NULL;
        if (next && (!first || stamp_precedes(&next->stamp, &first->stamp, is_at_end))) {
            earliest = journal;
            first = next;
        }
    }
    if (earliest) {
        earliest->merged++;
    }
    return first;
}

void journals_merge(Runtime *rt, bool is_at_end) {
    uint64_t rank = 0;
    rt->replays.begin = rt->replays.end = 0;
    for (Entry *entry; (entry = take_earliest(rt, is_at_end));) {
        const Stamp *stamp = &entry->stamp;
        if (is_at_end || stamp->phase == PHASE_EVENT) {
            QUEUE_PUSH(rt->cx, rt->replays, entry);
        } else {
            clock_add_timer(
                rt, (Timer){stamp->time, (uint16_t)stamp->phase, 0, stamp->rule, rank++, entry});
        }
    }
}

static void replay_message(Runtime *rt, const Entry *entry) {
    if (entry->failure) {
        fail(rt->cx, entry->failure, "%s", entry->message);
    }
    if (!indexes_contain(&rt->ev->mismatched_fields, entry->subject)) {
        ARRAY_PUSH(rt->cx, rt->ev->mismatched_fields, entry->subject);
        notify(rt->cx, "%s", entry->message);
    }
}

void replay(Runtime *rt, const Entry *entry) {
    if (UNLIKELY(entry->message)) {
        replay_message(rt, entry);
        return;
    }
    Evaluator *ev = rt->ev;
    const Event *arriving = ev->event;
    ArenaMark mark = arena_mark(&ev->arena);
    Event event = entry->event;
    event.head = &entry->head;
    ev->event = &event;
    ev->slots = entry->slots;
    rt->now = entry->stamp;
    stages_emit(&rt->operators[entry->stamp.rule], &event);
    arena_rewind(&ev->arena, mark);
    ev->event = arriving;
}

void replay_turn(Runtime *rt, uint32_t rule, bool is_at_end) {
    for (; QUEUE_COUNT(rt->replays) > 0; rt->replays.begin++) {
        const Entry *entry = QUEUE_FRONT(rt->replays);
        if (entry->stamp.rule != rule || (!is_at_end && entry->stamp.cause != rt->now.cause)) {
            return;
        }
        replay(rt, entry);
    }
}
