/* Values as a few bytes that point nowhere, for this process to read back. */
#ifndef VALUE_PACKED_H
#define VALUE_PACKED_H

#include "base/buffer.h"
#include "value/value.h"

enum { LONGEST_PACKED_NUMBER = 10 };

/* Seven bits in each byte, the lowest first. */
static inline char *number_pack(char *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7) {
        *at++ = (char)(number | 0x80);
    }
    *at++ = (char)number;
    return at;
}

static inline uint64_t number_unpack(const char **at) {
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = (unsigned char)*(*at)++;
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
}

/* The value must be parsed. */
void value_pack(Buffer *out, Value value);

/* Moves `*at` past the value, whose text stays where it is. */
Value value_unpack(const char **at, Arena *arena);

/* The same for `count` values that lie `stride` apart. */
void value_pack_all(Buffer *out, const Value *values, size_t count, size_t stride);
void value_unpack_all(const char **at, Arena *arena, Value *values, size_t count, size_t stride);

#endif
