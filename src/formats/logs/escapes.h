/* The escapes with a backslash that logs use: those of JSON, of Go's %q, and of web servers. */
#ifndef FORMATS_LOGS_ESCAPES_H
#define FORMATS_LOGS_ESCAPES_H

#include "base/text.h"

/* Sets of escapes, each named by the byte after its backslash. */
#define ESCAPES_OF_STRINGS "\"\\/nrtbfavxuU"
#define ESCAPES_OF_WEB_SERVERS "\"\\nrtbfvxu"

/* Whether the text's writer escaped it: each backslash starts one of the set, and none follows the
 * letter of a drive alone, as in C:\new. */
bool is_escaped_throughout(Text text, const char *set);

/* Decodes the escapes of the set into `out`, and returns the length, which is at most the text's.
 * Those that stand for no valid text stay as they are written, so nothing is lost. */
size_t unescape(Text text, const char *set, char *out);

/* Decodes pairs of hexadecimal digits likewise, writing \xHH for a byte that is no valid text. The
 * length is at most twice that of the digits. */
size_t decode_hex(Text digits, char *out);

/* -1 if it is no hexadecimal digit. */
static inline int hex_digit_value(char c) {
    return is_digit(c) ? c - '0' : is_letter(c) && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

#endif
