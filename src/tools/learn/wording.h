/* Drafts as rule text. */
#ifndef TOOLS_LEARN_WORDING_H
#define TOOLS_LEARN_WORDING_H

#include "tools/learn/spelling.h"

/* One rule on its way to text. */
typedef struct Wording {
    Buffer *out;
    const History *history;
    const Draft *draft;
    Lineup lineup;
    uint32_t number; /* among several rules, from 1; 0 if it is the only one */
} Wording;

Wording wording_make(Buffer *out, const History *history, const Causes *causes, uint32_t rule);

void word_rules(Buffer *out, const History *history, const Causes *causes, const Names *key);

/* wording.c: the parts of a rule. */
void word_join(const Wording *wording, const Join *join);
void word_gap(const Wording *wording, uint32_t place_in_lineup, bool is_least);

/* naming.c: names that nothing in the history has, and the streams that hold moving means. */
void word_rule_name(const Wording *wording);
void word_variable(const Wording *wording, uint32_t step);
void word_numbered_variable(const Wording *wording, uint32_t step, uint32_t copy);
void word_source(const Wording *wording, uint32_t step);
void word_key(const Wording *wording, const Names *key);
void word_means(const Wording *wording, uint32_t step, const Names *key);

static inline void word(const Wording *wording, const char *words) {
    buffer_append(wording->out, text_of(words));
}

#endif
