#include "expr/convert.h"

#include "time/time_text.h"
#include "value/number.h"

Truth truth_of_other(Value value) {
    if (value_is_number(value)) {
        return real_in(value) != 0;
    }
    if (value.kind == VALUE_TEXT && text_is_word(text_in(value), "true")) {
        return TRUTH_TRUE;
    }
    bool is_false = value.kind == VALUE_TEXT && text_is_word(text_in(value), "false");
    return is_false ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

Value seconds_of(Time time) {
    return time % SECOND == 0 ? value_integer(time / SECOND) : value_real(time_in_seconds(time));
}

Value number_meant(Evaluator *ev, Value value) {
    switch (value.kind) {
    case VALUE_TEXT:
        return number_from_text(text_in(value), &ev->arena);
    case VALUE_TIME:
        return seconds_of(value.time);
    case VALUE_BOOLEAN:
        return value_integer(value.integer);
    default:
        return value_is_number(value) ? value : value_null();
    }
}

Value number_of_other(Evaluator *ev, Value value) {
    Value number = number_meant(ev, value);
    if (number.kind != VALUE_NULL) {
        return number_plain(number);
    }
    if (value.kind == VALUE_TEXT) {
        evaluator_note_mismatch(ev, value);
    }
    evaluator_note_list(ev, value);
    return number;
}

Value as_time(Evaluator *ev, Value value) {
    Time time;
    if (value.kind == VALUE_TEXT && time_looks_iso(text_in(value))) {
        TimeSpelling spelling = {.zone = ev->time_style.zone, .previous = TIME_MIN};
        bool is_read = time_read(text_in(value), &spelling, &time) == TIME_READ;
        return is_read ? value_time(time) : value_null();
    }
    if (value_is_number(value) &&
        number_to_time(value, ev->time_style.unit ? ev->time_style.unit : SECOND, &time)) {
        return value_time(time);
    }
    return value.kind == VALUE_TIME ? value : value_null();
}

Text as_text(Evaluator *ev, Value value) {
    if (value.kind == VALUE_TEXT) {
        return text_in(value);
    }
    ev->scratch.length = 0;
    buffer_reserve(&ev->scratch, 1);
    print_plain(&ev->scratch, value, &ev->time_style);
    return arena_copy(&ev->arena, buffer_text(&ev->scratch));
}
