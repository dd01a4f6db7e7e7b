#include "base/search/aho_corasick.h"

#include <assert.h>

/* Each lookup waits for the one before it, so this many runs of texts are searched side by side. */
enum { SIDE_BY_SIDE = 4 };

/* A step is the offset of a state's row, doubled, with 1 added if some needle ends there. */
struct AhoCorasick {
    uint8_t columns[256];
    uint32_t width;
    ARRAY(uint32_t) steps;
    Indexes needles;  /* for each state, the one that it spells, or NOT_FOUND */
    Indexes suffixes; /* for each state, the longest that ends it and is a needle; or the root */
};

static void choose_columns(AhoCorasick *automaton, const Names *needles) {
    automaton->width = 1;
    EACH (needle, *needles) {
        for (size_t i = 0; i < needle->length; i++) {
            uint8_t *column = &automaton->columns[(unsigned char)needle->bytes[i]];
            *column = *column ? *column : (uint8_t)automaton->width++;
        }
    }
    for (int letter = 'a'; letter <= 'z'; letter++) {
        automaton->columns[letter - 'a' + 'A'] = automaton->columns[letter];
    }
}

static uint32_t add_state(Context *cx, AhoCorasick *automaton) {
    uint32_t row = automaton->steps.count;
    ARRAY_RESERVE(cx, automaton->steps, (size_t)row + automaton->width);
    memset(automaton->steps.items + row, 0, automaton->width * sizeof(uint32_t));
    automaton->steps.count += automaton->width;
    ARRAY_PUSH(cx, automaton->needles, NOT_FOUND);
    ARRAY_PUSH(cx, automaton->suffixes, 0);
    return automaton->needles.count - 1;
}

/* A level at a time, so that the states which a search mostly visits lie together, and each comes
 * after all shorter ones. Steps are still the numbers of states. */
static void build_trie(Context *cx, AhoCorasick *automaton, const Names *needles) {
    uint32_t *reached = NEW_ARRAY(cx, uint32_t, needles->count);
    add_state(cx, automaton);
    bool has_longer = true;
    for (size_t depth = 0; has_longer; depth++) {
        has_longer = false;
        for (uint32_t i = 0; i < needles->count; i++) {
            Text needle = needles->items[i];
            assert(needle.length > 0);
            if (depth >= needle.length) {
                continue;
            }
            size_t step = (size_t)reached[i] * automaton->width +
                          automaton->columns[(unsigned char)needle.bytes[depth]];
            reached[i] = automaton->steps.items[step] ? automaton->steps.items[step]
                                                      : add_state(cx, automaton);
            automaton->steps.items[step] = reached[i];
            has_longer |= depth + 1 < needle.length;
            if (depth + 1 == needle.length) {
                automaton->needles.items[reached[i]] = i;
            }
        }
    }
    FREE_ARRAY(cx, reached, needles->count);
}

/* Where a state has no step, it takes that of its longest proper suffix. */
static void fill_failures(Context *cx, AhoCorasick *automaton) {
    uint32_t width = automaton->width;
    uint32_t *failures = NEW_ARRAY(cx, uint32_t, automaton->needles.count);
    for (uint32_t state = 1; state < automaton->needles.count; state++) {
        uint32_t failure = failures[state];
        automaton->suffixes.items[state] = automaton->needles.items[failure] != NOT_FOUND
                                               ? failure
                                               : automaton->suffixes.items[failure];
        uint32_t *own = automaton->steps.items + (size_t)state * width;
        const uint32_t *shorter = automaton->steps.items + (size_t)failure * width;
        for (uint32_t column = 0; column < width; column++) {
            *(own[column] ? &failures[own[column]] : &own[column]) = shorter[column];
        }
    }
    FREE_ARRAY(cx, failures, automaton->needles.count);
}

const AhoCorasick *aho_corasick_create(Context *cx, const Names *needles) {
    AhoCorasick *automaton = NEW(cx, AhoCorasick);
    choose_columns(automaton, needles);
    build_trie(cx, automaton, needles);
    fill_failures(cx, automaton);
    assert(automaton->steps.count < UINT32_MAX / 2);
    EACH (step, automaton->steps) {
        bool ends_needle =
            automaton->needles.items[*step] != NOT_FOUND || automaton->suffixes.items[*step];
        *step = *step * automaton->width * 2 + ends_needle;
    }
    return automaton;
}

typedef struct NeedleSearch {
    const AhoCorasick *automaton;
    JoinedTexts texts;
    NeedleTaker *take;
    void *user;
} NeedleSearch;

/* A run of whole texts that is being searched. */
typedef struct Strand {
    size_t at, end;
    uint32_t step;
    uint32_t text; /* none before it is still to come */
} Strand;

static NOT_INLINE void report(const NeedleSearch *search, Strand *strand, uint32_t step,
                              size_t at) {
    const AhoCorasick *automaton = search->automaton;
    while (search->texts.starts[strand->text + 1] <= at) {
        strand->text++;
    }
    for (uint32_t state = step / 2 / automaton->width; state > 0;
         state = automaton->suffixes.items[state]) {
        if (automaton->needles.items[state] != NOT_FOUND) {
            search->take(search->user, strand->text, automaton->needles.items[state]);
        }
    }
}

ALWAYS_INLINE void advance(const NeedleSearch *search, Strand *strands, uint32_t count,
                           size_t length) {
    const uint32_t *steps = search->automaton->steps.items;
    const uint8_t *columns = search->automaton->columns;
    const unsigned char *bytes[SIDE_BY_SIDE];
    uint32_t now[SIDE_BY_SIDE];
    for (uint32_t i = 0; i < count; i++) {
        bytes[i] = (const unsigned char *)search->texts.bytes + strands[i].at;
        now[i] = strands[i].step;
    }
    for (size_t at = 0; at < length; at++) {
        uint32_t any = 0;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < count; i++) {
            any |= now[i] = steps[now[i] / 2 + columns[bytes[i][at]]];
        }
        if (LIKELY(!(any & 1))) {
            continue;
        }
#pragma GCC unroll 4
        for (uint32_t i = 0; i < count; i++) {
            if (now[i] & 1) {
                report(search, &strands[i], now[i], strands[i].at + at);
            }
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        strands[i].step = now[i];
        strands[i].at += length;
    }
}

void aho_corasick_search(const AhoCorasick *automaton, JoinedTexts texts, NeedleTaker *take,
                         void *user) {
    NeedleSearch search = {automaton, texts, take, user};
    Strand strands[SIDE_BY_SIDE];
    size_t shortest = SIZE_MAX;
    for (uint32_t i = 0; i < SIDE_BY_SIDE; i++) {
        uint32_t first = i * texts.count / SIDE_BY_SIDE;
        strands[i] = (Strand){texts.starts[first],
                              texts.starts[(i + 1) * texts.count / SIDE_BY_SIDE], 0, first};
        shortest = MIN(shortest, strands[i].end - strands[i].at);
    }
    advance(&search, strands, SIDE_BY_SIDE, shortest);
    for (Strand *strand = strands; strand < strands + SIDE_BY_SIDE; strand++) {
        advance(&search, strand, 1, strand->end - strand->at);
    }
}
