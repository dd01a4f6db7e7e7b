/* Rule text to tokens. Keywords are words like any other, since none is reserved. */
#ifndef FRONTEND_ENSUE_LEXER_H
#define FRONTEND_ENSUE_LEXER_H

#include "base/arena.h"
#include "base/array.h"
#include "frontend/source.h"

enum { MAX_RULE_BYTES = 16 << 20 };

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
Tokens tokenize(const SourceText *source, Arena *arena);

#endif
