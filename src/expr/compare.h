/* The comparison operators. expr/index_keys.h has what indexes need to agree with them. */
#ifndef EXPR_COMPARE_H
#define EXPR_COMPARE_H

#include "expr/convert.h"
#include "expr/index_keys.h"
#include "value/measure.h"

Truth compare_in_full(Evaluator *ev, Comparison comparison, Value a, Value b);

/* -1, 0 or 1: as numbers or as times if both texts spell such, and else by their bytes. */
int text_order(Evaluator *ev, Value a, Value b);

/* Whether that is the order of the bytes, whatever the other text is. */
bool text_orders_by_bytes(Evaluator *ev, Value text);

/* Warns once if two values of one key are a number in two spellings, as 1.1 and 1.10 are. */
void note_key_spelling(Evaluator *ev, Text name, Value first, Value met);

/* Whether integers or reals with these measures compare as the numbers that they are. */
static inline bool numbers_compare_plainly(TimeMeasure a, TimeMeasure b) {
    return !a || !b || !((a ^ b) & UNIT_BITS);
}

/* False for the time field, which equals its time in any spelling. */
static inline bool text_equals_by_bytes(Value text) {
    return text.decimals < MARK_EVENT_TIME << 1;
}

/* `sign` is -1, 0 or 1. */
static inline bool comparison_accepts(Comparison comparison, int sign) {
    return comparison >> (sign + 1) & 1;
}

ALWAYS_INLINE Truth compare(Evaluator *ev, Comparison comparison, const Value *a, const Value *b) {
    if (a->kind == b->kind) {
        if ((a->kind == VALUE_INTEGER || a->kind == VALUE_TIME) &&
            LIKELY(numbers_compare_plainly(a->length, b->length))) {
            return comparison_accepts(comparison, COMPARE(a->integer, b->integer));
        }
        if (a->kind == VALUE_REAL && LIKELY(numbers_compare_plainly(a->length, b->length))) {
            return comparison_accepts(comparison, COMPARE(a->real, b->real));
        }
        if (a->kind == VALUE_TEXT && (comparison == EQUAL || comparison == UNEQUAL) &&
            LIKELY(text_equals_by_bytes(*a) && text_equals_by_bytes(*b))) {
            return text_equal(text_in(*a), text_in(*b)) == (comparison == EQUAL);
        }
    }
    return compare_in_full(ev, comparison, *a, *b);
}

#endif
