#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/text.h"

uint64_t hash_long_text(Text text, uint64_t seed);

/* Gives hash_long_text's result with the seed 0, for a text that comes in pieces. */
typedef struct HashStream {
    _Alignas(64) char state[576];
} HashStream;

void hash_stream_begin(HashStream *stream);
void hash_stream_add(HashStream *stream, Text piece);
uint64_t hash_stream_end(const HashStream *stream);

/* One wide multiplication, folded. For the short keys that most rules have, XXH3 was a fifth of
 * the whole run. */
ALWAYS_INLINE uint64_t hash_word(uint64_t word, uint64_t seed) {
    __extension__ unsigned __int128 product = (unsigned __int128)(word ^ seed) * 0x9E3779B97F4A7C15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

ALWAYS_INLINE uint64_t hash_text(Text text, uint64_t seed) {
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    size_t n = text.length;
    if (n - 1 >= 8) {
        return hash_long_text(text, seed);
    }
    uint64_t word = n >= 4 ? load_32(text.bytes) | (uint64_t)load_32(text.bytes + n - 4) << 32
                           : bytes[0] | (uint64_t)bytes[n / 2] << 8 | (uint64_t)bytes[n - 1] << 16;
    return hash_word(word, seed + n);
}

#endif
