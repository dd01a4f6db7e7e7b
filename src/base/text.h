/* Borrowed runs of UTF-8 bytes. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/context.h"

#include <string.h>

typedef struct Text {
    const char *bytes;
    size_t length;
} Text;

static inline Text text_of(const char *string) {
    Text text = {string, strlen(string)};
    return text;
}

static inline Text text_between(const char *begin, const char *end) {
    Text text = {begin, (size_t)(end - begin)};
    return text;
}

static inline Text text_after(Text text, size_t count) {
    return text_between(text.bytes + count, text.bytes + text.length);
}

static inline uint64_t load_64(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t load_32(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Names and keys are mostly short, where two overlapping loads beat a call. */
ALWAYS_INLINE bool text_equal(Text a, Text b) {
    size_t n = a.length;
    const char *x = a.bytes;
    const char *y = b.bytes;
    if (n != b.length) {
        return false;
    }
    if (n < 4) {
        return n == 0 || ((x[0] ^ y[0]) | (x[n / 2] ^ y[n / 2]) | (x[n - 1] ^ y[n - 1])) == 0;
    }
    if (n <= 8) {
        return ((load_32(x) ^ load_32(y)) | (load_32(x + n - 4) ^ load_32(y + n - 4))) == 0;
    }
    if (n <= 16) {
        return ((load_64(x) ^ load_64(y)) | (load_64(x + n - 8) ^ load_64(y + n - 8))) == 0;
    }
    return memcmp(x, y, n) == 0;
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

static inline bool is_digit(char c) {
    return (unsigned)(c - '0') < 10;
}

static inline bool is_letter(char c) {
    return (unsigned)((c | 0x20) - 'a') < 26;
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline char ascii_lower(char c) {
    return is_letter(c) ? (char)(c | 0x20) : c;
}

static inline bool is_continuation_byte(char c) {
    return (c & 0xC0) == 0x80;
}

static inline bool is_all_digits(Text text) {
    size_t count = 0;
    while (count < text.length && is_digit(text.bytes[count])) {
        count++;
    }
    return count > 0 && count == text.length;
}

int text_compare(Text a, Text b);
bool text_equal_ignoring_case(Text a, Text b);
bool text_is_word(Text text, const char *word); /* ignoring case */
bool text_starts_with(Text text, Text prefix);
bool text_ends_with(Text text, Text suffix);
const char *text_find(Text text, Text part);
Text text_trimmed(Text text);

/* How names match when they do not match exactly: ignoring case and surrounding blanks. */
bool names_alike(Text a, Text b);

/* Takes what stands before the next separator off `rest`. False once nothing is left. */
bool text_split(Text *rest, char separator, Text *part);

size_t text_characters(Text text);
size_t text_offset_of_character(Text text, size_t characters);

/* Text from the user made fit for a message: cut short, with control characters escaped. */
typedef struct Shown {
    char string[256];
} Shown;

Shown text_shown(Text text);
#define SHOWN(text) (text_shown(text).string)

/* Writes the escape of the character that starts `text`, if a terminal would act on it. Returns
 * how many bytes it stands for, or 0 for a harmless character. */
size_t text_escape_control(Text text, char escape[8]);

#endif
