/* Reading numbers from text, and spelling them again as they were written. */
#ifndef VALUE_NUMBER_H
#define VALUE_NUMBER_H

#include "base/digits.h"
#include "base/vector.h"
#include "value/value.h"

enum { MAX_EXACT_DIGITS = 15 };

extern const double powers_of_ten[MAX_EXACT_DIGITS + 1];

/* The number that a cell spells, keeping its spelling; or null. Identifiers that only look like
 * numbers, such as 007, 0e1234 and +14155550123, give null. */
Value number_from_cell(Text text, Arena *arena);

/* Whether text is digits, an e and digits, as both 12e3 and a part of a hash are. */
bool has_bare_exponent(Text text);

/* Null if the cell is empty, the number that it spells, or else its text. */
Value value_of_cell(Text text, Arena *arena);

/* The number that text stands for when it meets one, blanks and leading zeros allowed; or null. */
Value number_from_text(Text text, Arena *arena);

/* A numeral for these well-formed digits. */
Value number_with_digits(Text digits, Arena *arena);

/* An integer or a real, without its spelling; null if it is too large for a double. */
Value number_plain(Value number);

/* Whether a numeral is an integer past 64 bits. */
bool number_is_big_integer(Value number);

/* -1, 0 or 1, exactly, for numbers of any kind. */
int number_compare(Value a, Value b);

/* The number's spelling, which may be in `room`. */
Text number_spelling(Value number, char room[NUMBER_TEXT_SIZE]);

bool number_is_spelled(Value number, Text spelling);

/* A count of `unit`s, exact to the nanosecond. False if it is out of range. */
bool number_to_time(Value number, Time unit, Time *time);

/* Up to eight digits at once, from the low `count` bytes of `word`. False unless all are digits. */
ALWAYS_INLINE bool digits_in_word(uint64_t word, size_t count, uint64_t *number) {
    word = (word ^ 0x3030303030303030) << (8 * (8 - count));
    bool all_digits = (((word + 0x7676767676767676) | word) & 0x8080808080808080) == 0;
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFF;
    *number = word * (10000 * 0x100000000 + 1) >> 32;
    return all_digits;
}

/* The same for 9 to 16 digits. */
ALWAYS_INLINE bool digits_in_two_words(Text text, uint64_t *number) {
    uint64_t first = load_64(text.bytes), last = load_64(text.bytes + text.length - 8);
#ifdef __x86_64__
    const uint64_t zeros = 0x3030303030303030;
    __m128i digits = _mm_set_epi64x((int64_t)(last ^ zeros),
                                    (int64_t)((first ^ zeros) << 8 * (16 - text.length)));
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 * 0x100 + 1)), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(0x10000 + 100));
    uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(0x10000 + 10000)));
    *number = (eights & UINT32_MAX) * 100000000 + (eights >> 32);
    return !_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x76)));
#else
    uint64_t high, low;
    bool all_digits = digits_in_word(first, text.length - 8, &high);
    all_digits &= digits_in_word(last, 8, &low);
    *number = high * 100000000 + low;
    return all_digits;
#endif
}

/* The readers' shortcuts, for unsigned integers of up to 16 digits and decimals of up to 8 bytes.
 * They read 8 bytes from `text` whatever its length. False means "ask number_from_cell". */

ALWAYS_INLINE bool integer_from_short_cell(Text text, Value *number) {
    size_t length = text.length;
    uint64_t word = load_64(text.bytes);
    uint64_t digits;
    if (length - 1 < 8) {
        bool is_integer = digits_in_word(word, length, &digits);
        *number = value_integer((int64_t)digits);
        return is_integer && ((char)word != '0' || length == 1);
    }
    if (length - 1 >= 16 || (char)word == '0' || !digits_in_two_words(text, &digits)) {
        return false;
    }
    *number = value_integer((int64_t)digits);
    return true;
}

ALWAYS_INLINE bool decimal_with_mark(Text text, char mark, Value *number) {
    size_t length = text.length;
    uint64_t word = load_64(text.bytes);
    uint64_t digits;
    uint64_t dots = word ^ 0x0101010101010101 * (uint64_t)mark;
    dots = (dots - 0x0101010101010101) & ~dots & 0x8080808080808080;
    size_t whole = (size_t)__builtin_ctzll(dots | UINT64_C(1) << 63) / 8;
    uint64_t before_dot = (UINT64_C(1) << 8 * whole) - 1;
    if (length > 8 || whole == 0 || whole + 1 >= length || ((char)word == '0' && whole > 1) ||
        !digits_in_word((word & before_dot) | (word >> 8 & ~before_dot), length - 1, &digits)) {
        return false;
    }
    *number = value_tagged(VALUE_REAL, length - whole - 1, 0, 0);
    number->real = (double)(int64_t)digits / powers_of_ten[length - whole - 1];
    return true;
}

ALWAYS_INLINE bool decimal_from_short_cell(Text text, Value *number) {
    return decimal_with_mark(text, '.', number);
}

ALWAYS_INLINE bool number_from_short_cell(Text text, Value *number) {
    return integer_from_short_cell(text, number) || decimal_from_short_cell(text, number);
}

#endif
