/* The comparison operators, and the keys under which indexes find what they would accept. */
#ifndef EXPR_COMPARE_H
#define EXPR_COMPARE_H

#include "expr/convert.h"

Truth compare_in_full(Evaluator *ev, Comparison comparison, Value a, Value b);

/* `sign` is -1, 0 or 1. */
static inline bool comparison_accepts(Comparison comparison, int sign) {
    return comparison >> (sign + 1) & 1;
}

ALWAYS_INLINE Truth compare(Evaluator *ev, Comparison comparison, const Value *a, const Value *b) {
    if (a->kind == b->kind) {
        if (a->kind == VALUE_INTEGER || a->kind == VALUE_TIME) {
            return comparison_accepts(comparison, COMPARE(a->integer, b->integer));
        }
        if (a->kind == VALUE_REAL) {
            return comparison_accepts(comparison, COMPARE(a->real, b->real));
        }
        if (a->kind == VALUE_TEXT && (comparison == EQUAL || comparison == UNEQUAL)) {
            return text_equal(text_in(*a), text_in(*b)) == (comparison == EQUAL);
        }
    }
    return compare_in_full(ev, comparison, *a, *b);
}

/* Values for which `=` is true have the same hash. */
uint64_t equality_hash(Evaluator *ev, Value value);

/* Bounds on where a value lies among the numbers. They are infinite for what is no number, and
 * the wrong way round for null, which lies nowhere. */
typedef struct Interval {
    double low, high;
} Interval;

Interval interval_of(Value value);

#endif
