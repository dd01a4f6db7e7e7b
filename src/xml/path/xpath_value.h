/* XPath 1.0's rules for numbers, strings and sets of them. */
#ifndef XML_PATH_XPATH_VALUE_H
#define XML_PATH_XPATH_VALUE_H

#include "xml/path/xpath.h"

double xpath_number_of(Text text); /* NaN unless it is a plain decimal */
Text xpath_text_of(double number, Arena *arena);
double xpath_calculate(Arithmetic operation, double a, double b);

/* Whether some text of `a` and some text of `b` compare so. The arena is left as it was. */
bool xpath_sets_compare(Comparison comparison, const Text *a, size_t a_count, const Text *b,
                        size_t b_count, Arena *arena);

static inline Text xpath_text_of_truth(bool truth) {
    return text_of(truth ? "true" : "false");
}

static inline bool xpath_is_true(double number) {
    return number != 0 && !isnan(number);
}

static inline bool is_equality(Comparison comparison) {
    return comparison == EQUAL || comparison == UNEQUAL;
}

static inline bool xpath_numbers_compare(Comparison comparison, double a, double b) {
    return comparison == UNEQUAL
               ? a != b
               : comparison & ((a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER);
}

/* Unlike the other reals of the engine, it may be NaN or infinite. */
static inline Value xpath_number_value(double number) {
    Value value = value_of_kind(VALUE_REAL, 0);
    value.real = number;
    return value;
}

#endif
