/* One JSON text as a flat list of tokens, through simdjson. */
#ifndef BASE_JSON_JSON_TOKENS_H
#define BASE_JSON_JSON_TOKENS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_JSON_DEPTH = 200 };

typedef enum JsonKind {
    JSON_OBJECT,
    JSON_ARRAY,
    JSON_STRING,
    JSON_NUMBER,
    JSON_CELL, /* of logfmt: a number if it is spelled as one, and else text */
    JSON_TRUE,
    JSON_FALSE,
    JSON_NULL
} JsonKind;

typedef struct JsonToken {
    const char *key; /* in an object */
    const char *bytes;
    uint32_t key_length;
    uint32_t length; /* bytes; of an object or array, its members, whose tokens follow */
    uint32_t size;   /* in tokens, with those of its members */
    JsonKind kind;
} JsonToken;

typedef struct JsonTokens {
    JsonToken *items;
    uint32_t count, capacity;
    bool is_full;     /* there was no room for them all */
    bool has_escapes; /* so keys and strings lie in the parser, until its next text */
} JsonTokens;

void *json_parser_create(void);
void json_parser_destroy(void *parser);

/* Returns why the text is no object, or null. 64 bytes past its end must be readable. The spelling
 * of numbers is for the caller to check. */
const char *json_tokenize(void *parser, const char *text, size_t length, JsonTokens *tokens);

#ifdef __cplusplus
}
#endif

#endif
