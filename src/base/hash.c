#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

NOT_INLINE uint64_t hash_long_text(Text text, uint64_t seed) {
    return XXH3_64bits_withSeed(text.bytes, text.length, seed);
}
