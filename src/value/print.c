#include "value/print.h"

#include "time/time_text.h"
#include "value/number.h"

static bool needs_escape(char c) {
    return (unsigned char)c < 0x20 || c == '"' || c == '\\' || c == 0x7F;
}

static void print_escape(Buffer *out, char c) {
    static const char plain[] = "\"\\\n\r\t";
    const char *found = c ? strchr(plain, c) : NULL;
    if (found) {
        buffer_put(out, '\\');
        buffer_put(out, "\"\\nrt"[found - plain]);
    } else {
        buffer_format(out, "\\u%04x", (unsigned)c);
    }
}

void print_json_text(Buffer *out, Text text) {
    char *at = buffer_reserve(out, text.length + 2);
    *at++ = '"';
    for (size_t i = 0; i < text.length; i++) {
        if (UNLIKELY(needs_escape(text.bytes[i]))) {
            out->length = (size_t)(at - out->bytes);
            print_escape(out, text.bytes[i]);
            at = buffer_reserve(out, text.length - i);
        } else {
            *at++ = text.bytes[i];
        }
    }
    *at++ = '"';
    out->length = (size_t)(at - out->bytes);
}

/* JSON has no place for +5, .5, 5. or 05. */
static bool is_json_number(Text digits) {
    digits = text_after(digits, digits.bytes[0] == '-');
    const char *dot = memchr(digits.bytes, '.', digits.length);
    return is_digit(digits.bytes[0]) &&
           !(digits.length > 1 && digits.bytes[0] == '0' && is_digit(digits.bytes[1])) &&
           (!dot || (dot + 1 < digits.bytes + digits.length && is_digit(dot[1])));
}

static void print_number(Buffer *out, Value number) {
    if (number.kind == VALUE_NUMERAL) {
        buffer_append(out, text_in(number));
    } else {
        out->length += number_spelling(number, buffer_reserve(out, NUMBER_TEXT_SIZE)).length;
    }
}

static void print_time(Buffer *out, Time time, const TimeStyle *style) {
    char *at = buffer_reserve(out, TIME_TEXT_SIZE);
    out->length += style->unit ? time_write_number(time, style->unit, at)
                               : time_write_rfc3339(time, style->zone, at);
}

static void print_quoted(Buffer *out, Value value, const TimeStyle *style) {
    if (value.kind == VALUE_TEXT) {
        print_json_text(out, text_in(value));
        return;
    }
    size_t start = out->length;
    print_plain(out, value, style);
    Buffer plain = buffer_make(out->cx);
    buffer_append(&plain, text_after(buffer_text(out), start));
    out->length = start;
    print_json_text(out, buffer_text(&plain));
    buffer_destroy(&plain);
}

static void print_items(Buffer *out, Value value, const TimeStyle *style) {
    bool is_list = value.kind == VALUE_LIST;
    buffer_put(out, is_list ? '[' : '{');
    for (size_t i = 0; i < value_item_count(value); i++) {
        if (i > 0) {
            buffer_put(out, ',');
        }
        if (!is_list) {
            print_quoted(out, value.items[i++], style);
            buffer_put(out, ':');
        }
        print_json(out, value.items[i], style);
    }
    buffer_put(out, is_list ? ']' : '}');
}

void print_json(Buffer *out, Value value, const TimeStyle *style) {
    if (value.kind == VALUE_NUMERAL && !is_json_number(text_in(value))) {
        value = number_plain(value);
    }
    if (value.kind == VALUE_TEXT) {
        print_json_text(out, text_in(value));
    } else if (value.kind == VALUE_NULL) {
        buffer_append(out, text_of("null"));
    } else if (value.kind == VALUE_TIME && !style->unit) {
        buffer_put(out, '"');
        print_time(out, value.time, style);
        buffer_put(out, '"');
    } else {
        print_plain(out, value, style);
    }
}

void print_json_member(Buffer *out, Text name, Value value, const TimeStyle *style) {
    char *start = buffer_reserve(out, name.length + 4 + NUMBER_TEXT_SIZE);
    char *at = start + 2;
    bool is_plain = true;
    for (size_t i = 0; i < name.length; i++) {
        is_plain &= !needs_escape(*at++ = name.bytes[i]);
    }
    if (LIKELY(is_plain)) {
        start[0] = ',';
        start[1] = at[0] = '"';
        at[1] = ':';
        out->length += name.length + 4;
    } else {
        buffer_put(out, ',');
        print_json_text(out, name);
        buffer_put(out, ':');
    }
    if (is_plain && value.kind == VALUE_INTEGER) {
        out->length += digits_of_integer(value.integer, at + 2);
    } else {
        print_json(out, value, style);
    }
}

void print_plain(Buffer *out, Value value, const TimeStyle *style) {
    if (value_is_number(value)) {
        print_number(out, value);
    } else if (value.kind == VALUE_TEXT) {
        buffer_append(out, text_in(value));
    } else if (value.kind == VALUE_TIME) {
        print_time(out, value.time, style);
    } else if (value.kind == VALUE_BOOLEAN) {
        buffer_append(out, text_of(value.integer ? "true" : "false"));
    } else if (value.kind != VALUE_NULL) {
        print_items(out, value, style);
    }
}
