#include "xml/path/xpath_value.h"

#include "value/number.h"

#include <stdlib.h>

enum { LONGEST_DECIMAL = 360, MAX_PAIRS_TRIED = 1024 };

double xpath_number_of(Text text) {
    text = text_trimmed(text);
    bool is_negative = text.length > 0 && text.bytes[0] == '-';
    text = text_after(text, is_negative);
    uint64_t digits = 0;
    size_t dot = text.length;
    for (size_t i = 0; i < text.length; i++) {
        if (is_digit(text.bytes[i])) {
            digits = digits * 10 + (uint64_t)(text.bytes[i] - '0');
        } else if (text.bytes[i] == '.' && dot == text.length) {
            dot = i;
        } else {
            return NAN;
        }
    }
    bool has_dot = dot < text.length;
    if (text.length == has_dot) {
        return NAN;
    }
    double size = text.length > MAX_EXACT_DIGITS ? digits_to_real(text.bytes, text.length)
                  : has_dot ? (double)digits / powers_of_ten[text.length - dot - 1]
                            : (double)digits;
    return is_negative ? -size : size;
}

Text xpath_text_of(double number, Arena *arena) {
    if (number == 0 || !isfinite(number)) {
        return text_of(number == 0     ? "0"
                       : isnan(number) ? "NaN"
                       : number > 0    ? "Infinity"
                                       : "-Infinity");
    }
    char shortest[NUMBER_TEXT_SIZE + 1];
    size_t length = digits_of_real(number, shortest);
    shortest[length] = '\0';
    char *exponent = strchr(shortest, 'e');
    if (!exponent) {
        return arena_copy(arena, (Text){shortest, length});
    }
    /* XPath has no exponents, so the digits of d.ddd are laid out around the moved point. */
    long point = strtol(exponent + 1, NULL, 10) + 1;
    char plain[LONGEST_DECIMAL];
    char *out = plain;
    const char *digit = shortest;
    if (*digit == '-') {
        *out++ = *digit++;
    }
    for (long place = MIN(point - 1, 0); digit < exponent || place < point; place++) {
        digit += digit < exponent && *digit == '.';
        if (place == point) {
            *out++ = '.';
        }
        *out++ = place >= 0 && digit < exponent ? *digit++ : '0';
    }
    return arena_copy(arena, text_between(plain, out));
}

double xpath_calculate(Arithmetic operation, double a, double b) {
    switch (operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return a / b;
    default:
        return fmod(a, b);
    }
}

static double extreme_of(const Text *texts, size_t count, double (*pick)(double, double)) {
    double extreme = NAN;
    for (size_t i = 0; i < count; i++) {
        extreme = pick(extreme, xpath_number_of(texts[i]));
    }
    return extreme;
}

static int text_order(const void *a, const void *b) {
    return text_compare(*(const Text *)a, *(const Text *)b);
}

static bool large_sets_meet(const Text *a, size_t a_count, const Text *b, size_t b_count,
                            Arena *arena) {
    ArenaMark mark = arena_mark(arena);
    Text *sorted = memcpy(ARENA_ARRAY(arena, Text, b_count), b, b_count * sizeof *b);
    qsort(sorted, b_count, sizeof *sorted, text_order);
    size_t i = 0;
    while (i < a_count && !bsearch(&a[i], sorted, b_count, sizeof *sorted, text_order)) {
        i++;
    }
    arena_rewind(arena, mark);
    return i < a_count;
}

bool xpath_sets_compare(Comparison comparison, const Text *a, size_t a_count, const Text *b,
                        size_t b_count, Arena *arena) {
    if (!is_equality(comparison)) {
        bool is_less = comparison & LESS;
        return xpath_numbers_compare(comparison, extreme_of(a, a_count, is_less ? fmin : fmax),
                                     extreme_of(b, b_count, is_less ? fmax : fmin));
    }
    if (comparison == EQUAL && a_count * b_count > MAX_PAIRS_TRIED) {
        return large_sets_meet(a, a_count, b, b_count, arena);
    }
    for (size_t i = 0; i < a_count; i++) {
        /* If all of `b` equal the first of `a`, one of them stands for the rest. */
        size_t tried = comparison == UNEQUAL && i > 0 ? MIN(b_count, 1) : b_count;
        for (size_t j = 0; j < tried; j++) {
            if (text_equal(a[i], b[j]) == (comparison == EQUAL)) {
                return true;
            }
        }
    }
    return false;
}
