#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

NOT_INLINE uint64_t hash_long_text(Text text, uint64_t seed) {
    return XXH3_64bits_withSeed(text.bytes, text.length, seed);
}

_Static_assert(sizeof(HashStream) >= sizeof(XXH3_state_t), "it holds xxHash's state");

void hash_stream_begin(HashStream *stream) {
    XXH3_64bits_reset(memset(stream, 0, sizeof *stream));
}

void hash_stream_add(HashStream *stream, Text piece) {
    XXH3_64bits_update((void *)stream, piece.bytes, piece.length);
}

uint64_t hash_stream_end(const HashStream *stream) {
    return XXH3_64bits_digest((const void *)stream);
}
