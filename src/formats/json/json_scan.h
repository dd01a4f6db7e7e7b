/* Finds the end of a JSON object, array or string, 64 bytes at a time, without checking what is in
 * it. A scan can stop at any byte and go on when more have come. */
#ifndef FORMATS_JSON_JSON_SCAN_H
#define FORMATS_JSON_JSON_SCAN_H

#include "base/text.h"

/* One starts with the first group of members set, and the rest zeroed. */
typedef struct JsonScan {
    char opener; /* the value's first byte; brackets of the other kind are not counted */
    char newline;
    bool is_one_line; /* so a line's end breaks the value */

    char last; /* the last byte that was not blank */
    bool is_in_string, is_escaped, is_at_line_start;
    uint64_t depth;
    uint64_t lines; /* the line ends that were passed */
} JsonScan;

typedef enum JsonScanResult {
    SCAN_OPEN,   /* the text ended first */
    SCAN_CLOSED, /* just past the value */
    SCAN_BROKEN, /* where it shows that the value was cut short */
} JsonScanResult;

/* Takes the bytes that it passes off `rest`. A string ends with its line at the latest, so that a
 * lost quote spoils no more. A { that starts a line, where no value can stand, breaks the value. */
JsonScanResult json_scan(JsonScan *scan, Text *rest);

static inline bool json_is_opener(char byte) {
    return byte == '{' || byte == '[' || byte == '"';
}

static inline bool json_value_may_follow(char byte) {
    return byte == '[' || byte == ',' || byte == ':';
}

/* The length of what starts the text and has no quotes or brackets, such as a number. */
size_t json_word_length(Text text);

/* In the text of a value that never closes, the length up to the first line that starts another
 * record: a brace that is less indented than the value's members. */
size_t json_fragment_length(Text text, char newline);

static inline Text json_past_blanks(Text text) {
    while (text.length > 0 && is_blank(text.bytes[0])) {
        text = text_after(text, 1);
    }
    return text;
}

#endif
