/* Asks for memory that will soon be read, so that the waits for several places overlap. */
#ifndef BASE_PREFETCH_H
#define BASE_PREFETCH_H

#include "base/context.h"

enum { CACHE_LINE_BYTES = 64 };

/* The size is not 0. A function that only does this must be inlined, or GCC drops the call. */
ALWAYS_INLINE void prefetch_bytes(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_BYTES) {
        __builtin_prefetch((const char *)start + offset);
    }
    __builtin_prefetch((const char *)start + size - 1);
}

#endif
