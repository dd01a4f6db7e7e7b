#include "xml/stops.h"

#include "base/vector.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

ALWAYS_INLINE uint32_t *list_with(uint64_t (*classify)(const char *), const char *bytes,
                                  uint32_t from, uint32_t to, uint32_t *stops) {
    for (uint32_t at = from; at < to; at += STOPS_BLOCK) {
        uint64_t found = classify(bytes + at);
        found &= UNLIKELY(to - at < STOPS_BLOCK) ? (UINT64_C(1) << (to - at)) - 1 : UINT64_MAX;
        uint32_t *end = stops + __builtin_popcountll(found);
        do {
            for (int i = 0; i < 6; i++, found &= found - 1) {
                *stops++ = at + (uint32_t)__builtin_ctzll(found | UINT64_C(1) << 63);
            }
        } while (stops < end);
        stops = end;
    }
    return stops;
}

ALWAYS_INLINE uint64_t classify_narrow(const char *block) {
    uint64_t found = 0;
    for (int i = 0; i < STOPS_BLOCK; i += VECTOR_SIZE) {
        Bytes c = bytes_at(block + i);
        found |= (uint64_t)bits_of((c == '<') | (c == '&') | (c == ']')) << i;
    }
    return found;
}

static uint32_t *list_narrow(const char *bytes, uint32_t from, uint32_t to, uint32_t *stops) {
    return list_with(classify_narrow, bytes, from, to, stops);
}

#ifdef __x86_64__

typedef char WideBytes __attribute__((vector_size(32)));

WITH_AVX2 ALWAYS_INLINE uint64_t classify_avx2(const char *block) {
    uint64_t found = 0;
    for (size_t i = 0; i < STOPS_BLOCK; i += sizeof(WideBytes)) {
        WideBytes c;
        memcpy(&c, block + i, sizeof c);
        found |= (uint64_t)(uint32_t)_mm256_movemask_epi8(
                     (__m256i)((c == '<') | (c == '&') | (c == ']')))
                 << i;
    }
    return found;
}

WITH_AVX2 static uint32_t *list_avx2(const char *bytes, uint32_t from, uint32_t to,
                                     uint32_t *stops) {
    return list_with(classify_avx2, bytes, from, to, stops);
}

StopLister *stop_lister_available(size_t rank) {
    rank += !has_avx2();
    return rank == 0 ? list_avx2 : rank == 1 ? list_narrow : NULL;
}

#else

StopLister *stop_lister_available(size_t rank) {
    return rank == 0 ? list_narrow : NULL;
}

#endif
