#include "formats/json/json_layout.h"

#include "base/vector.h"

static bool is_collection(const JsonToken *token) {
    return token->kind == JSON_OBJECT || token->kind == JSON_ARRAY;
}

void json_layout_learn(JsonLayout *layout, Text record, const JsonTokens *tokens) {
    layout->tokens.count = 0;
    layout->record.length = 0;
    buffer_append(&layout->record, record);
    buffer_reserve(&layout->record, VECTOR_SIZE);
    ARRAY_RESERVE(layout->record.cx, layout->tokens, tokens->count);
    const char *copy = layout->record.bytes;
    const char *after_value = copy;
    for (uint32_t i = 0; i < tokens->count; i++) {
        LaidToken laid = {.token = tokens->items[i]};
        if (i > 0 && laid.token.key) {
            laid.key_offset =
                (size_t)(laid.token.key - record.bytes) - (size_t)(after_value - copy);
        }
        if (!is_collection(&laid.token)) {
            laid.before = text_between(after_value, copy + (laid.token.bytes - record.bytes));
            after_value = laid.before.bytes + laid.before.length + laid.token.length;
        }
        layout->tokens.items[layout->tokens.count++] = laid;
    }
    layout->ending = text_between(after_value, copy + record.length);
}

/* At the first byte that a plain value cannot hold, or somewhere past `end`. */
ALWAYS_INLINE const char *value_end(const char *at, const char *end, bool is_string) {
    for (; at < end; at += VECTOR_SIZE) {
        Flags bytes = (Flags)bytes_at(at); /* signed, so those past ASCII are the least */
        uint32_t stops = is_string ? bits_of((bytes < ' ') | (bytes == '"') | (bytes == '\\'))
                                   : bits_of((bytes < '-') | (bytes == ']') | (bytes == '}'));
        if (LIKELY(stops)) {
            return at + __builtin_ctz(stops);
        }
    }
    return at;
}

ALWAYS_INLINE bool comes_next(Text wanted, const char *at, const char *end) {
    if (end - at < (ptrdiff_t)wanted.length) {
        return false;
    }
    if (wanted.length > VECTOR_SIZE) {
        return memcmp(at, wanted.bytes, wanted.length) == 0;
    }
    uint32_t alike = bits_of(bytes_at(at) == bytes_at(wanted.bytes));
    return (size_t)__builtin_ctz(~alike) >= wanted.length;
}

/* Of a value without quotes. Another word, such as NaN, is checked as numbers are. */
ALWAYS_INLINE bool settle_kind(JsonToken *token) {
    Text text = {token->bytes, token->length};
    char first = text.bytes[0];
    if (LIKELY(is_digit(first) || first == '-')) {
        token->kind = JSON_NUMBER;
        return true;
    }
    token->kind = text_is(text, "true")    ? JSON_TRUE
                  : text_is(text, "false") ? JSON_FALSE
                  : text_is(text, "null")  ? JSON_NULL
                                           : JSON_NUMBER;
    return is_letter(first);
}

bool json_layout_match(const JsonLayout *layout, Text record, JsonTokens *tokens) {
    const char *at = record.bytes;
    const char *end = at + record.length;
    JsonToken *token = tokens->items;
    EACH (laid, layout->tokens) {
        *token = laid->token;
        token->key = at + laid->key_offset;
        if (!is_collection(&laid->token)) {
            if (!comes_next(laid->before, at, end)) {
                return false;
            }
            token->bytes = at + laid->before.length;
            bool is_string = laid->token.kind == JSON_STRING;
            at = is_string ? value_end(token->bytes, end, true)
                           : value_end(token->bytes, end, false);
            token->length = (uint32_t)(at - token->bytes);
            if (!is_string && !settle_kind(token)) {
                return false;
            }
        }
        token++;
    }
    tokens->count = layout->tokens.count;
    tokens->has_escapes = false;
    return tokens->count > 0 && comes_next(layout->ending, at, end) &&
           at + layout->ending.length == end;
}
