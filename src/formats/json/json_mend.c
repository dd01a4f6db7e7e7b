#include "formats/json/json_mend.h"

#include "base/json/json_tokens.h"
#include "base/utf8.h"
#include "formats/json/json_scan.h"

enum { NO_UNIT = -1, UNIT_LENGTH = 6, HIGH_HALF = 0xD800, LOW_HALF = 0xDC00, HALF_MASK = 0xFC00 };

/* The number in the \uXXXX that starts the text. */
static int unit_at(Text text) {
    if (text.length < UNIT_LENGTH || text.bytes[0] != '\\' || text.bytes[1] != 'u') {
        return NO_UNIT;
    }
    int unit = 0;
    for (size_t i = 2; i < UNIT_LENGTH; i++) {
        char digit = ascii_lower(text.bytes[i]);
        if (!is_digit(digit) && (digit < 'a' || digit > 'f')) {
            return NO_UNIT;
        }
        unit = 16 * unit + (is_digit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return unit;
}

/* Of the valid escape that starts the text, or 0. */
static size_t escape_length(Text text) {
    int unit = unit_at(text);
    if (unit == NO_UNIT) {
        return text.length > 1 && text.bytes[1] && strchr("\"\\/bfnrt", text.bytes[1]) ? 2 : 0;
    }
    bool is_pair = (unit & HALF_MASK) == HIGH_HALF &&
                   (unit_at(text_after(text, UNIT_LENGTH)) & HALF_MASK) == LOW_HALF;
    return is_pair ? 2 * UNIT_LENGTH : UNIT_LENGTH;
}

static void put_literal(JsonMending *mending, char byte) {
    if ((unsigned char)byte < ' ' || byte == '\\' || byte == '"') {
        char escape[] = "\\u0000";
        escape[4] = (char)('0' + (byte >> 4));
        escape[5] = "0123456789abcdef"[byte & 15];
        buffer_append(&mending->text, text_of(escape));
        mending->has_changed = true;
    } else {
        buffer_put(&mending->text, byte);
    }
}

static void put_escape(JsonMending *mending, Text escape) {
    int half = escape.length == UNIT_LENGTH ? unit_at(escape) & HALF_MASK : 0;
    if (half == HIGH_HALF || half == LOW_HALF) {
        escape = text_of(REPLACEMENT_CHARACTER);
        mending->has_changed = mending->has_lost_character = true;
    }
    buffer_append(&mending->text, escape);
}

/* From just past the opening quote. One invalid escape shows that the writer did not escape its
 * backslashes, so the \n of C:\Users\nina is no line feed. Returns what follows the string. */
static Text mend_string(JsonMending *mending, Text rest) {
    size_t length = 0;
    bool is_literal = false;
    for (; length < rest.length && rest.bytes[length] != '"'; length++) {
        if (rest.bytes[length] == '\\') {
            is_literal |= escape_length(text_after(rest, length++)) == 0;
        }
    }
    length = MIN(length, rest.length);
    for (Text left = {rest.bytes, length}; left.length > 0;) {
        size_t escape = left.bytes[0] == '\\' ? escape_length(left) : 0;
        if (escape > 0 && (!is_literal || left.bytes[1] == '"')) {
            put_escape(mending, (Text){left.bytes, escape});
        } else {
            put_literal(mending, left.bytes[0]);
            escape = 1;
        }
        left = text_after(left, escape);
    }
    if (length < rest.length) {
        buffer_put(&mending->text, rest.bytes[length++]);
    }
    return text_after(rest, length);
}

static Text quote_value(JsonMending *mending, Text rest) {
    const char *at = rest.bytes;
    JsonScan scan = {.opener = *at};
    json_scan(&scan, &rest);
    buffer_put(&mending->text, '"');
    for (; at < rest.bytes; at++) {
        put_literal(mending, *at);
    }
    buffer_put(&mending->text, '"');
    mending->has_changed = true;
    return rest;
}

/* For what people write by habit of other languages, where simdjson names no cause. */
static const char *fault_at(Text rest) {
    if (rest.bytes[0] == ',') {
        Text next = json_past_blanks(text_after(rest, 1));
        return next.length > 0 && (next.bytes[0] == '}' || next.bytes[0] == ']')
                   ? "it is not valid JSON: a comma stands before a closing bracket"
                   : NULL;
    }
    return rest.bytes[0] == '\'' ? "it is not valid JSON: it has single quotes for double ones"
           : text_starts_with(rest, text_of("//")) || text_starts_with(rest, text_of("/*"))
               ? "it is not valid JSON: it has a comment"
               : NULL;
}

void json_mend(JsonMending *mending, Text text) {
    mending->text.length = 0;
    mending->has_changed = mending->has_lost_character = false;
    mending->fault = NULL;
    for (ptrdiff_t depth = 0; text.length > 0;) {
        char byte = text.bytes[0];
        bool opens = byte == '{' || byte == '[';
        if (opens && depth == MAX_JSON_DEPTH) {
            text = quote_value(mending, text);
            continue;
        }
        mending->fault = mending->fault || depth <= 0 ? mending->fault : fault_at(text);
        depth += opens - (byte == '}' || byte == ']');
        buffer_put(&mending->text, byte);
        text = byte == '"' ? mend_string(mending, text_after(text, 1)) : text_after(text, 1);
    }
}
