#include "window/tally.h"

#include "value/identity.h"

typedef struct Counted {
    Value value;
    uint64_t count;
} Counted;

static uint32_t stride_of(Aggregate aggregate) {
    return aggregate == AGGREGATE_DISTINCT ? 1 : 2;
}

/* Where the value is, or else belongs. */
static bool find(const Tally *tally, uint32_t stride, Value value, uint32_t *place) {
    uint32_t low = 0;
    for (uint32_t high = tally->counts.count; low < high;) {
        *place = low + (high - low) / 2;
        int order = identity_sign(tally->items.items[*place * stride], value);
        if (order == 0) {
            return true;
        }
        low = order < 0 ? *place + 1 : low;
        high = order < 0 ? high : *place;
    }
    *place = low;
    return false;
}

/* Moves the entries from `from` on to `to`, which is one more or one less. */
static void shift(Tally *tally, uint32_t stride, uint32_t from, uint32_t to) {
    size_t count = tally->counts.count - from;
    memmove(tally->items.items + to * stride, tally->items.items + from * stride,
            count * stride * sizeof(Value));
    memmove(tally->counts.items + to, tally->counts.items + from, count * sizeof(uint64_t));
    tally->counts.count += to - from;
}

static Value share_of(uint64_t count, uint64_t whole) {
    return value_real((double)(int64_t)count / (double)(int64_t)whole);
}

void tally_change(Context *cx, Tally *tally, Aggregate aggregate, Value value, int change) {
    uint32_t stride = stride_of(aggregate);
    uint32_t place;
    if (!find(tally, stride, value, &place)) {
        ARRAY_RESERVE(cx, tally->counts, (size_t)tally->counts.count + 1);
        ARRAY_RESERVE(cx, tally->items, ((size_t)tally->counts.count + 1) * stride);
        shift(tally, stride, place, place + 1);
        tally->items.items[place * stride] = value_own(cx, identity_plain(value));
        tally->counts.items[place] = 0;
    }
    Value *entry = &tally->items.items[place * stride];
    uint64_t count = tally->counts.items[place] += (uint64_t)change;
    if (count == 0) {
        value_disown(cx, *entry);
        shift(tally, stride, place + 1, place);
    } else if (stride == 2) {
        entry[1] = aggregate == AGGREGATE_COUNTS ? value_integer((int64_t)count)
                                                 : share_of(count, tally->whole);
    }
}

Value tally_result(Tally *tally, Aggregate aggregate, uint64_t whole) {
    if (aggregate == AGGREGATE_DISTINCT) {
        return value_sorted_list(tally->items.items, tally->counts.count);
    }
    for (uint32_t i = 0;
         aggregate == AGGREGATE_DISTRIBUTION && whole != tally->whole && i < tally->counts.count;
         i++) {
        tally->items.items[2 * i + 1] = share_of(tally->counts.items[i], whole);
    }
    tally->whole = whole;
    return value_of_items(VALUE_MAP, tally->items.items, tally->counts.count);
}

void tally_destroy(Context *cx, Tally *tally, Aggregate aggregate) {
    for (uint32_t i = 0; i < tally->counts.count; i++) {
        value_disown(cx, tally->items.items[i * stride_of(aggregate)]);
    }
    ARRAY_FREE(cx, tally->items);
    ARRAY_FREE(cx, tally->counts);
}

void tally_serialize(Tally *tally, Aggregate aggregate, Snapshot *s) {
    uint32_t stride = stride_of(aggregate);
    SNAPSHOT(s, tally->whole);
    SNAPSHOT_ARRAY(s, tally->counts);
    ARRAY_RESERVE(s->cx, tally->items, (size_t)tally->counts.count * stride);
    for (uint32_t i = 0; i < tally->counts.count * stride; i++) {
        snapshot_owned_value(s, &tally->items.items[i]);
    }
    EACH (count, tally->counts) {
        SNAPSHOT(s, *count);
    }
}

static void counted_free(Context *cx, Counted *counted) {
    value_disown(cx, counted->value);
    memory_free(cx, counted, sizeof *counted);
}

void bag_change(Context *cx, Table *bag, Value value, int change) {
    uint64_t hash = identity_hash(value, cx->hash_seed);
    TABLE_MATCHES (slot, bag, hash) {
        Counted *counted = slot->item;
        if (identical(counted->value, value)) {
            counted->count += (uint64_t)change;
            if (counted->count == 0) {
                table_remove(bag, hash, counted);
                counted_free(cx, counted);
            }
            return;
        }
    }
    Counted *counted = NEW(cx, Counted);
    *counted = (Counted){value_own(cx, value), 1};
    table_insert(cx, bag, hash, counted);
}

void bag_destroy(Context *cx, Table *bag) {
    for (size_t i = 0; i < bag->capacity; i++) {
        if (bag->slots[i].item) {
            counted_free(cx, bag->slots[i].item);
        }
    }
    table_destroy(cx, bag);
}

void bag_serialize(Table *bag, Snapshot *s) {
    const TableSlot *slot = bag->slots;
    for (uint32_t left = snapshot_count(s, bag->count); left > 0; left--) {
        while (!s->is_loading && !slot->item) {
            slot++;
        }
        Counted *counted = s->is_loading ? NEW(s->cx, Counted) : slot++->item;
        snapshot_owned_value(s, &counted->value);
        SNAPSHOT(s, counted->count);
        if (s->is_loading) {
            table_insert(s->cx, bag, identity_hash(counted->value, s->cx->hash_seed), counted);
        }
    }
}
