#include "expr/compare.h"

#include "expr/times.h"
#include "value/identity.h"
#include "value/number.h"

#include <assert.h>

static bool asks_equality(Comparison comparison) {
    return comparison == EQUAL || comparison == UNEQUAL;
}

/* `!=` is the negation of `=`, so it holds if no element is equal. */
static Truth compare_elements(Evaluator *ev, Comparison comparison, Value list, Value other) {
    if (comparison == UNEQUAL) {
        return truth_negated(compare_elements(ev, EQUAL, list, other));
    }
    Truth truth = TRUTH_FALSE;
    for (uint32_t i = 0; i < list.length && truth != TRUTH_TRUE; i++) {
        Value item = list.items[i];
        item.field = list.field;
        truth = truth_either(truth, compare(ev, comparison, &item, &other));
    }
    return truth;
}

static int number_order(Value a, Value b) {
    bool has_times = value_has_time(a) && value_has_time(b);
    TimeMeasure left = measure_in_force(a);
    TimeMeasure right = measure_in_force(b);
    if (!has_times && numbers_compare_plainly(left, right)) {
        return number_compare(a, b);
    }
    Value x = time_counted(a);
    Value y = time_counted(b);
    return x.kind == VALUE_TIME && y.kind == VALUE_TIME
               ? COMPARE(x.time, y.time)
               : COMPARE(real_in(a) * (double)unit_length(left),
                         real_in(b) * (double)unit_length(right));
}

/* A plain number is seconds, unless it is too large for that. */
static int time_order(Time time, Value number) {
    Value counted = time_counted(number);
    return counted.kind == VALUE_TIME ? COMPARE(time, counted.time)
                                      : number_compare(seconds_of(time), number);
}

/* The time field may be text that spells a count. */
static Value time_of_text(Evaluator *ev, Value text) {
    return text.unit && !value_has_time(text) ? time_counted(number_meant(ev, text))
                                              : time_meant(ev, text);
}

static int byte_order(Value a, Value b) {
    return COMPARE(text_compare(text_in(a), text_in(b)), 0);
}

static int order_as_times(Evaluator *ev, Value a, Value b) {
    Value x = time_of_text(ev, a);
    Value y = x.kind == VALUE_TIME ? time_of_text(ev, b) : x;
    return y.kind == VALUE_TIME ? COMPARE(x.time, y.time) : byte_order(a, b);
}

int text_order(Evaluator *ev, Value a, Value b) {
    assert(a.kind == VALUE_TEXT && b.kind == VALUE_TEXT);
    if (a.mark == MARK_VERBATIM || b.mark == MARK_VERBATIM) {
        return byte_order(a, b);
    }
    ArenaMark mark = arena_mark(&ev->arena);
    Value x = number_spelled(ev, a);
    Value y = x.kind != VALUE_NULL ? number_spelled(ev, b) : x;
    bool are_numbers = y.kind != VALUE_NULL && !(value_has_time(a) && value_has_time(b));
    int order = are_numbers ? number_order(x, y) : order_as_times(ev, a, b);
    arena_rewind(&ev->arena, mark);
    return order;
}

bool text_orders_by_bytes(Evaluator *ev, Value text) {
    ArenaMark mark = arena_mark(&ev->arena);
    bool is_word =
        number_spelled(ev, text).kind == VALUE_NULL && time_spelled(ev, text).kind == VALUE_NULL;
    arena_rewind(&ev->arena, mark);
    return is_word || text.mark == MARK_VERBATIM;
}

static int order_of_texts(Evaluator *ev, Comparison comparison, Value a, Value b) {
    if (!asks_equality(comparison)) {
        return text_order(ev, a, b);
    }
    bool is_by_bytes = text_equals_by_bytes(a) && text_equals_by_bytes(b);
    return is_by_bytes ? byte_order(a, b) : order_as_times(ev, a, b);
}

static bool is_time_field(Value number) {
    return value_has_time(number) || measure_of(number) & ROLE_INSTANT;
}

/* Reads text as what it meets. */
static Value text_meeting(Evaluator *ev, Value text, Value other) {
    if (other.kind == VALUE_BOOLEAN) {
        return value_of_truth(as_truth(text));
    }
    Value number = number_spelled(ev, text);
    bool wants_time = other.kind == VALUE_TIME || is_time_field(other);
    if (number.kind == VALUE_NULL ? wants_time || text.mark == MARK_EVENT_TIME
                                  : wants_time && value_has_time(text)) {
        number = time_meant(ev, text);
    }
    if (number.kind == VALUE_NULL && other.kind <= VALUE_NUMERAL) {
        evaluator_note_mismatch(ev, text);
    }
    return number;
}

/* At most one of them is text, and neither is a list. */
static Truth compare_scalars(Evaluator *ev, Comparison comparison, Value a, Value b) {
    if (a.kind == VALUE_TEXT && a.mark == MARK_QUOTED && value_is_number(b) &&
        asks_equality(comparison)) {
        return number_is_spelled(b, text_in(a)) == (comparison == EQUAL);
    }
    a = a.kind == VALUE_TEXT ? text_meeting(ev, a, b) : a;
    if (a.kind == VALUE_TIME && b.kind == VALUE_TIME) {
        return comparison_accepts(comparison, COMPARE(a.time, b.time));
    }
    a = a.kind == VALUE_TIME ? a : number_meant(ev, a);
    b = b.kind == VALUE_TIME ? b : number_meant(ev, b);
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL) {
        return asks_equality(comparison) ? comparison == UNEQUAL : TRUTH_UNKNOWN;
    }
    return comparison_accepts(comparison, a.kind == VALUE_TIME   ? time_order(a.time, b)
                                          : b.kind == VALUE_TIME ? -time_order(b.time, a)
                                                                 : number_order(a, b));
}

Truth compare_in_full(Evaluator *ev, Comparison comparison, Value a, Value b) {
    bool are_numbers = (a.kind == VALUE_INTEGER || a.kind == VALUE_REAL) &&
                       (b.kind == VALUE_INTEGER || b.kind == VALUE_REAL);
    if (are_numbers && numbers_compare_plainly(a.length, b.length)) {
        return comparison_accepts(comparison, number_compare(a, b));
    }
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL) {
        return TRUTH_UNKNOWN;
    }
    if (a.kind == VALUE_TEXT && b.kind == VALUE_TEXT) {
        return comparison_accepts(comparison, order_of_texts(ev, comparison, a, b));
    }
    if ((a.kind == VALUE_LIST) != (b.kind == VALUE_LIST)) {
        return a.kind == VALUE_LIST ? compare_elements(ev, comparison, a, b)
                                    : compare_elements(ev, comparison_mirrored(comparison), b, a);
    }
    if (a.kind >= VALUE_LIST && b.kind >= VALUE_LIST) {
        return comparison_accepts(comparison, COMPARE(identity_compare(a, b), 0));
    }
    return b.kind == VALUE_TEXT ? compare_scalars(ev, comparison_mirrored(comparison), b, a)
                                : compare_scalars(ev, comparison, a, b);
}

void note_key_spelling(Evaluator *ev, Text name, Value first, Value met) {
    if (!value_is_number(first) || !value_is_number(met) ||
        (first.kind == met.kind && first.kind != VALUE_NUMERAL && first.decimals == met.decimals)) {
        return;
    }
    char rooms[2][NUMBER_TEXT_SIZE];
    Text one = number_spelling(first, rooms[0]);
    Text other = number_spelling(met, rooms[1]);
    uint16_t subject = (uint16_t)hash_text(name, 0);
    if (!text_equal(one, other) && is_first_notice(ev, NOTICE_SPELLING, subject)) {
        notify(ev->cx,
               "%swarning: %s and %s are one number, and so one key; if they are different, say "
               "--text %s",
               evaluator_place(ev, ev->event ? ev->event->head : NULL).string, SHOWN(one),
               SHOWN(other), SHOWN(name));
    }
}
