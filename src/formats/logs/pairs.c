#include "formats/logs/pairs.h"

#include "base/array.h"
#include "time/time_text.h"

#include <assert.h>

LineParser *pairs_parser_of(const InputOptions *options) {
    return options->format == FORMAT_LOGFMT   ? logfmt_parse
           : options->format == FORMAT_CEF    ? cef_parse
           : options->format == FORMAT_AUDITD ? auditd_parse
                                              : NULL;
}

void pairs_begin(JsonParser *json, size_t room) {
    json->tokens.count = 1;
    json->tokens.has_escapes = false;
    json->unescaped.length = 0;
    buffer_reserve(&json->unescaped, room);
}

void pairs_end(JsonParser *json) {
    JsonTokens *tokens = &json->tokens;
    tokens->items[0] =
        (JsonToken){.length = tokens->count - 1, .size = tokens->count, .kind = JSON_OBJECT};
}

Text pairs_made(JsonParser *json, size_t length) {
    Text text = {pairs_room(json), length};
    json->unescaped.length += length;
    assert(json->unescaped.length <= json->unescaped.capacity);
    json->tokens.has_escapes = true;
    return text;
}

void pairs_add(JsonParser *json, Text key, Text value, JsonKind kind) {
    ARRAY_PUSH(json->cx, json->tokens,
               (JsonToken){.key = key.bytes,
                           .bytes = value.bytes,
                           .key_length = (uint32_t)key.length,
                           .length = (uint32_t)value.length,
                           .size = 1,
                           .kind = value.length > 0 ? kind : JSON_NULL});
}

const JsonToken *pairs_token_of(const JsonParser *json, Text key, uint32_t count) {
    for (uint32_t i = 1; i <= count && i < json->tokens.count; i++) {
        if (text_equal(json_key(&json->tokens.items[i]), key)) {
            return &json->tokens.items[i];
        }
    }
    return NULL;
}

Text pairs_unused_key(JsonParser *json, Text key, uint32_t count, const char *prefix) {
    if (!pairs_token_of(json, key, count)) {
        return key;
    }
    Text front = text_of(prefix);
    memcpy(pairs_room(json), front.bytes, front.length);
    memcpy(pairs_room(json) + front.length, key.bytes, key.length);
    return pairs_made(json, front.length + key.length);
}

Text pairs_date(JsonParser *json, Text count, Time unit, Time fraction) {
    Time time = 0;
    for (size_t i = 0; i < count.length; i++) {
        if (__builtin_mul_overflow(time, 10, &time) ||
            __builtin_add_overflow(time, (count.bytes[i] - '0') * unit, &time)) {
            return (Text){0};
        }
    }
    return pairs_made(json, time_write_rfc3339(time_plus(time, fraction), NULL, pairs_room(json)));
}
