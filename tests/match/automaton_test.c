/* Holds the automaton of a random shape against a matcher that backtracks over the shape itself. */
#include "match/automaton.h"
#include "match_test.h"

enum { STEPS = 3, NEGATED_STEPS = 2, MAX_DEPTH = 3, MAX_LENGTH = 6, WORDS = 24 };

typedef struct Word {
    uint32_t length;
    StepMask fits[MAX_LENGTH];
    StepMask hits[MAX_LENGTH + 1]; /* in the gap before each event; none at either end */
    uint32_t chosen[MAX_LENGTH];   /* the step that each event has taken */
} Word;

/* What is left to match: a shape from its part or repetition `done` on, and then `next`. */
typedef struct Remainder {
    const Shape *shape;
    uint32_t done, last_start;
    const struct Remainder *next;
} Remainder;

static bool backtrack(Word *word, uint32_t at, const Remainder *rest) {
    if (!rest) {
        return at == word->length;
    }
    const Shape *shape = rest->shape;
    const Shape *const *parts = shape->parts.items;
    Remainder onward = {shape, rest->done + 1, at, rest->next};
    switch (shape->kind) {
    case SHAPE_STEP:
        if (at == word->length || !(word->fits[at] & STEP_BIT(shape->step))) {
            return false;
        }
        word->chosen[at] = shape->step;
        return backtrack(word, at + 1, rest->next);
    case SHAPE_NOT:
        return !(word->hits[at] & STEP_BIT(parts[0]->step)) && backtrack(word, at, rest->next);
    case SHAPE_SEQUENCE:
        return rest->done == shape->parts.count
                   ? backtrack(word, at, rest->next)
                   : backtrack(word, at, &(Remainder){parts[rest->done], .next = &onward});
    case SHAPE_CHOICE:
        return rest->done < shape->parts.count &&
               (backtrack(word, at, &(Remainder){parts[rest->done], .next = rest->next}) ||
                backtrack(word, at, &onward));
    default: {
        bool is_idle = shape->count.most == UNBOUNDED && rest->done > shape->count.least &&
                       rest->last_start == at;
        return (rest->done < shape->count.most && !is_idle &&
                backtrack(word, at, &(Remainder){parts[0], .next = &onward})) ||
               (rest->done >= shape->count.least && backtrack(word, at, rest->next));
    }
    }
}

/* Takes the events from `at` on, or down from it, by the first edges that lead to the other end. */
static bool follow(const Automaton *automaton, Word *word, const NfaEdges *edges, uint32_t at,
                   bool is_backward) {
    EACH (edge, *edges) {
        const NfaState *state = &automaton->states.items[edge->target];
        if (!(word->fits[at] & STEP_BIT(state->step)) ||
            edge->negated & word->hits[at + is_backward]) {
            continue;
        }
        word->chosen[at] = state->step;
        if (is_backward
                ? at == 0 ? state->may_open : follow(automaton, word, &state->earlier, at - 1, true)
            : at + 1 == word->length ? state->may_close
                                     : follow(automaton, word, &state->later, at + 1, false)) {
            return true;
        }
    }
    return false;
}

static bool may_be_empty(const Shape *shape) {
    return backtrack(&(Word){0}, 0, &(Remainder){.shape = shape});
}

/* Matchers of regular expressions disagree on what a loop prefers if its part can be empty. */
static bool has_empty_loop(const Shape *shape) {
    bool has = shape->kind == SHAPE_REPEAT && shape->count.most == UNBOUNDED &&
               may_be_empty(*shape->parts.items);
    EACH (part, shape->parts) {
        has |= has_empty_loop(*part);
    }
    return has;
}

static const Shape *random_shape(Context *cx, uint64_t *seed, uint32_t depth) {
    uint32_t kind = depth == MAX_DEPTH ? 0 : 1 + random_below(seed, 7) - (depth > 0);
    if (kind == 0) {
        return random_below(seed, 6) ? shape_step(cx, random_below(seed, STEPS))
                                     : shape_not(cx, STEPS + random_below(seed, NEGATED_STEPS));
    }
    if (kind <= 2) {
        Count count = {random_below(seed, 3), UNBOUNDED};
        count.most =
            random_below(seed, 2) ? UNBOUNDED : MAX(count.least + random_below(seed, 2), 1);
        return shape_repeat(cx, random_shape(cx, seed, depth + 1), count);
    }
    Shape *group = shape_group(cx, kind <= 4 ? SHAPE_CHOICE : SHAPE_SEQUENCE);
    for (uint32_t count = 1 + random_below(seed, 3); count > 0; count--) {
        const Shape *part = random_shape(cx, seed, depth + 1);
        ARRAY_PUSH(cx, group->parts, part);
    }
    return group;
}

static Word random_word(uint64_t *seed) {
    Word word = {.length = 1 + random_below(seed, MAX_LENGTH)};
    for (uint32_t i = 0; i < word.length; i++) {
        word.fits[i] = 1 + random_below(seed, (1 << STEPS) - 1);
        word.hits[i] = i > 0 ? random_below(seed, 1 << NEGATED_STEPS) << STEPS : 0;
    }
    return word;
}

/* Whether a match is as the analysis of its shape says. */
static bool is_foreseen(const Shape *shape, const Word *word) {
    bool is = shape_first_steps(shape) & STEP_BIT(word->chosen[0]);
    for (uint32_t step = 0; step < STEPS; step++) {
        Count bounds = shape_count_of(shape, step);
        uint32_t count = 0;
        for (uint32_t i = 0; i < word->length; i++) {
            count += word->chosen[i] == step;
        }
        is &= count >= bounds.least && count <= bounds.most;
    }
    return is;
}

bool automaton_agrees(Context *cx, uint64_t seed) {
    Pattern pattern = {0};
    for (int i = 0; i < STEPS + NEGATED_STEPS; i++) {
        ARRAY_PUSH(cx, pattern.steps, (Step){0});
    }
    pattern_set_shape(&pattern, random_shape(cx, &seed, 0));
    const Automaton *forward = automaton_make(cx, &pattern, false);
    const Automaton *backward = automaton_make(cx, &pattern, true);
    bool agrees = true;
    for (int i = 0; i < WORDS && agrees; i++) {
        Word plain = random_word(&seed);
        Word word = plain;
        bool matches = backtrack(&plain, 0, &(Remainder){.shape = pattern.shape});
        agrees = follow(backward, &word, &backward->entries, word.length - 1, true) == matches &&
                 follow(forward, &word, &forward->entries, 0, false) == matches;
        if (matches) {
            agrees &= is_foreseen(pattern.shape, &plain) &&
                      (has_empty_loop(pattern.shape) ||
                       memcmp(plain.chosen, word.chosen, sizeof word.chosen) == 0);
        }
    }
    return agrees;
}
