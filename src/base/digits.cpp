#include "base/digits.h"

#include <algorithm>
#include <charconv>
#include <cmath>

size_t digits_of_integer(int64_t integer, char *out) {
    // Counts and lengths are mostly this small, and which of one and two digits is unpredictable.
    if (integer >= 0 && integer < 100) {
        size_t has_tens = integer >= 10;
        out[0] = static_cast<char>('0' + integer / 10);
        out[has_tens] = static_cast<char>('0' + integer % 10);
        return 1 + has_tens;
    }
    return std::to_chars(out, out + NUMBER_TEXT_SIZE, integer).ptr - out;
}

size_t digits_of_real(double real, char *out) {
    // Left to itself, to_chars prefers 1e+05 to 100000.
    double size = std::fabs(real);
    bool plain = size == 0 || (size >= 1e-6 && size < 1e16);
    auto form = plain ? std::chars_format::fixed : std::chars_format::scientific;
    return std::to_chars(out, out + NUMBER_TEXT_SIZE, size == 0 ? 0.0 : real, form).ptr - out;
}

size_t digits_of_fixed(double real, int decimals, char *out) {
    return std::to_chars(out, out + NUMBER_TEXT_SIZE, real, std::chars_format::fixed, decimals)
               .ptr -
           out;
}

double digits_to_real(const char *digits, size_t length) {
    const char *end = digits + length;
    const char *begin = digits + (*digits == '+');
    double real = 0;
    if (std::from_chars(begin, end, real).ec != std::errc::result_out_of_range) {
        return real;
    }
    const char *exponent = std::find_if(begin, end, [](char c) { return (c | 0x20) == 'e'; });
    const char *first = begin + (*begin == '-');
    bool tiny = exponent == end ? *first == '0' || *first == '.' : exponent[1] == '-';
    return std::copysign(tiny ? 0.0 : HUGE_VAL, *begin == '-' ? -1.0 : 1.0);
}
