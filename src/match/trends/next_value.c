#include "match/trends/next_value.h"

typedef struct Block {
    uint32_t ones_before;
    uint32_t bits;
} Block;

typedef struct Level {
    Block *blocks;
    uint32_t zero_count;
} Level;

struct NextValue {
    Level levels[32]; /* by the bit that they hold */
    uint32_t level_count;
};

const NextValue *next_value_make(Arena *arena, const uint32_t *values, uint32_t count,
                                 uint32_t bound) {
    NextValue *index = ARENA_ZEROED(arena, NextValue, 1);
    uint32_t *sorted = memcpy(ARENA_ARRAY(arena, uint32_t, count), values, count * sizeof *values);
    uint32_t *with_one = ARENA_ARRAY(arena, uint32_t, count);
    index->level_count = 32 - (uint32_t)__builtin_clz(bound | 1);
    for (uint32_t bit = index->level_count; bit-- > 0;) {
        Level *level = &index->levels[bit];
        uint32_t ones = 0;
        level->blocks = ARENA_ZEROED(arena, Block, count / 32 + 1);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t value = sorted[i];
            uint32_t is_one = value >> bit & 1;
            level->blocks[i / 32].bits |= is_one << i % 32;
            with_one[ones] = sorted[i - ones] = value;
            ones += is_one;
            if (i % 32 == 31) {
                level->blocks[i / 32 + 1].ones_before = ones;
            }
        }
        level->zero_count = count - ones;
        memcpy(sorted + level->zero_count, with_one, ones * sizeof *sorted);
    }
    return index;
}

static uint32_t ones_before(const Level *level, uint32_t at) {
    Block block = level->blocks[at / 32];
    return block.ones_before + (uint32_t)__builtin_popcount(block.bits & ((1U << at % 32) - 1));
}

/* By the low `bits` bits of values whose higher bits are all alike. */
static uint32_t find(const NextValue *index, uint32_t bits, uint32_t begin, uint32_t end,
                     uint32_t least) {
    if (begin == end || bits-- == 0) {
        return begin == end ? NO_VALUE : 0;
    }
    const Level *level = &index->levels[bits];
    uint32_t before = ones_before(level, begin);
    uint32_t through = ones_before(level, end);
    if (!(least >> bits & 1)) {
        uint32_t found = find(index, bits, begin - before, end - through, least);
        if (found != NO_VALUE) {
            return found;
        }
        least = 0;
    }
    uint32_t found =
        find(index, bits, level->zero_count + before, level->zero_count + through, least);
    return found == NO_VALUE ? found : found | 1U << bits;
}

uint32_t next_value_find(const NextValue *index, uint32_t begin, uint32_t end, uint32_t least) {
    return find(index, index->level_count, begin, end, least);
}
