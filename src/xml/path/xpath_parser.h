/* Reads the path language. What lies outside it is refused by name. */
#ifndef XML_PATH_XPATH_PARSER_H
#define XML_PATH_XPATH_PARSER_H

#include "xml/path/xpath.h"

typedef struct XPathParser {
    Arena *arena;
    Text text;
    size_t at;
    bool is_embedded; /* in a query language, which has variables and comments */
    /* It does not return. */
    void (*refuse)(const void *owner, size_t offset, const char *message);
    const void *owner;

    uint32_t depth, size, predicate_depth;
} XPathParser;

/* Stops before the first word that cannot go on the expression. */
XPath *xpath_parse(XPathParser *parser);

/* The text must hold nothing else. */
XPath *xpath_parse_whole(XPathParser *parser);

XPath *xpath_make(Arena *arena, XPathKind kind, XPath *left, XPath *right);

/* For a language around this one. All but the last first move past blanks and comments. */
char xpath_peek(XPathParser *parser); /* zero at the end */
bool xpath_take(XPathParser *parser, const char *symbol);
bool xpath_take_word(XPathParser *parser, const char *word);
void xpath_expect(XPathParser *parser, const char *symbol);
Text xpath_take_name(XPathParser *parser); /* empty if there is none */
Text xpath_take_string(XPathParser *parser);
__attribute__((noreturn)) void xpath_fail_expecting(XPathParser *parser, const char *expected);
__attribute__((noreturn)) void xpath_fail(const XPathParser *parser, size_t offset,
                                          const char *format, ...) PRINTF_LIKE(3, 4);

#endif
