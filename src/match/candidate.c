#include "match/candidate.h"

#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7

const uint8_t steps_in_order[MAX_STEPS] = {EIGHT_FROM(0),  EIGHT_FROM(8),  EIGHT_FROM(16),
                                           EIGHT_FROM(24), EIGHT_FROM(32), EIGHT_FROM(40),
                                           EIGHT_FROM(48), EIGHT_FROM(56)};

Value candidate_list(const Candidate *candidate, uint32_t step, uint32_t column, Arena *arena) {
    uint32_t length = candidate_length(candidate, step);
    Value *items = ARENA_ARRAY(arena, Value, length);
    Value *next = items;
    for (uint32_t i = 0; i < candidate->span_count; i++) {
        Span span = candidate->steps[i] == step ? candidate->spans[i] : (Span){0, 0};
        for (uint32_t at = span.begin; at < span.end; at++) {
            *next++ = candidate->events[at]->values[column];
        }
    }
    return value_list(items, length);
}
