#include "base/memory.h"

#include "base/allocator/host_blocks.h"
#include "base/allocator/slabs.h"

static void *or_fail(Context *cx, void *block) {
    if (!block) {
        fail(cx, FAILURE_MEMORY, "out of memory");
    }
    return block;
}

/* Or makes one from null. Returns null if there is no memory. */
static void *resize_large(Context *cx, void *block, size_t size) {
    HostBlock *old = block ? (HostBlock *)block - 1 : NULL;
    size_t growth = size - (old ? old->size : 0);
    HostBlock *header = host_block_resize(cx, &cx->large_blocks, old, size);
    if (!header) {
        return NULL;
    }
    cx->used += growth;
    cx->large_bytes += growth;
    return header + 1;
}

void *memory_lend(size_t size, void *cx) {
    return resize_large(cx, NULL, size);
}

void memory_take_back(void *block, void *cx) {
    if (block) {
        memory_free_large(cx, block);
    }
}

void *memory_allocate_fresh(Context *cx, size_t size) {
    if (!MEMORY_IS_SMALL(size)) {
        return or_fail(cx, resize_large(cx, NULL, size));
    }
    void *block = or_fail(cx, slabs_cut(cx, memory_size_class(size) * SIZE_CLASS_STEP));
    cx->used += size;
    return block;
}

void memory_free_large(Context *cx, void *block) {
    HostBlock *header = (HostBlock *)block - 1;
    cx->used -= header->size;
    cx->large_bytes -= header->size;
    host_block_free(cx, header);
}

void *memory_resize(Context *cx, void *block, size_t old_size, size_t new_size) {
    if (block && !MEMORY_IS_SMALL(MIN(old_size, new_size))) {
        return or_fail(cx, resize_large(cx, block, new_size));
    }
    void *moved = memory_allocate(cx, new_size);
    if (block) {
        memcpy(moved, block, MIN(old_size, new_size));
        memory_free(cx, block, old_size);
    }
    return moved;
}

void memory_release_all(Context *cx) {
    while (cx->large_blocks) {
        host_block_free(cx, cx->large_blocks);
    }
    while (cx->slabs.all) {
        host_block_free(cx, cx->slabs.all);
    }
}
