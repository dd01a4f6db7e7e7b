/* Logs with a fixed list of fields. A format only says where a record's
 * cells are; line_reader.c decodes those that are wanted. */
#ifndef FORMATS_LOGS_LINES_H
#define FORMATS_LOGS_LINES_H

#include "formats/reader.h"

typedef enum LineFieldFlag {
    LINE_IF_SENT = 1, /* a record has it only where it has a value */
    LINE_HIDDEN = 2,  /* no record has it */
    LINE_ESCAPED = 4, /* as web servers do it */
    LINE_TEXT = 8,    /* it is never a number */
} LineFieldFlag;

typedef struct LineField {
    const char *name;
    unsigned flags;
} LineField;

typedef struct LineFormat {
    const LineField *fields;
    uint32_t field_count;
    /* Sets the cells that the line has, of those that were empty. Returns its fault, or null.
     * One more cell follows those of the fields: key=value pairs, which are further fields. */
    const char *(*split)(const struct LineFormat *format, Text line, Text *cells, Arena *arena);
} LineFormat;

/* No fault: the line is no record, and is skipped as a blank one is. */
extern const char line_is_remark[];

extern const LineFormat syslog_format, combined_format, cri_format;
const LineFormat *text_format_create(Context *cx, const Regex *regex);

bool looks_like_syslog(Text line);
bool looks_like_combined(Text line);
bool looks_like_cri(Text line);

/* These take something off the front of `rest`. */

static inline bool take_byte(Text *rest, char byte) {
    bool is_there = rest->length > 0 && rest->bytes[0] == byte;
    *rest = text_after(*rest, is_there);
    return is_there;
}

static inline bool take_prefix(Text *rest, const char *prefix) {
    size_t length = strlen(prefix);
    bool is_there = rest->length >= length && memcmp(rest->bytes, prefix, length) == 0;
    *rest = is_there ? text_after(*rest, length) : *rest;
    return is_there;
}

static inline Text take_digits(Text *rest) {
    Text digits = {rest->bytes, 0};
    while (digits.length < rest->length && is_digit(rest->bytes[digits.length])) {
        digits.length++;
    }
    *rest = text_after(*rest, digits.length);
    return digits;
}

/* What stands before the next space, and the spaces after it. */
static inline Text take_token(Text *rest) {
    const char *space = memchr(rest->bytes, ' ', rest->length);
    Text token = space ? text_between(rest->bytes, space) : *rest;
    *rest = text_after(*rest, token.length);
    while (take_byte(rest, ' ')) {
    }
    return token;
}

/* Text in double quotes, where a backslash guards the next byte. False if there is none. */
static inline bool take_quoted(Text *rest, Text *inside) {
    if (rest->length == 0 || rest->bytes[0] != '"') {
        return false;
    }
    const char *end = rest->bytes + rest->length;
    for (const char *at = rest->bytes + 1; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *guards = at;
        while (guards[-1] == '\\') {
            guards--;
        }
        if ((at - guards) % 2 == 0) {
            *inside = text_between(rest->bytes + 1, at);
            *rest = text_between(at + 1, end);
            return true;
        }
    }
    return false;
}

/* Logs write a dash for what they do not know. */
static inline Text unless_dash(Text cell) {
    return (Text){cell.bytes, text_is(cell, "-") ? 0 : cell.length};
}

#endif
