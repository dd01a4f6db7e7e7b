/* Allocates and frees at random, in waves of different sizes. Each block is filled with a byte of
 * its own, so one that overlaps another shows. What is all freed must go back to the host. */
#include "base/memory.h"

#include <stdio.h>

enum { SLOTS = 20000, WAVES = 60, SCOPES = 3, LARGE = 4 << 20 };

typedef struct LiveBlock {
    unsigned char *bytes;
    size_t size;
} LiveBlock;

static LiveBlock blocks[SLOTS];
static Context *scopes[SCOPES];

static uint32_t random_below(uint32_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % bound;
}

static bool release(uint32_t slot) {
    LiveBlock *block = &blocks[slot];
    bool is_whole = true;
    for (size_t i = 0; i < block->size; i++) {
        is_whole &= block->bytes[i] == slot % 251;
    }
    memory_free(scopes[slot % SCOPES], block->bytes, block->size);
    *block = (LiveBlock){0};
    return is_whole;
}

static bool run_wave(void) {
    uint32_t least = 1 + random_below(LARGEST_SMALL_BLOCK);
    uint32_t spread = 1 + random_below(100);
    uint32_t survivors = random_below(3) * random_below(20);
    bool is_whole = true;
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        is_whole &= random_below(100) < survivors || release(slot);
    }
    for (uint32_t i = random_below(2 * SLOTS); i > 0; i--) {
        uint32_t slot = random_below(SLOTS);
        size_t size = least + random_below(spread);
        is_whole &= release(slot);
        blocks[slot] = (LiveBlock){memory_allocate(scopes[slot % SCOPES], size), size};
        memset(blocks[slot].bytes, (int)(slot % 251), size);
    }
    return is_whole;
}

static const char *find_fault(Context *cx) {
    for (uint32_t i = 0; i < SCOPES; i++) {
        scopes[i] = scope_create(cx);
    }
    bool is_whole = true;
    for (uint32_t wave = 0; wave < WAVES; wave++) {
        is_whole &= run_wave();
    }
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        is_whole &= release(slot);
    }
    memory_free(cx, memory_allocate(cx, LARGE), LARGE);
    return !is_whole                                            ? "a block was overwritten"
           : cx->peak > 2 * (size_t)SLOTS * LARGEST_SMALL_BLOCK ? "free blocks were not used again"
           : cx->reserved > 128 << 10                           ? "empty slabs were kept"
                                                                : NULL;
}

int main(void) {
    static Context cx;
    context_init(&cx);
    const char *fault = find_fault(&cx);
    if (fault) {
        printf("%s: %zu bytes at most, and %zu at the end\n", fault, cx.peak, cx.reserved);
    }
    context_destroy(&cx);
    return fault != NULL;
}
