/* Sixteen bytes at a time. Every processor that ensue runs on has registers of that size, and names
 * and values are too short for wider ones to pay. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* For loops over whole columns and buffers, where wider ones do pay. A function WITH_AVX2 may be
 * called only if has_avx2(). */
#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
#else
#define WITH_AVX2
#define has_avx2() false
#endif

enum { VECTOR_SIZE = 16 };

typedef unsigned char Bytes __attribute__((vector_size(VECTOR_SIZE)));
typedef signed char Flags __attribute__((vector_size(VECTOR_SIZE))); /* what a comparison gives */
typedef int32_t Numbers __attribute__((vector_size(VECTOR_SIZE)));

ALWAYS_INLINE Bytes bytes_at(const char *at) {
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* A bit for each byte whose top bit is set. */
ALWAYS_INLINE uint32_t bits_of(Flags flags) {
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)flags);
#else
    const uint64_t tops = 0x8080808080808080;
    const uint64_t gather = 0x0002040810204081;
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return (uint32_t)((halves[0] & tops) * gather >> 56 | (halves[1] & tops) * gather >> 56 << 8);
#endif
}

/* The same for sixteen numbers, each of which is 0 or -1. */
ALWAYS_INLINE uint32_t bits_of_numbers(const Numbers parts[4]) {
#ifdef __SSE2__
    return bits_of((Flags)_mm_packs_epi16(_mm_packs_epi32((__m128i)parts[0], (__m128i)parts[1]),
                                          _mm_packs_epi32((__m128i)parts[2], (__m128i)parts[3])));
#else
    Flags flags;
    for (int i = 0; i < VECTOR_SIZE; i++) {
        flags[i] = (signed char)parts[i / 4][i % 4];
    }
    return bits_of(flags);
#endif
}

#endif
