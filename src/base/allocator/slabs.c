#include "base/allocator/slabs.h"

#include "base/allocator/host_blocks.h"
#include "base/array.h"

#include <assert.h>

/* Slabs start small, since there may be thousands of scopes. */
enum { FIRST_SLAB_SIZE = 2 << 10, LARGEST_SLAB_SIZE = 64 << 10, MIN_IDLE_BYTES = 16 << 10 };

/* A free stretch that is too long for the lists. */
typedef struct SlabGap {
    struct SlabGap *next;
    size_t size;
} SlabGap;

typedef struct MappedSlab {
    HostBlock *block;
    uintptr_t start, end;
    uint64_t *is_free; /* a bit for each SIZE_CLASS_STEP bytes */
} MappedSlab;

/* In the order of their addresses. */
typedef struct SlabMap {
    MappedSlab *slabs;
    size_t count;
} SlabMap;

static void keep_free(Context *cx, void *start, size_t size) {
    assert(size % SIZE_CLASS_STEP == 0);
    if (size > LARGEST_SMALL_BLOCK) {
        *(SlabGap *)start = (SlabGap){cx->slabs.gaps, size};
        cx->slabs.gaps = start;
    } else if (size > 0) {
        void **list = &cx->free_blocks[size / SIZE_CLASS_STEP];
        *(void **)start = *list;
        *list = start;
    }
}

static void leave_gap(Context *cx) {
    keep_free(cx, cx->slabs.next, cx->slabs.room);
    cx->slabs.room = 0;
}

static bool enter_gap(Slabs *slabs, void *start, size_t size) {
    slabs->next = start;
    slabs->room = size;
    return true;
}

static bool find_gap(Context *cx, size_t size) {
    Slabs *slabs = &cx->slabs;
    SlabGap *gap = slabs->gaps;
    if (gap) {
        slabs->gaps = gap->next;
        return enter_gap(slabs, gap, gap->size);
    }
    for (; slabs->longest_joined > size; slabs->longest_joined -= SIZE_CLASS_STEP) {
        void **list = &cx->free_blocks[slabs->longest_joined / SIZE_CLASS_STEP];
        void **block = (void **)*list;
        if (block) {
            *list = *block;
            return enter_gap(slabs, (void *)block, slabs->longest_joined);
        }
    }
    return false;
}

static bool add_slab(Context *cx) {
    Slabs *slabs = &cx->slabs;
    size_t size = MIN(slabs->last_size + FIRST_SLAB_SIZE + slabs->last_size / 2, LARGEST_SLAB_SIZE);
    HostBlock *slab = host_block_resize(cx, &slabs->all, NULL, size);
    if (!slab) {
        return false;
    }
    slabs->bytes += slabs->last_size = size;
    return enter_gap(slabs, slab + 1, size);
}

void *slabs_cut(Context *cx, size_t size) {
    Slabs *slabs = &cx->slabs;
    if (slabs->room < size) {
        leave_gap(cx);
        /* The attempt at a slab may have made gaps. */
        if (!find_gap(cx, size) && !add_slab(cx) && !find_gap(cx, size)) {
            return NULL;
        }
    }
    void *block = slabs->next;
    slabs->next += size;
    slabs->room -= size;
    return block;
}

/* With one to spare, so that a stretch always ends. */
static size_t words_for(size_t size) {
    return size / SIZE_CLASS_STEP / 64 + 1;
}

static int by_address(const void *a, const void *b) {
    return COMPARE(((const MappedSlab *)a)->start, ((const MappedSlab *)b)->start);
}

/* It takes a hundredth of the slabs' size, outside the limit. Without that memory it has no slabs.
 */
static SlabMap map_slabs(Context *cx) {
    size_t count = 0;
    size_t words = 0;
    for (const HostBlock *block = cx->slabs.all; block; block = block->next) {
        count++;
        words += words_for(block->size);
    }
    const Context *payer = payer_of(cx);
    SlabMap map = {
        payer->reallocate(payer->user, NULL, count * sizeof(MappedSlab) + words * sizeof(uint64_t)),
        0};
    if (!map.slabs) {
        return map;
    }
    uint64_t *bits = memset(map.slabs + count, 0, words * sizeof *bits);
    for (HostBlock *block = cx->slabs.all; block; block = block->next) {
        uintptr_t start = (uintptr_t)(block + 1);
        map.slabs[map.count++] = (MappedSlab){block, start, start + block->size, bits};
        bits += words_for(block->size);
    }
    sort_items(map.slabs, map.count, sizeof *map.slabs, by_address);
    return map;
}

/* Returns false if the bytes are in none of the slabs. */
static bool mark_free(const SlabMap *map, const void *start, size_t size) {
    uintptr_t address = (uintptr_t)start;
    const MappedSlab *slab = map->slabs;
    for (size_t left = map->count; left > 1; left -= left / 2) {
        slab += slab[left / 2].start <= address ? left / 2 : 0;
    }
    if (address < slab->start || address >= slab->end) {
        return false;
    }
    assert(address + size <= slab->end);
    size_t bit = (address - slab->start) / SIZE_CLASS_STEP;
    for (size_t end = bit + size / SIZE_CLASS_STEP, count; bit < end; bit += count) {
        count = MIN(end - bit, 64 - bit % 64);
        uint64_t mask = UINT64_MAX >> (64 - count) << bit % 64;
        assert(!(slab->is_free[bit / 64] & mask));
        slab->is_free[bit / 64] |= mask;
    }
    return true;
}

/* A block that came from another context stays on its list. */
static void mark_all_free(Context *cx, const SlabMap *map) {
    for (size_t size_class = 1; size_class < COUNT_OF(cx->free_blocks); size_class++) {
        for (void **link = &cx->free_blocks[size_class]; *link;) {
            void **block = (void **)*link;
            if (mark_free(map, (void *)block, size_class * SIZE_CLASS_STEP)) {
                *link = *block;
            } else {
                link = block;
            }
        }
    }
    for (; cx->slabs.gaps; cx->slabs.gaps = cx->slabs.gaps->next) {
        mark_free(map, cx->slabs.gaps, cx->slabs.gaps->size);
    }
}

/* The first bit from `bit` on that has that value, or `end`. */
static size_t next_bit(const uint64_t *words, size_t bit, size_t end, bool value) {
    for (; bit < end; bit += 64 - bit % 64) {
        uint64_t rest = (value ? words[bit / 64] : ~words[bit / 64]) >> bit % 64;
        if (rest) {
            return MIN(end, bit + (size_t)__builtin_ctzll(rest));
        }
    }
    return end;
}

static void collect_stretches(Context *cx, const MappedSlab *slab) {
    size_t end = slab->block->size / SIZE_CLASS_STEP;
    if (next_bit(slab->is_free, 0, end, false) == end) {
        cx->slabs.bytes -= slab->block->size;
        host_block_free(cx, slab->block);
        return;
    }
    for (size_t from, to = 0; (from = next_bit(slab->is_free, to, end, true)) < end;) {
        to = next_bit(slab->is_free, from, end, false);
        keep_free(cx, (char *)(slab->block + 1) + from * SIZE_CLASS_STEP,
                  (to - from) * SIZE_CLASS_STEP);
    }
}

/* With what rounding wastes. */
static ptrdiff_t idle_bytes(const Context *cx) {
    return (ptrdiff_t)(cx->slabs.bytes - (cx->used - cx->large_bytes));
}

void slabs_coalesce(Context *cx, bool is_urgent) {
    Slabs *slabs = &cx->slabs;
    slabs->least_idle = MIN(slabs->least_idle, idle_bytes(cx));
    size_t freed = (size_t)(idle_bytes(cx) - slabs->least_idle);
    if (!slabs->all || freed < MAX(MIN_IDLE_BYTES, slabs->bytes / (is_urgent ? 64 : 8))) {
        return;
    }
    SlabMap map = map_slabs(cx);
    if (!map.slabs) {
        return;
    }
    leave_gap(cx);
    mark_all_free(cx, &map);
    for (size_t i = map.count; i-- > 0;) {
        collect_stretches(cx, &map.slabs[i]);
    }
    const Context *payer = payer_of(cx);
    payer->reallocate(payer->user, map.slabs, 0);
    slabs->longest_joined = LARGEST_SMALL_BLOCK;
    slabs->least_idle = idle_bytes(cx);
}
