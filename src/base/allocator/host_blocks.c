#include "base/allocator/host_blocks.h"

#include "base/allocator/slabs.h"
#include "base/memory.h"

#include <stdatomic.h>

enum { MIN_GROWTH_BETWEEN_REVIEWS = 256 << 10, MAX_UNMEASURED_BYTES = 64 << 20 };

static void coalesce_scopes(Context *cx, bool is_urgent) {
    slabs_coalesce(cx, is_urgent);
    for (Context *scope = cx->scopes; scope; scope = scope->next_scope) {
        coalesce_scopes(scope, is_urgent);
    }
}

/* Idle memory does no harm until more is taken, so a run that has stopped growing pays nothing. */
static void review(Context *cx, size_t growth) {
    Context *top = context_of_thread(cx);
    const Context *payer = payer_of(cx);
    size_t reserved = payer->reserved;
    top->reviewed_at = MIN(top->reviewed_at, reserved);
    if (reserved + growth - top->reviewed_at > MAX(MIN_GROWTH_BETWEEN_REVIEWS, reserved / 32)) {
        coalesce_scopes(top, false);
        top->reviewed_at = payer->reserved;
    }
}

void memory_review(Context *cx) {
    review(cx, 0);
}

void memory_give_back_idle(Context *cx) {
    coalesce_scopes(context_of_thread(cx), true);
}

bool memory_process_has_room(Context *cx, size_t size) {
    Context *payer = payer_of(cx);
    MemoryGauge *gauge = &payer->gauge;
    if (!gauge->spare || payer->limit == SIZE_MAX ||
        atomic_fetch_sub(&gauge->credit, (ptrdiff_t)size) >= (ptrdiff_t)size) {
        return true;
    }
    /* The other half is for what grows meanwhile outside the count. */
    size_t spare = gauge->spare(gauge->user, size);
    gauge->credit = spare < size ? 0 : (ptrdiff_t)MIN((spare - size) / 2, MAX_UNMEASURED_BYTES);
    return spare >= size;
}

static bool has_room(Context *cx, size_t growth) {
    const Context *payer = payer_of(cx);
    size_t headroom = payer->headroom;
    size_t limit = payer->limit + MIN(headroom, SIZE_MAX - payer->limit);
    size_t reserved = payer->reserved;
    return growth <= limit - MIN(limit, reserved) && memory_process_has_room(cx, growth);
}

static bool make_room(Context *cx, size_t growth) {
    review(cx, growth);
    if (has_room(cx, growth)) {
        return true;
    }
    memory_give_back_idle(cx);
    return has_room(cx, growth);
}

HostBlock *host_block_resize(Context *cx, HostBlock **list, HostBlock *old, size_t size) {
    Context *payer = payer_of(cx);
    size_t old_size = old ? old->size : 0;
    if (size > SIZE_MAX / 4 || (size > old_size && !make_room(cx, size - old_size))) {
        return NULL;
    }
    HostBlock *block = payer->reallocate(payer->user, old, sizeof *block + size);
    if (!block) {
        return NULL;
    }
    if (!old) {
        block->next = *list;
        block->link = list;
    }
    *block->link = block;
    if (block->next) {
        block->next->link = &block->next;
    }
    block->size = size;
    size_t reserved = atomic_fetch_add(&payer->reserved, size - old_size) + size - old_size;
    if (reserved > payer->peak) {
        payer->peak = reserved;
    }
    return block;
}

void host_block_free(Context *cx, HostBlock *block) {
    Context *payer = payer_of(cx);
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
    payer->reserved -= block->size;
    payer->reallocate(payer->user, block, 0);
}
