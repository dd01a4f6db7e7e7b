/* Where small blocks come from when their free list is empty, and how free ones are joined again.
 *
 * Blocks of all sizes are cut in turn from a gap: a new slab, or a free stretch of an old one.
 * Freeing a block only puts it on the list of its size. Once those lists hold much, coalescing
 * marks all that is free in a bitmap, and reads the stretches off it:
 *
 *   slab  [ live | 48 | 48 | 96 | live | 32 | live ]      a slab that is all free goes to the host
 *                 └─ one gap ──┘        └ stays listed
 *
 * That takes O(f log s) for f free blocks in s slabs, and waits until a share of the slabs has been
 * freed since the last time. */
#ifndef BASE_ALLOCATOR_SLABS_H
#define BASE_ALLOCATOR_SLABS_H

#include "base/context.h"

/* Null if there is no memory. The size is a multiple of SIZE_CLASS_STEP. */
void *slabs_cut(Context *cx, size_t size);

/* Does nothing unless it is worth the time. It is urgent when the limit is reached. */
void slabs_coalesce(Context *cx, bool is_urgent);

#endif
