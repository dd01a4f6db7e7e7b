/* What a context takes from its host: slabs, and large blocks. The limit is kept here. */
#ifndef BASE_ALLOCATOR_HOST_BLOCKS_H
#define BASE_ALLOCATOR_HOST_BLOCKS_H

#include "base/context.h"

#include <stdalign.h>

typedef struct HostBlock {
    alignas(16) struct HostBlock *next;
    struct HostBlock **link; /* the pointer that leads here */
    size_t size;
} HostBlock;

/* Resizes a block, or from null makes one and puts it in the list. Returns null if the limit or the
 * host says no. It may first coalesce the free blocks of any context of this thread. */
HostBlock *host_block_resize(Context *cx, HostBlock **list, HostBlock *old, size_t size);
void host_block_free(Context *cx, HostBlock *block);

#endif
