/* Finds any number of needles in texts, in one pass over each (Aho and Corasick, 1975). It ignores
 * the case of ASCII letters.
 *
 * The automaton is a table with a row for each prefix of a needle, and a column for each byte that
 * some needle has. A search costs one lookup for each byte, and a call for each needle found. */
#ifndef BASE_SEARCH_AHO_CORASICK_H
#define BASE_SEARCH_AHO_CORASICK_H

#include "base/names.h"

typedef struct AhoCorasick AhoCorasick;

/* No needle is empty, and none has a capital ASCII letter. */
const AhoCorasick *aho_corasick_create(Context *cx, const Names *needles);

/* Texts that lie end to end, so that the search need not stop at each. */
typedef struct JoinedTexts {
    const char *bytes;
    const size_t *starts; /* of each, and then the end of the last */
    uint32_t count;
} JoinedTexts;

/* `text` and `needle` are places in the lists. A needle may be reported more than once, and also
 * for a text in which it only ends. */
typedef void NeedleTaker(void *user, uint32_t text, uint32_t needle);

void aho_corasick_search(const AhoCorasick *automaton, JoinedTexts texts, NeedleTaker *take,
                         void *user);

#endif
