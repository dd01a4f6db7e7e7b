/* + - * / and %, on numbers, times and lists. */
#ifndef EXPR_ARITHMETIC_H
#define EXPR_ARITHMETIC_H

#include "expr/evaluator.h"
#include "value/measure.h"

Value calculate_in_full(Evaluator *ev, Arithmetic operation, Value a, Value b);

/* Whether integers or reals with these measures are worked on as the numbers that they are. If so,
 * `*result` is the measure of what comes out. */
static inline bool calculates_plainly(Arithmetic operation, TimeMeasure a, TimeMeasure b,
                                      TimeMeasure *result) {
    *result = operation == DIVIDE ? a : a | b;
    return (!a || !b) && ((a | b) == 0 || (a | b) == MEASURE_DURATION);
}

ALWAYS_INLINE Value calculate_reals(Arithmetic operation, double a, double b) {
    switch (operation) {
    case ADD:
        return value_real(a + b);
    case SUBTRACT:
        return value_real(a - b);
    case MULTIPLY:
        return value_real(a * b);
    case DIVIDE:
        return value_real(a / b);
    default:
        return value_real(fmod(a, b));
    }
}

ALWAYS_INLINE Value calculate(Evaluator *ev, Arithmetic operation, const Value *a, const Value *b) {
    if (a->kind == VALUE_REAL && b->kind == VALUE_REAL && LIKELY(!(a->length | b->length))) {
        return calculate_reals(operation, a->real, b->real);
    }
    if (a->kind == VALUE_INTEGER && b->kind == VALUE_REAL && LIKELY(!(a->length | b->length))) {
        return calculate_reals(operation, (double)a->integer, b->real);
    }
    return calculate_in_full(ev, operation, *a, *b);
}

#endif
