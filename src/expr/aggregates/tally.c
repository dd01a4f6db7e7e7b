#include "expr/aggregates/tally.h"

#include "value/copy.h"
#include "value/identity.h"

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

void tally_change(Context *cx, Tally *tally, TallyForm form, Value value, int change) {
    uint32_t stride = tally_stride(form);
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
        entry[1] = tally_figure(form, count, tally->whole);
    }
}

Value tally_result(Tally *tally, TallyForm form, uint64_t whole) {
    for (uint32_t i = 0; form == TALLY_SHARES && whole != tally->whole && i < tally->counts.count;
         i++) {
        tally->items.items[2 * i + 1] = tally_figure(form, tally->counts.items[i], whole);
    }
    tally->whole = whole;
    return tally_view(form, tally->items.items, tally->counts.count);
}

void tally_destroy(Context *cx, Tally *tally, TallyForm form) {
    for (uint32_t i = 0; i < tally->counts.count; i++) {
        value_disown(cx, tally->items.items[i * tally_stride(form)]);
    }
    ARRAY_FREE(cx, tally->items);
    ARRAY_FREE(cx, tally->counts);
}

void tally_serialize(Tally *tally, TallyForm form, Snapshot *s) {
    uint32_t stride = tally_stride(form);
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
