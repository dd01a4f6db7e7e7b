#include "expr/compare.h"

#include "time/time_text.h"
#include "value/identity.h"
#include "value/number.h"

#define LARGEST_EXACT_INTEGER (INT64_C(1) << 53)

/* Reads text as what it meets. */
static Value text_meeting(Evaluator *ev, Value text, Value other) {
    if (other.kind == VALUE_TIME && time_looks_iso(text_in(text))) {
        return as_time(ev, text);
    }
    if (other.kind == VALUE_BOOLEAN) {
        return value_of_truth(as_truth(text));
    }
    Value number = number_meant(ev, text);
    if (number.kind == VALUE_NULL && other.kind <= VALUE_NUMERAL) {
        evaluator_note_mismatch(ev, text);
    }
    return number;
}

Truth compare_in_full(Evaluator *ev, Comparison comparison, Value a, Value b) {
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL) {
        return TRUTH_UNKNOWN;
    }
    if (a.kind == VALUE_TEXT && b.kind == VALUE_TEXT) {
        return comparison_accepts(comparison, COMPARE(text_compare(text_in(a), text_in(b)), 0));
    }
    if (a.kind >= VALUE_LIST && b.kind >= VALUE_LIST) {
        return comparison_accepts(comparison, COMPARE(identity_compare(a, b), 0));
    }
    if (a.kind == VALUE_LIST || b.kind == VALUE_LIST) {
        evaluator_note_list(ev, a.kind == VALUE_LIST ? a : b);
    }
    if (a.kind == VALUE_TEXT) {
        a = text_meeting(ev, a, b);
    } else if (b.kind == VALUE_TEXT) {
        b = text_meeting(ev, b, a);
    }
    if (a.kind == VALUE_TIME && b.kind == VALUE_TIME) {
        return comparison_accepts(comparison, COMPARE(a.time, b.time));
    }
    a = number_meant(ev, a);
    b = number_meant(ev, b);
    if (a.kind != VALUE_NULL && b.kind != VALUE_NULL) {
        return comparison_accepts(comparison, number_compare(a, b));
    }
    return comparison == EQUAL ? TRUTH_FALSE : comparison == UNEQUAL ? TRUTH_TRUE : TRUTH_UNKNOWN;
}

/* The number that text is equal to, if there is one. */
static Value number_equal_to(Evaluator *ev, Value text) {
    if (text.length == 0) {
        return value_null();
    }
    if (is_letter(text.text[0])) {
        bool may_be_truth = text.length - 4 < 2 && ascii_lower(text.text[text.length - 1]) == 'e';
        return may_be_truth ? number_meant(ev, value_of_truth(as_truth(text))) : value_null();
    }
    return number_meant(ev, time_looks_iso(text_in(text)) ? as_time(ev, text) : text);
}

uint64_t equality_hash(Evaluator *ev, Value value) {
    uint64_t seed = ev->cx->hash_seed;
    if (value.kind == VALUE_INTEGER || value.kind >= VALUE_LIST) {
        return identity_hash(value, seed);
    }
    ArenaMark mark = arena_mark(&ev->arena);
    Value number = value.kind == VALUE_TEXT ? number_equal_to(ev, value) : number_meant(ev, value);
    bool is_text = value.kind == VALUE_TEXT && number.kind == VALUE_NULL;
    uint64_t hash = is_text ? hash_text(text_in(value), seed) : identity_hash(number, seed);
    arena_rewind(&ev->arena, mark);
    return hash;
}

static Interval around(double real, bool is_exact) {
    return is_exact ? (Interval){real, real}
                    : (Interval){nextafter(real, -INFINITY), nextafter(real, INFINITY)};
}

Interval interval_of(Value value) {
    switch (value.kind) {
    case VALUE_NULL:
        return (Interval){INFINITY, -INFINITY};
    case VALUE_REAL:
        return around(value.real, true);
    case VALUE_INTEGER:
        return around((double)value.integer, value.integer > -LARGEST_EXACT_INTEGER &&
                                                 value.integer < LARGEST_EXACT_INTEGER);
    case VALUE_NUMERAL:
        return around(real_in(value), false);
    case VALUE_TIME:
        return around(time_in_seconds(value.time), false);
    default:
        return (Interval){-INFINITY, INFINITY};
    }
}
