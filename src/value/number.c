#include "value/number.h"

/* A longer run of digits after a plus sign is a telephone number. */
enum { MAX_DIGITS_AFTER_PLUS = 7 };

const double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

typedef struct Parts {
    char sign;
    Text whole, fraction;
    bool has_dot, has_exponent;
} Parts;

static Text take_digits(Text *rest) {
    Text digits = {rest->bytes, 0};
    while (digits.length < rest->length && is_digit(rest->bytes[digits.length])) {
        digits.length++;
    }
    *rest = text_after(*rest, digits.length);
    return digits;
}

static char take_either(Text *rest, char a, char b) {
    if (rest->length == 0 || (rest->bytes[0] != a && rest->bytes[0] != b)) {
        return '\0';
    }
    *rest = text_after(*rest, 1);
    return rest->bytes[-1];
}

static bool split_number(Text rest, Parts *parts) {
    parts->sign = take_either(&rest, '-', '+');
    parts->whole = take_digits(&rest);
    parts->has_dot = take_either(&rest, '.', '.');
    parts->fraction = take_digits(&rest);
    parts->has_exponent = take_either(&rest, 'e', 'E');
    if (parts->has_exponent) {
        take_either(&rest, '-', '+');
        if (take_digits(&rest).length == 0) {
            return false;
        }
    }
    return rest.length == 0 && parts->whole.length + parts->fraction.length > 0;
}

/* False if the digits do not fit. */
static bool append_digits(Text digits, int sign, int64_t *number) {
    for (size_t i = 0; i < digits.length; i++) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, sign * (digits.bytes[i] - '0'), number)) {
            return false;
        }
    }
    return true;
}

Value number_with_digits(Text digits, Arena *arena) {
    char *block = arena_allocate(arena, sizeof(double) + digits.length);
    double real = digits_to_real(digits.bytes, digits.length);
    memcpy(block, &real, sizeof real);
    Value numeral = value_of_kind(VALUE_NUMERAL, digits.length);
    numeral.text = memcpy(block + sizeof real, digits.bytes, digits.length);
    return numeral;
}

static bool integer_of(const Parts *parts, int64_t *integer) {
    *integer = 0;
    return !parts->has_dot && !parts->has_exponent &&
           append_digits(parts->whole, parts->sign == '-' ? -1 : 1, integer);
}

static Value number_of(const Parts *parts, Text text, Arena *arena) {
    int64_t digits;
    bool plain = parts->sign != '+' && parts->whole.length > 0 && !parts->has_exponent;
    if (plain && integer_of(parts, &digits) && (digits != 0 || !parts->sign)) {
        return value_integer(digits);
    }
    if (!plain || parts->fraction.length == 0 ||
        parts->whole.length + parts->fraction.length > MAX_EXACT_DIGITS) {
        return number_with_digits(text, arena);
    }
    digits = 0;
    append_digits(parts->whole, 1, &digits);
    append_digits(parts->fraction, 1, &digits);
    double size = (double)digits / powers_of_ten[parts->fraction.length];
    Value real = value_real(parts->sign ? -size : size);
    real.decimals = (uint8_t)parts->fraction.length;
    return real;
}

bool has_bare_exponent(Text text) {
    return take_digits(&text).length > 0 && take_either(&text, 'e', 'E') && is_all_digits(text);
}

Value number_from_cell(Text text, Arena *arena) {
    Parts parts;
    if (!split_number(text, &parts) || (parts.whole.length > 1 && parts.whole.bytes[0] == '0') ||
        (parts.sign == '+' && !parts.has_dot && parts.whole.length > MAX_DIGITS_AFTER_PLUS)) {
        return value_null();
    }
    Value number = number_of(&parts, text, arena);
    /* A hash such as 12e45678 or 0e1234 is no number, though 0e0 and 0E00 are. */
    bool is_hash = parts.has_exponent && (isinf(real_in(number)) ||
                                          (real_in(number) == 0 && has_bare_exponent(text) &&
                                           digits_to_real(text.bytes + 2, text.length - 2) > 0));
    return is_hash ? value_null() : number;
}

Value value_of_cell(Text text, Arena *arena) {
    if (text.length == 0) {
        return value_null();
    }
    Value number = text.bytes[0] > '9' ? value_null() : number_from_cell(text, arena);
    return number.kind == VALUE_NULL ? value_text(text) : number;
}

Value number_from_text(Text text, Arena *arena) {
    Parts parts;
    text = text_trimmed(text);
    if (!split_number(text, &parts)) {
        return value_null();
    }
    Value number = number_of(&parts, text, arena);
    return number_is_big_integer(number) ? number : number_plain(number);
}

Value number_plain(Value number) {
    if (number.kind == VALUE_INTEGER || number.kind == VALUE_NULL) {
        return number;
    }
    Parts parts;
    int64_t integer;
    if (number.kind == VALUE_NUMERAL && real_in(number) == trunc(real_in(number)) &&
        split_number(text_in(number), &parts) && integer_of(&parts, &integer)) {
        return value_integer(integer);
    }
    return value_real(real_in(number));
}

/* The digits of a numeral that is an integer past 64 bits; otherwise none. */
static Text big_digits(Value number) {
    Parts parts;
    int64_t integer;
    if (number.kind != VALUE_NUMERAL || fabs(real_in(number)) < 0x1p63 ||
        !split_number(text_in(number), &parts) || parts.has_dot || parts.has_exponent ||
        integer_of(&parts, &integer)) {
        return (Text){0};
    }
    while (parts.whole.bytes[0] == '0') {
        parts.whole = text_after(parts.whole, 1);
    }
    return parts.whole;
}

bool number_is_big_integer(Value number) {
    return big_digits(number).length > 0;
}

/* For an integer and a number with the same nearest double. */
static int break_tie(int64_t integer, Value other) {
    double real = real_in(other);
    if (number_is_big_integer(other)) {
        return real > 0 ? -1 : 1;
    }
    other = number_plain(other);
    if (other.kind == VALUE_INTEGER) {
        return COMPARE(integer, other.integer);
    }
    return real >= 0x1p63 ? -1 : COMPARE(integer, (int64_t)real);
}

int number_compare(Value a, Value b) {
    double x = real_in(a);
    double y = real_in(b);
    if (x != y || fabs(x) < 0x1p53) {
        return COMPARE(x, y);
    }
    Text left = big_digits(a);
    Text right = big_digits(b);
    if (left.length > 0 && right.length > 0) {
        int order = COMPARE(left.length, right.length);
        return (x < 0 ? -1 : 1) * (order ? order : text_compare(left, right));
    }
    if (number_plain(a).kind == VALUE_INTEGER) {
        return break_tie(number_plain(a).integer, b);
    }
    return number_plain(b).kind == VALUE_INTEGER ? -break_tie(number_plain(b).integer, a) : 0;
}

Text number_spelling(Value number, char room[NUMBER_TEXT_SIZE]) {
    if (number.kind == VALUE_NUMERAL) {
        return text_in(number);
    }
    if (number.kind == VALUE_INTEGER) {
        return (Text){room, digits_of_integer(number.integer, room)};
    }
    return (Text){room, number.decimals ? digits_of_fixed(number.real, number.decimals, room)
                                        : digits_of_real(number.real, room)};
}

bool number_is_spelled(Value number, Text spelling) {
    char room[NUMBER_TEXT_SIZE];
    return text_equal(number_spelling(number, room), spelling);
}

bool number_to_time(Value number, Time unit, Time *time) {
    if (number.kind == VALUE_INTEGER) {
        return !__builtin_mul_overflow(number.integer, unit, time) && *time != TIME_NEVER &&
               *time != TIME_MIN;
    }
    /* A double cannot hold a present-day time to the nanosecond, but its digits can. */
    char room[NUMBER_TEXT_SIZE];
    Parts parts;
    if (!split_number(number_spelling(number, room), &parts) || parts.has_exponent) {
        return time_from_real(real_in(number), unit, time);
    }
    int64_t whole = 0;
    int64_t fraction = 0;
    parts.fraction.length = MIN(parts.fraction.length, MAX_EXACT_DIGITS);
    append_digits(parts.fraction, 1, &fraction);
    Time rest = llround((double)fraction / powers_of_ten[parts.fraction.length] * (double)unit);
    if (!append_digits(parts.whole, 1, &whole) || __builtin_mul_overflow(whole, unit, time) ||
        __builtin_add_overflow(*time, rest, time) || *time == TIME_NEVER) {
        return false;
    }
    *time = parts.sign == '-' ? -*time : *time;
    return true;
}
