/* What the generators share: seeded random numbers and their command lines. */
#ifndef BENCH_GENERATE_H
#define BENCH_GENERATE_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* A midnight in UTC, so that a file of less than a day falls in one daily window. */
#define START_MS 1699920000000LL

/* SplitMix64, because rand() differs between C libraries. */
static inline uint64_t random_bits(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

static inline long long random_below(uint64_t *state, long long bound) {
    return (long long)(random_bits(state) % (uint64_t)bound);
}

static inline long long positive_argument(const char *text) {
    char *end;
    long long value = strtoll(text, &end, 10);
    if (*end != '\0' || value < 1) {
        fprintf(stderr, "'%s' is not a positive integer\n", text);
        exit(2);
    }
    return value;
}

/* The exit status: a full disk must not leave a short file that passes for a whole one. */
static inline int finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    perror("cannot write");
    return 1;
}

#endif
