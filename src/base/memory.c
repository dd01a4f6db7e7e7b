#include "base/memory.h"

#include <stdalign.h>
#include <stdatomic.h>

/* Slabs start small, since there may be thousands of scopes. */
enum { FIRST_SLAB_SIZE = 2 << 10, LARGEST_SLAB_SIZE = 64 << 10 };

/* The header of a slab or of a large block. */
typedef struct HostBlock {
    alignas(16) struct HostBlock *next;
    struct HostBlock **link; /* the pointer that leads here */
    size_t size;
} HostBlock;

static Context *payer_of(Context *cx) {
    return cx->root ? cx->root : cx;
}

/* Resizes a block, or makes one from null. Returns null if the limit or the host says no. */
static void *host_resize(Context *cx, void *block, size_t size) {
    HostBlock *old = block ? (HostBlock *)block - 1 : NULL;
    Context *payer = payer_of(cx);
    size_t old_size = old ? old->size : 0;
    size_t others = payer->reserved - old_size;
    if (size > payer->limit - MIN(payer->limit, others) || size > SIZE_MAX / 2) {
        return NULL;
    }
    HostBlock *header = payer->reallocate(payer->user, old, sizeof *header + size);
    if (!header) {
        return NULL;
    }
    if (!old) {
        header->next = cx->host_blocks;
        header->link = &cx->host_blocks;
    }
    *header->link = header;
    if (header->next) {
        header->next->link = &header->next;
    }
    header->size = size;
    size_t reserved = atomic_fetch_add(&payer->reserved, size - old_size) + size - old_size;
    if (reserved > payer->peak) {
        payer->peak = reserved;
    }
    return header + 1;
}

static void *or_fail(Context *cx, void *block) {
    if (!block) {
        fail(cx, FAILURE_MEMORY, "out of memory");
    }
    return block;
}

void *memory_lend(size_t size, void *cx) {
    void *block = host_resize(cx, NULL, size);
    ((Context *)cx)->used += block ? size : 0;
    return block;
}

void memory_take_back(void *block, void *cx) {
    if (block) {
        memory_free_large(cx, block);
    }
}

void *memory_allocate_fresh(Context *cx, size_t size) {
    if (!MEMORY_IS_SMALL(size)) {
        return or_fail(cx, memory_lend(size, cx));
    }
    size_t rounded = memory_size_class(size) * SIZE_CLASS_STEP;
    if (cx->slab_room < rounded) {
        size_t slab_size =
            MIN(cx->slab_size + FIRST_SLAB_SIZE + cx->slab_size / 2, LARGEST_SLAB_SIZE);
        cx->slab = or_fail(cx, host_resize(cx, NULL, slab_size));
        cx->slab_room = cx->slab_size = slab_size;
    }
    void *block = cx->slab;
    cx->slab += rounded;
    cx->slab_room -= rounded;
    cx->used += size;
    return block;
}

static void give_back(Context *cx, HostBlock *header) {
    Context *payer = payer_of(cx);
    payer->reserved -= header->size;
    payer->reallocate(payer->user, header, 0);
}

void memory_free_large(Context *cx, void *block) {
    HostBlock *header = (HostBlock *)block - 1;
    *header->link = header->next;
    if (header->next) {
        header->next->link = header->link;
    }
    cx->used -= header->size;
    give_back(cx, header);
}

void *memory_resize(Context *cx, void *block, size_t old_size, size_t new_size) {
    if (block && !MEMORY_IS_SMALL(MIN(old_size, new_size))) {
        block = or_fail(cx, host_resize(cx, block, new_size));
        cx->used += new_size - old_size;
        return block;
    }
    void *moved = memory_allocate(cx, new_size);
    if (block) {
        memcpy(moved, block, MIN(old_size, new_size));
        memory_free(cx, block, old_size);
    }
    return moved;
}

void memory_release_all(Context *cx) {
    while (cx->host_blocks) {
        HostBlock *header = cx->host_blocks;
        cx->host_blocks = header->next;
        give_back(cx, header);
    }
}
