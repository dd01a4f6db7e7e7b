#include "match_test.h"

#include "match/candidate.h"

#include <stdio.h>

enum { ROUNDS = 4000 };

/* The steps are 0, 0, 1, 0, and each event's one column is its position. */
static bool exports_gather_spans(Context *cx) {
    StoredEvent *events[4];
    for (int i = 0; i < 4; i++) {
        Value position = value_integer(i);
        events[i] = stored_event_make(cx, &(EventHead){0}, 1, &position, 1);
    }
    Candidate candidate = {.events = events,
                           .spans = (Span[]){{0, 2}, {2, 2}, {2, 3}, {3, 4}},
                           .steps = (uint8_t[]){0, 2, 1, 0},
                           .span_count = 4};
    Arena arena = arena_make(cx);
    Value list = candidate_list(&candidate, 0, 0, &arena);
    return list.length == 3 && list.items[1].integer == 1 && list.items[2].integer == 3 &&
           candidate_value(&candidate, 1, 0).integer == 2 &&
           candidate_value(&candidate, 2, 0).kind == VALUE_NULL;
}

int main(void) {
    uint32_t moved = 0;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        Context cx;
        context_init(&cx);
        const char *wrong = !automaton_agrees(&cx, seed)        ? "automaton"
                            : !replay_agrees(&cx, seed, &moved) ? "replay"
                            : !exports_gather_spans(&cx)        ? "export"
                                                                : NULL;
        context_destroy(&cx);
        if (wrong) {
            printf("the %s is wrong with the seed %llu\n", wrong, (unsigned long long)seed);
            return 1;
        }
    }
    printf("%u states were moved between matchers\n", moved);
    return moved < ROUNDS / 2;
}
