#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_text(Text text, uint64_t seed) {
    return XXH3_64bits_withSeed(text.bytes, text.length, seed);
}

static inline uint64_t hash_word(uint64_t word, uint64_t seed) {
    return XXH3_64bits_withSeed(&word, sizeof word, seed);
}

#endif
