#include "engine/order/sort_keys.h"

#include <string.h>

enum { MAX_DIGIT_BITS = 10, MAX_INSERTED = 24 };

bool sort_keys_are_in_order(const SortKey *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (keys[i].time < keys[i - 1].time) {
            return false;
        }
    }
    return true;
}

static void sort_by_insertion(SortKey *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortKey key = keys[i];
        size_t hole = i;
        for (; hole > 0 && key.time < keys[hole - 1].time; hole--) {
            keys[hole] = keys[hole - 1];
        }
        keys[hole] = key;
    }
}

static uint64_t rank_of(SortKey key, Time least, unsigned shift) {
    return ((uint64_t)key.time - (uint64_t)least) >> shift;
}

static void sort_by_digit(const SortKey *from, SortKey *to, size_t count, Time least,
                          unsigned shift, unsigned bits) {
    uint32_t places[1 << MAX_DIGIT_BITS];
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    memset(places, 0, sizeof *places << bits);
    for (size_t i = 0; i < count; i++) {
        places[rank_of(from[i], least, shift) & mask]++;
    }
    for (uint32_t digit = 0, place = 0; digit <= mask; digit++) {
        place += places[digit];
        places[digit] = place - places[digit];
    }
    for (size_t i = 0; i < count; i++) {
        to[places[rank_of(from[i], least, shift) & mask]++] = from[i];
    }
}

static unsigned width_of(uint64_t number) {
    return 64 - (unsigned)__builtin_clzll(number | 1);
}

void sort_keys_by_time(SortKey *keys, SortKey *spare, size_t count) {
    if (count <= MAX_INSERTED) {
        sort_by_insertion(keys, count);
        return;
    }
    Time least = keys->time, most = keys->time;
    for (size_t i = 1; i < count; i++) {
        least = MIN(least, keys[i].time);
        most = MAX(most, keys[i].time);
    }
    if (least == most) {
        return;
    }
    /* Two digits give some more ranks than there are keys. */
    unsigned bits = MIN(MAX_DIGIT_BITS, width_of(count) / 2 + 2);
    unsigned width = width_of((uint64_t)most - (uint64_t)least);
    unsigned shift = width - MIN(width, 2 * bits);
    sort_by_digit(keys, spare, count, least, shift, bits);
    sort_by_digit(spare, keys, count, least, shift + bits, bits);
    for (size_t i = 1; shift > 0 && i < count; i++) {
        if (LIKELY(keys[i - 1].time <= keys[i].time)) {
            continue;
        }
        uint64_t rank = rank_of(keys[i], least, shift);
        size_t begin = i, end = i;
        for (; begin > 0 && rank_of(keys[begin - 1], least, shift) == rank; begin--) {
        }
        for (; end < count && rank_of(keys[end], least, shift) == rank; end++) {
        }
        sort_keys_by_time(keys + begin, spare, end - begin);
        i = end;
    }
}
