/* Backtracking that tries each item of a pattern at most once at each place of the text, and so
 * takes polynomial time where nested repeats take exponential time. PCRE2 calls back before each
 * item, and is told to fail where it has been before. */
#ifndef BASE_SEARCH_REGEX_MEMO_H
#define BASE_SEARCH_REGEX_MEMO_H

#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct RegexMemo {
    uint8_t *tried; /* a bit for each place of the pattern and of the text */
    uint64_t steps_left;
} RegexMemo;

/* Whether those two places alone decide if the rest matches. `code` has automatic callouts. */
bool regex_memo_is_sound(const pcre2_code *code, Text pattern);

static inline size_t regex_memo_size(Text pattern, Text text) {
    return (pattern.length + 1) * (text.length + 1) / 8 + 1;
}

int regex_memo_callout(pcre2_callout_block *block, void *memo);

#endif
