#include "formats/logs/escapes.h"

#include "base/utf8.h"

enum { MAX_CHARACTER_BYTES = 4, BYTE_ESCAPE_LENGTH = 4, UNIT_ESCAPE_LENGTH = 6 };

/* False unless `count` hexadecimal digits stand at `at`. */
static bool read_hex(Text text, size_t at, size_t count, uint32_t *code) {
    *code = 0;
    for (size_t i = at; i < at + count; i++) {
        int digit = i < text.length ? hex_digit_value(text.bytes[i]) : -1;
        if (digit < 0) {
            return false;
        }
        *code = *code << 4 | (uint32_t)digit;
    }
    return true;
}

/* Of the escape that starts the text, or 0. `code` is the number that its digits spell. */
static size_t escape_length(Text text, const char *set, uint32_t *code) {
    if (text.length < 2 || text.bytes[0] != '\\' || !text.bytes[1] || !strchr(set, text.bytes[1])) {
        return 0;
    }
    size_t digits = text.bytes[1] == 'x'   ? 2
                    : text.bytes[1] == 'u' ? 4
                    : text.bytes[1] == 'U' ? 8
                                           : 0;
    return read_hex(text, 2, digits, code) ? 2 + digits : 0;
}

static bool follows_drive(Text text, size_t at) {
    return at >= 2 && text.bytes[at - 1] == ':' && is_letter(text.bytes[at - 2]) &&
           (at == 2 || (text.bytes[at - 3] && strchr(" \"'=([,;", text.bytes[at - 3])));
}

bool is_escaped_throughout(Text text, const char *set) {
    for (size_t at = 0; at < text.length; at++) {
        if (text.bytes[at] != '\\') {
            continue;
        }
        uint32_t code;
        size_t length = escape_length(text_after(text, at), set, &code);
        if (length == 0) {
            return false;
        }
        char letter = text.bytes[at + 1];
        /* CORP\admin is a name, and has no bell in it. */
        bool starts_word = (letter == 'a' || letter == 'v') && at + 2 < text.length &&
                           is_letter(text.bytes[at + 2]);
        if (starts_word || (is_letter(letter) && follows_drive(text, at))) {
            return false;
        }
        at += length - 1;
    }
    return true;
}

/* The character that \xHH escapes spell at the start of the text. Returns their length, or 0. */
static size_t read_escaped_bytes(Text text, uint32_t *code) {
    char bytes[MAX_CHARACTER_BYTES];
    size_t count = 0;
    for (; count < sizeof bytes && escape_length(text, "x", code) > 0; count++) {
        bytes[count] = (char)*code;
        text = text_after(text, BYTE_ESCAPE_LENGTH);
    }
    return count > 0 ? BYTE_ESCAPE_LENGTH * utf8_decode((Text){bytes, count}, code) : 0;
}

/* The character that starts the text as an escape. Returns its length, or 0 if there is none. */
static size_t read_escape(Text text, const char *set, uint32_t *code) {
    static const char letters[] = "nrtbfav";
    static const char meanings[] = "\n\r\t\b\f\a\v";
    size_t length = escape_length(text, set, code);
    if (length == 2) {
        const char *letter = strchr(letters, text.bytes[1]);
        *code = (unsigned char)(letter ? meanings[letter - letters] : text.bytes[1]);
    } else if (length == BYTE_ESCAPE_LENGTH) {
        return read_escaped_bytes(text, code);
    }
    if (length == 0 || *code < 0xD800 || (*code > 0xDFFF && *code <= 0x10FFFF)) {
        return length;
    }
    uint32_t low;
    if (*code > 0xDBFF || escape_length(text_after(text, length), "u", &low) == 0 || low < 0xDC00 ||
        low > 0xDFFF) {
        return 0;
    }
    *code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
    return length + UNIT_ESCAPE_LENGTH;
}

size_t unescape(Text text, const char *set, char *out) {
    char *at = out;
    while (text.length > 0) {
        uint32_t code;
        size_t length = text.bytes[0] == '\\' ? read_escape(text, set, &code) : 0;
        if (length > 0) {
            at += utf8_encode(code, at);
        } else {
            *at++ = text.bytes[0];
        }
        text = text_after(text, MAX(length, 1));
    }
    return (size_t)(at - out);
}

size_t decode_hex(Text digits, char *out) {
    char *at = out;
    while (digits.length >= 2) {
        char bytes[MAX_CHARACTER_BYTES];
        uint32_t code;
        size_t count = 0;
        for (; count < sizeof bytes && read_hex(digits, 2 * count, 2, &code); count++) {
            bytes[count] = (char)code;
        }
        size_t length = count > 0 ? utf8_decode((Text){bytes, count}, &code) : 0;
        if (length > 0) {
            at += utf8_encode(code, at);
        } else {
            *at++ = '\\';
            *at++ = 'x';
            *at++ = digits.bytes[0];
            *at++ = digits.bytes[1];
        }
        digits = text_after(digits, 2 * MAX(length, 1));
    }
    return (size_t)(at - out);
}
