#include "expr/aggregates/selection.h"

#include "base/array.h"
#include "expr/aggregates/sums.h"
#include "value/identity.h"

#include <assert.h>

/* Moves the keys below `bound` to the front, and counts them. It has no branch to mispredict. */
static size_t partition(double *keys, size_t count, double bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < bound;
    }
    return below;
}

/* The middle one of three keys drawn at random, so that no order of the input is slow. */
static double pivot_among(const double *keys, size_t count, uint64_t *random) {
    double drawn[3];
    for (size_t i = 0; i < COUNT_OF(drawn); i++) {
        *random = hash_word(*random, count);
        drawn[i] = keys[*random % count];
    }
    return MAX(MIN(drawn[0], drawn[1]), MIN(MAX(drawn[0], drawn[1]), drawn[2]));
}

/* Quickselect. Afterwards no key before `rank` is above the one there, and none after it below. */
static void place_rank(double *keys, size_t count, size_t rank, uint64_t random) {
    while (count > 1) {
        double pivot = pivot_among(keys, count, &random);
        size_t below = partition(keys, count, pivot);
        if (below == 0) {
            below = partition(keys, count, nextafter(pivot, INFINITY));
            if (rank < below) {
                return;
            }
        }
        if (rank < below) {
            count = below;
        } else {
            keys += below;
            count -= below;
            rank -= below;
        }
    }
}

/* Past 2^53, different integers have one key. */
static Value large_number_at(const Value *numbers, size_t count, size_t rank, double key,
                             Arena *arena) {
    Value *ties = ARENA_ARRAY(arena, Value, count);
    size_t tie_count = 0;
    for (size_t i = 0; i < count; i++) {
        rank -= double_in(numbers[i]) < key;
        if (double_in(numbers[i]) == key) {
            ties[tie_count++] = numbers[i];
        }
    }
    sort_items(ties, tie_count, sizeof *ties, identity_order);
    return ties[rank];
}

static Value number_at(const Value *numbers, size_t count, size_t rank, double key, Arena *arena) {
    if (fabs(key) >= 0x1p53) {
        return large_number_at(numbers, count, rank, key, arena);
    }
    while (double_in(*numbers) != key) {
        numbers++;
    }
    return *numbers;
}

void select_neighbours(const Value *numbers, size_t count, size_t rank, Value found[2],
                       Arena *arena) {
    assert(rank < count);
    ArenaMark mark = arena_mark(arena);
    double *keys = ARENA_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = double_in(numbers[i]);
    }
    place_rank(keys, count, rank, arena->cx->hash_seed);
    size_t next_rank = MIN(rank + 1, count - 1);
    double next = keys[next_rank];
    for (size_t i = next_rank; i < count; i++) {
        next = MIN(next, keys[i]);
    }
    found[0] = number_at(numbers, count, rank, keys[rank], arena);
    found[1] = number_at(numbers, count, next_rank, next, arena);
    arena_rewind(arena, mark);
}
