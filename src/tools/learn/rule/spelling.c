#include "tools/learn/rule/spelling.h"

#include "base/digits.h"
#include "base/utf8.h"
#include "time/time_text.h"

static bool needs_quotes(Text name) {
    static const char *const keywords[] = {
        "AGGREGATE", "ALL",    "AND",     "AS",       "BEFORE", "BETWEEN", "BY",    "EXPLODE",
        "FALSE",     "FORGET", "FROM",    "HAVING",   "ILIKE",  "IN",      "IS",    "LET",
        "LIKE",      "MATCH",  "MATCHES", "NOT",      "NULL",   "OR",      "OVER",  "PATTERN",
        "SELECT",    "SEQ",    "SLIDE",   "THROTTLE", "TRUE",   "WHEN",    "WHERE", "WITHIN"};
    for (size_t i = 0; i < name.length; i++) {
        if (!is_letter(name.bytes[i]) && name.bytes[i] != '_' &&
            (i == 0 || !is_digit(name.bytes[i]))) {
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (text_is_word(name, keywords[i])) {
            return true;
        }
    }
    return name.length == 0;
}

static void spell_quoted(Buffer *out, Text text, char quote) {
    buffer_put(out, quote);
    for (size_t i = 0; i < text.length; i++) {
        buffer_repeat(out, text.bytes[i], text.bytes[i] == quote ? 2 : 1);
    }
    buffer_put(out, quote);
}

void spell_name(Buffer *out, Text name) {
    if (needs_quotes(name)) {
        spell_quoted(out, name, '"');
    } else {
        buffer_append(out, name);
    }
}

void spell_path(Buffer *out, Text path) {
    bool is_plain = !text_ends_with(path, text_of("."));
    for (Text rest = path, name; text_split(&rest, '.', &name);) {
        is_plain &= !needs_quotes(name);
    }
    if (is_plain) {
        buffer_append(out, path);
    } else {
        spell_quoted(out, path, '"');
    }
}

void spell_text(Buffer *out, Text text) {
    spell_quoted(out, text, '\'');
}

void spell_duration(Buffer *out, Time duration) {
    if (duration == 0) {
        buffer_append(out, text_of("0s"));
    } else if (duration % MILLISECOND == 0) {
        buffer_append(out, text_of(duration_shown(duration).string));
    } else {
        out->length +=
            time_write_number(duration, MILLISECOND, buffer_reserve(out, TIME_TEXT_SIZE));
        buffer_append(out, text_of("ms"));
    }
}

void spell_column(Buffer *out, const History *history, uint32_t column) {
    const HistoryColumn *spelt = &history->columns.items[column];
    Text field = column_name(history, column);
    if (spelt->mean_of == NO_COLUMN) {
        spell_path(out, field);
        return;
    }
    Buffer name = buffer_make(history->cx);
    uint32_t source = history->columns.items[spelt->mean_of].stream;
    buffer_append(&name, text_of("avg_"));
    if (source != spelt->stream) {
        buffer_append(&name, history->streams.items[source]);
        buffer_put(&name, '_');
    }
    buffer_append(&name, field);
    for (size_t i = 0; i < name.length; i++) {
        name.bytes[i] = name.bytes[i] == '.' ? '_' : name.bytes[i];
    }
    while (names_find_alike(history->cx, &history->fields, buffer_text(&name)) != NOT_FOUND) {
        buffer_put(&name, '_');
    }
    spell_name(out, buffer_text(&name));
    buffer_destroy(&name);
}

static void spell_cell(Buffer *out, const History *history, HistoryCell cell) {
    Value value = cell_value(&history->symbols, cell);
    if (value.kind == VALUE_TEXT) {
        spell_text(out, text_in(value));
    } else {
        print_plain(out, value, &(TimeStyle){0});
    }
}

static void spell_comparison(Buffer *out, const History *history, uint32_t column,
                             const char *relation, HistoryCell cell) {
    spell_column(out, history, column);
    buffer_format(out, " %s ", relation);
    spell_cell(out, history, cell);
}

static void spell_set(Buffer *out, const History *history, const FieldTest *test,
                      const HistoryCell *cells, uint32_t count) {
    if (count == 1) {
        spell_comparison(out, history, test->column, test->excludes ? "!=" : "=", cells[0]);
        return;
    }
    spell_column(out, history, test->column);
    for (uint32_t i = 0; i < count; i++) {
        buffer_append(out, text_of(i > 0 ? ", " : test->excludes ? " NOT IN (" : " IN ("));
        spell_cell(out, history, cells[i]);
    }
    buffer_put(out, ')');
}

static bool is_just_past_round(double bound, double outside) {
    char digits[NUMBER_TEXT_SIZE];
    return digits_of_real(outside, digits) + 2 < digits_of_real(bound, digits);
}

/* A bound that is one step of the doubles past a round number is written as that, left out. */
static void spell_bound(Buffer *out, const History *history, uint32_t column, double bound,
                        bool is_low) {
    double outside = nextafter(bound, is_low ? -INFINITY : INFINITY);
    bool is_strict = is_just_past_round(bound, outside);
    spell_comparison(out, history, column,
                     is_low ? (is_strict ? ">" : ">=") : (is_strict ? "<" : "<="),
                     cell_of_number(is_strict ? outside : bound));
}

static void spell_range(Buffer *out, const History *history, uint32_t column, NumberRange range) {
    if (range.low == range.high) {
        spell_comparison(out, history, column, "=", cell_of_number(range.low));
    } else if (isinf(range.low) || isinf(range.high)) {
        spell_bound(out, history, column, isinf(range.low) ? range.high : range.low,
                    isinf(range.high));
    } else if (is_just_past_round(range.low, nextafter(range.low, -INFINITY)) ||
               is_just_past_round(range.high, nextafter(range.high, INFINITY))) {
        spell_bound(out, history, column, range.low, true);
        buffer_append(out, text_of(" AND "));
        spell_bound(out, history, column, range.high, false);
    } else {
        spell_comparison(out, history, column, "BETWEEN", cell_of_number(range.low));
        buffer_append(out, text_of(" AND "));
        spell_cell(out, history, cell_of_number(range.high));
    }
}

void spell_test(Buffer *out, const History *history, const FieldTest *test, bool stands_alone) {
    HistoryCell numbers[MAX_RANGES];
    uint32_t singles = 0;
    for (; singles < test->range_count && test->ranges[singles].low == test->ranges[singles].high;
         singles++) {
        numbers[singles] = cell_of_number(test->ranges[singles].low);
    }
    if (singles == test->range_count) {
        spell_set(out, history, test, singles > 0 ? numbers : test->symbols,
                  singles + test->symbol_count);
        return;
    }
    bool needs_brackets = test->range_count > 1 && !stands_alone;
    buffer_repeat(out, '(', needs_brackets);
    for (uint32_t i = 0; i < test->range_count; i++) {
        buffer_append(out, text_of(i > 0 ? " OR " : ""));
        spell_range(out, history, test->column, test->ranges[i]);
    }
    buffer_repeat(out, ')', needs_brackets);
}

void spell_in_comment(Buffer *out, Text text) {
    while (text.length > 0) {
        char escape[8];
        uint32_t code;
        size_t escaped = text_escape_control(text, escape);
        size_t length = escaped ? escaped : utf8_decode(text, &code);
        buffer_append(out, escaped  ? text_of(escape)
                           : length ? (Text){text.bytes, length}
                                    : text_of("?"));
        text = text_after(text, MAX(length, 1));
    }
}
