/* What the parsers of expressions and of statements share: a place among the tokens. */
#ifndef FRONTEND_ENSUE_PARSER_H
#define FRONTEND_ENSUE_PARSER_H

#include "frontend/ensue/lexer.h"
#include "frontend/ensue/syntax.h"

typedef struct Parser {
    Context *cx;
    const SourceText *source;
    Arena *arena;
    const Token *at;
    uint32_t nesting;
} Parser;

/* `spelling` is a keyword or a symbol. */
bool token_is(const Token *token, const char *spelling);
bool token_is_name(const Token *token);

/* Whether a clause or a stage starts with this token. */
bool token_starts_part(const Token *token);
void offer_part_keywords(Suggestion *suggestion);

bool parser_accept(Parser *p, const char *spelling);
void parser_expect(Parser *p, const char *spelling);
Name parser_name(Parser *p, const char *what);
__attribute__((noreturn)) void parser_fail(const Parser *p, const char *expected);

Node *parse_expression(Parser *p);

/* A duration or a count: a literal, a constant, or an expression in parentheses. */
Node *parse_amount(Parser *p);

/* A node for a value that the token before stands for. */
Node *parser_literal(Parser *p, Value value);

#endif
