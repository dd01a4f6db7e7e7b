/* Rule text to tokens. Keywords are words like any other, since none is reserved. */
#ifndef LANG_LEXER_H
#define LANG_LEXER_H

#include "base/arena.h"
#include "base/array.h"
#include "lang/source.h"

enum { MOST_RULE_BYTES = 16 << 20 };

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_TEXT,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
} TokenKind;

typedef struct Token {
    TokenKind kind;
    uint32_t offset, end;
    Text text; /* without its quotes */
} Token;

typedef ARRAY(Token) Tokens;

/* The last token is a TOKEN_END. */
Tokens tokenize(const Source *source, Arena *arena);

#endif
