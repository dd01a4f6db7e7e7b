/* Tests of the parts of matching that the command cannot reach. Each returns whether it passed. */
#ifndef TESTS_MATCH_TEST_H
#define TESTS_MATCH_TEST_H

#include "base/context.h"

bool automaton_agrees(Context *cx, uint64_t seed);

/* It counts the states that could be moved and were not empty. */
bool replay_agrees(Context *cx, uint64_t seed, uint32_t *moved);

static inline uint32_t random_below(uint64_t *seed, uint32_t bound) {
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*seed >> 33) % bound;
}

#endif
