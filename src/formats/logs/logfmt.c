#include "formats/logs/logfmt.h"

#include "base/utf8.h"
#include "formats/logs/lines.h"

/* False unless `count` hexadecimal digits start the text. */
static bool read_hex(Text text, size_t count, uint32_t *code) {
    *code = 0;
    for (size_t i = 0; i < count; i++) {
        char c = i < text.length ? ascii_lower(text.bytes[i]) : '\0';
        if (!is_digit(c) && (c < 'a' || c > 'f')) {
            return false;
        }
        *code = *code << 4 | (uint32_t)(is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    return true;
}

/* The escape that starts the text. Returns its length, or 0 if it is to stay as it is written. */
static size_t read_escape(Text text, uint32_t *code) {
    static const char letters[] = "\"\\/nrtbf";
    static const char meanings[] = "\"\\/\n\r\t\b\f";
    const char *letter = memchr(letters, text.bytes[1], sizeof letters - 1);
    if (letter) {
        *code = (uint32_t)meanings[letter - letters];
        return 2;
    }
    if (text.bytes[1] != 'u' || !read_hex(text_after(text, 2), 4, code)) {
        return 0;
    }
    if (*code < 0xD800 || *code > 0xDFFF) {
        return 6;
    }
    uint32_t low;
    if (*code > 0xDBFF || !text_starts_with(text_after(text, 6), text_of("\\u")) ||
        !read_hex(text_after(text, 8), 4, &low) || low < 0xDC00 || low > 0xDFFF) {
        return 0;
    }
    *code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
    return 12;
}

/* `out` has room for the whole line, so earlier strings stay where they are. */
static Text unescaped(Text text, Buffer *out) {
    size_t start = out->length;
    while (text.length > 0) {
        uint32_t code;
        size_t length = text.bytes[0] == '\\' && text.length > 1 ? read_escape(text, &code) : 0;
        if (length > 0) {
            out->length += utf8_encode(code, out->bytes + out->length);
        } else {
            out->bytes[out->length++] = text.bytes[0];
        }
        text = text_after(text, MAX(length, 1));
    }
    return text_after(buffer_text(out), start);
}

static bool is_gap(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

static const char *key_end(const char *at, const char *end) {
    while (at < end && (unsigned char)*at > ' ' && *at != '=' && *at != '"') {
        at++;
    }
    return at;
}

/* Takes what follows an equals sign. False if its quote is never closed. */
static bool take_value(JsonParser *json, Text *rest, JsonToken *token) {
    Text value = {rest->bytes, 0};
    if (text_starts_with(*rest, text_of("\""))) {
        if (!take_quoted(rest, &value)) {
            return false;
        }
        if (memchr(value.bytes, '\\', value.length)) {
            json->tokens.has_escapes = true;
            value = unescaped(value, &json->unescaped);
        }
    } else {
        while (value.length < rest->length && !is_gap(value.bytes[value.length])) {
            value.length++;
        }
        *rest = text_after(*rest, value.length);
    }
    token->kind = value.length > 0 ? JSON_CELL : JSON_NULL;
    token->bytes = value.bytes;
    token->length = (uint32_t)value.length;
    return true;
}

const char *logfmt_parse(JsonParser *json, Text line) {
    if (!utf8_is_valid(line)) {
        return "it is " NOT_UTF8;
    }
    JsonTokens *tokens = &json->tokens;
    tokens->count = 1;
    tokens->has_escapes = false;
    json->unescaped.length = 0;
    buffer_reserve(&json->unescaped, line.length);
    bool has_pair = false;
    for (Text rest = line; rest.length > 0;) {
        if (is_gap(rest.bytes[0])) {
            rest = text_after(rest, 1);
            continue;
        }
        Text key = text_between(rest.bytes, key_end(rest.bytes, rest.bytes + rest.length));
        JsonToken token = {key.bytes, key.bytes, (uint32_t)key.length, 0, 1, JSON_TRUE};
        rest = text_after(rest, key.length);
        if (take_byte(&rest, '=')) {
            has_pair = true;
            if (!take_value(json, &rest, &token)) {
                return "a quote is never closed";
            }
        }
        if (key.length == 0 || (rest.length > 0 && !is_gap(rest.bytes[0]))) {
            return "it is not logfmt, whose key=value pairs have spaces between them";
        }
        ARRAY_PUSH(json->cx, *tokens, token);
    }
    tokens->items[0] =
        (JsonToken){.length = tokens->count - 1, .size = tokens->count, .kind = JSON_OBJECT};
    return has_pair ? NULL : "it is not logfmt: it has no key=value";
}

bool looks_like_logfmt(Text line) {
    for (int pair = 0; pair < 2; pair++) {
        Text key = text_between(line.bytes, key_end(line.bytes, line.bytes + line.length));
        Text value;
        line = text_after(line, key.length);
        if (key.length == 0 || memchr(key.bytes, ',', key.length) ||
            memchr(key.bytes, ';', key.length) || !take_byte(&line, '=')) {
            return false;
        }
        take_quoted(&line, &value);
        take_token(&line);
    }
    return true;
}
