#include "connect/broker/payload.h"

/* A zero, and the number of a schema. */
enum { CONFLUENT_PREFIX_LENGTH = 5 };

static bool starts_with_bracket(Text text) {
    return text.length > 0 && (text.bytes[0] == '{' || text.bytes[0] == '[');
}

/* Of the object or array that starts the text. One that was cut short ends before a line that
 * starts with a brace where no value can stand. */
static size_t bracketed_length(Text text, bool *is_closed) {
    size_t depth = 0;
    bool is_in_string = false;
    char last = '\0';
    *is_closed = false;
    for (size_t at = 0; at < text.length; at++) {
        char c = text.bytes[at];
        if (c == '{' && at > 0 && text.bytes[at - 1] == '\n' &&
            (is_in_string || (last != '[' && last != ',' && last != ':'))) {
            return at;
        }
        if (is_in_string) {
            at += c == '\\';
            is_in_string = c != '"';
        } else if (!is_blank(c)) {
            last = c;
            is_in_string = c == '"';
            depth += c == '{' || c == '[';
            if ((c == '}' || c == ']') && --depth == 0) {
                *is_closed = true;
                return at + 1;
            }
        }
    }
    return text.length;
}

/* Of what is no object: up to the end of its line, or in an array up to the next comma. */
static size_t plain_length(Text text, char end) {
    bool is_in_string = false;
    for (size_t at = 0; at < text.length; at++) {
        char c = text.bytes[at];
        if (c == end && !is_in_string) {
            return at;
        }
        at += is_in_string && c == '\\';
        is_in_string ^= c == '"' && end == ',';
    }
    return text.length;
}

static bool is_array_of_records(Text json) {
    bool is_closed;
    return json.bytes[0] == '[' &&
           text_starts_with(text_trimmed(text_after(json, 1)), text_of("{")) &&
           bracketed_length(json, &is_closed) == json.length && is_closed &&
           json.bytes[json.length - 1] == ']';
}

PayloadSplit payload_split(Text payload) {
    if (payload.length > CONFLUENT_PREFIX_LENGTH && payload.bytes[0] == '\0' &&
        starts_with_bracket(text_trimmed(text_after(payload, CONFLUENT_PREFIX_LENGTH)))) {
        payload = text_after(payload, CONFLUENT_PREFIX_LENGTH);
    }
    Text json = text_trimmed(payload);
    if (json.length > 0 && json.bytes[0] == '{' && memchr(json.bytes, '\n', json.length)) {
        return (PayloadSplit){json, PAYLOAD_OBJECTS};
    }
    if (json.length > 0 && is_array_of_records(json)) {
        return (PayloadSplit){{json.bytes + 1, json.length - 2}, PAYLOAD_ARRAY};
    }
    if (text_starts_with(json, text_of("[")) && text_is(text_trimmed(text_after(json, 1)), "]")) {
        return (PayloadSplit){json, PAYLOAD_EMPTY_ARRAY};
    }
    return (PayloadSplit){json.length > 0 ? payload : json, PAYLOAD_WHOLE};
}

bool payload_next(PayloadSplit *split, Text *record) {
    Text rest = split->rest;
    size_t length = rest.length;
    if (split->shape == PAYLOAD_OBJECTS || split->shape == PAYLOAD_ARRAY) {
        while (rest.length > 0 && (is_blank(rest.bytes[0]) || rest.bytes[0] == ',')) {
            rest = text_after(rest, 1);
        }
        bool is_closed;
        length = starts_with_bracket(rest)
                     ? bracketed_length(rest, &is_closed)
                     : plain_length(rest, split->shape == PAYLOAD_ARRAY ? ',' : '\n');
    }
    *record = (Text){rest.bytes, length};
    split->rest = text_after(rest, length);
    return length > 0;
}

void payload_append_line(ByteQueue *out, Text record) {
    Text json = text_trimmed(record);
    bool is_json = starts_with_bracket(json);
    record = is_json ? json : record;
    byte_queue_append(out, record);
    for (const char *mark = "\n\r"; is_json && !out->lacks_memory && *mark; mark++) {
        char *end = out->bytes + out->end;
        for (char *at = end - record.length; (at = memchr(at, *mark, (size_t)(end - at)));) {
            *at = ' ';
        }
    }
    byte_queue_append(out, (Text){"\n", !text_ends_with(record, text_of("\n"))});
}
