#include "formats/csv/typed_number.h"

#include "base/utf8.h"

enum { NO_BREAK_SPACE = 0xA0, THIN_SPACE = 0x2009, NARROW_SPACE = 0x202F };
enum { CURLY_APOSTROPHE = 0x2019, MINUS_SIGN = 0x2212 };
enum { FIRST_FULL_WIDTH = 0xFF01, LAST_FULL_WIDTH = 0xFF5E }; /* ASCII, as East Asia types it */

typedef struct Typing {
    Text rest;
    uint32_t next; /* its first character, or 0 */
    size_t next_length;
    TypedNumber *number;
} Typing;

static void advance(Typing *t) {
    t->rest = text_after(t->rest, t->next_length);
    t->next_length = t->rest.length > 0 ? utf8_decode(t->rest, &t->next) : 0;
    t->next = t->next_length > 0 ? t->next : 0;
    if (t->next >= FIRST_FULL_WIDTH && t->next <= LAST_FULL_WIDTH) {
        t->next -= FIRST_FULL_WIDTH - '!';
    }
}

static bool take(Typing *t, uint32_t code) {
    bool is_next = t->next == code;
    if (is_next) {
        advance(t);
    }
    return is_next;
}

static void put(Typing *t, char c) {
    t->number->digits[t->number->length++] = c;
}

static bool is_space(uint32_t code) {
    return code == ' ' || code == NO_BREAK_SPACE || code == THIN_SPACE || code == NARROW_SPACE;
}

static void skip_spaces(Typing *t) {
    while (is_space(t->next)) {
        advance(t);
    }
}

static bool take_minus(Typing *t) {
    return take(t, '-') || take(t, MINUS_SIGN);
}

/* The dollar, the pound, the yen, and Unicode's block of currency signs. */
static void take_currency(Typing *t) {
    uint32_t code = t->next;
    if (!t->number->currency &&
        (code == '$' || code == 0xA3 || code == 0xA5 || (code >= 0x20A0 && code <= 0x20C0))) {
        t->number->currency = code;
        advance(t);
        skip_spaces(t);
    }
}

static size_t take_digits(Typing *t) {
    size_t count = 0;
    for (; t->next >= '0' && t->next <= '9'; count++, advance(t)) {
        put(t, (char)t->next);
    }
    return count;
}

static bool is_before_digit(Typing t) {
    advance(&t);
    return t.next >= '0' && t.next <= '9';
}

static bool is_at_separator(const Typing *t, char mark) {
    return (t->next == (uint32_t)other_mark(mark) || t->next == '\'' ||
            t->next == CURLY_APOSTROPHE || is_space(t->next)) &&
           is_before_digit(*t);
}

/* The whole part, in threes or as India groups it. `*separator` stays 0 if it has none. */
static bool take_whole(Typing *t, char mark, uint32_t *separator) {
    bool starts_with_zero = t->next == '0';
    size_t count = take_digits(t);
    if (count == 0 || !is_at_separator(t, mark)) {
        return count == 1 || (count > 1 && !starts_with_zero);
    }
    *separator = t->next;
    bool is_valid = count <= 3 && !starts_with_zero;
    bool has_pairs = count <= 2 && *separator == ',';
    while (is_valid && t->next == *separator && is_at_separator(t, mark)) {
        advance(t);
        count = take_digits(t);
        has_pairs &= count == 2;
        is_valid = count == 3 || has_pairs;
    }
    return is_valid && count == 3;
}

static bool take_exponent(Typing *t) {
    if (!take(t, 'e') && !take(t, 'E')) {
        return true;
    }
    put(t, 'e');
    if (take(t, '-')) {
        put(t, '-');
    } else {
        take(t, '+');
    }
    return take_digits(t) - 1 < 2;
}

/* 192.168.100.200 is no count of billions. */
static bool is_address(Text cell) {
    size_t count = 0;
    for (Text part; text_split(&cell, '.', &part); count++) {
        if (part.length > 3 || (part.length == 3 && text_compare(part, text_of("255")) > 0)) {
            return false;
        }
    }
    return count == 4;
}

bool typed_number_read(Text cell, char mark, TypedNumber *number) {
    number->currency = 0;
    number->length = 0;
    if (cell.length >= sizeof number->digits) {
        return false;
    }
    Typing t = {cell, .number = number};
    advance(&t);
    take_currency(&t);
    bool has_brackets = take(&t, '(');
    bool has_plus = !has_brackets && take(&t, '+');
    bool is_negative = has_brackets || (!has_plus && take_minus(&t));
    take_currency(&t);
    put(&t, '-');
    uint32_t separator = 0;
    if (!take_whole(&t, mark, &separator)) {
        return false;
    }
    bool has_decimals = take(&t, (uint32_t)mark);
    if (has_decimals) {
        put(&t, '.');
    }
    if ((has_decimals && take_digits(&t) == 0) || (!separator && !take_exponent(&t))) {
        return false;
    }
    skip_spaces(&t);
    take_currency(&t);
    bool has_last_minus = !is_negative && !has_plus && take_minus(&t);
    if (has_brackets != take(&t, ')') || t.rest.length > 0 || (has_plus && !has_decimals) ||
        (separator == '.' && is_address(cell))) {
        return false;
    }
    if (!is_negative && !has_last_minus) {
        memmove(number->digits, number->digits + 1, --number->length);
    }
    number->likelihood = has_decimals || number->currency                     ? SURE_NUMBER
                         : has_brackets || has_last_minus || separator == ' ' ? MAYBE_NUMBER
                         : separator                                          ? LIKELY_NUMBER
                                                                              : SURE_NUMBER;
    return true;
}

/* Those that programs write. What people type, such as "n/a", is text that a rule will report. */
Likelihood missing_number_likelihood(Text cell) {
    static const char *const words[] = {"NaN", "nan", "-nan", "NAN", "#N/A", "<NA>", "\\N"};
    for (size_t i = 0; cell.length <= 4 && i < COUNT_OF(words); i++) {
        if (text_is(cell, words[i])) {
            return LIKELY_NUMBER;
        }
    }
    return text_is(cell, "NA") ? MAYBE_NUMBER : NO_NUMBER;
}
