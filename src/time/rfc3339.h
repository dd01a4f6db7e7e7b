/* The commonest spelling of a time: 2025-03-04T05:06:07 with a fraction of up to nine digits, and
 * with Z, +01:00 or neither. It is inline for the loops over columns. */
#ifndef TIME_RFC3339_H
#define TIME_RFC3339_H

#include "time/time_text.h"

/* The date of the time before, which the next mostly shares. */
typedef struct LastDate {
    uint64_t start; /* the bytes up to the day */
    uint32_t end;   /* and those from the dash before it to the T */
    Time midnight;
} LastDate;

static inline LastDate last_date_make(void) {
    return (LastDate){load_64("1970-01-"), load_32("-01T"), 0};
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Whether no byte of a word's difference from its shape is too large. Adding the byte of `room` to
 * one that is sets its top bit. */
ALWAYS_INLINE bool fits_shape(uint64_t difference, uint64_t room) {
    return ((difference | (difference + room)) & EACH_BYTE(0x80)) == 0;
}

ALWAYS_INLINE int two_digits(const char *at) {
    return at[0] * 10 + at[1] - '0' * 11;
}

ALWAYS_INLINE bool are_two_digits(const char *at) {
    return is_digit(at[0]) && is_digit(at[1]);
}

ALWAYS_INLINE bool rfc3339_read_date(const char *at, LastDate *last) {
    if (LIKELY(load_64(at) == last->start && load_32(at + 7) == last->end)) {
        return true;
    }
    Date date = {two_digits(at) * 100 + two_digits(at + 2), two_digits(at + 5), two_digits(at + 8)};
    if (!fits_shape(load_64(at) ^ load_64("0000-00-"),
                    load_64("\x76\x76\x76\x76\x7F\x76\x76\x7F")) ||
        !are_two_digits(at + 8) || (at[10] != 'T' && at[10] != ' ') || date.year < FIRST_YEAR ||
        date.year > LAST_YEAR || date.month < 1 || date.month > 12 || date.day < 1 ||
        (date.day > 28 && !date_is_valid(date))) {
        return false;
    }
    *last = (LastDate){load_64(at), load_32(at + 7), date_to_days(date) * DAY};
    return true;
}

ALWAYS_INLINE bool rfc3339_add_clock(const char *at, Time *time) {
    uint64_t digits = load_64(at) ^ load_64("00:00:00");
    uint64_t pairs = digits * 10 + (digits >> 8);
    uint64_t hour = pairs & 0xFF;
    *time += (Time)(hour * 3600 + (pairs >> 24 & 0xFF) * 60 + (pairs >> 48 & 0xFF)) * SECOND;
    return fits_shape(digits, load_64("\x7D\x76\x7F\x7A\x76\x7F\x7A\x76")) && hour < 24;
}

/* From the point at `at` up to `end`. The eight bytes before `end` are part of the time. */
ALWAYS_INLINE bool rfc3339_add_fraction(const char *at, const char *end, Time *time) {
    static const uint32_t scales[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10};
    size_t count = (size_t)(end - at) - 1;
    if ((*at != '.' && *at != ',') || count - 1 >= 9) {
        return false;
    }
    uint64_t word = load_64(end - 8) ^ EACH_BYTE('0');
    word &= UINT64_MAX << 8 * (8 - MIN(count, 8));
    bool are_digits = fits_shape(word, EACH_BYTE(0x76));
    word = (word * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFF;
    word = word * (10000 * 0x100000000 + 1) >> 32;
    *time += count < 9 ? (Time)word * scales[count - 1] : (Time)word + (at[1] - '0') * SECOND / 10;
    return are_digits && is_digit(at[1]);
}

ALWAYS_INLINE bool rfc3339_apply_offset(const char *at, Time *time) {
    Time offset = (two_digits(at + 1) * 60 + two_digits(at + 4)) * MINUTE;
    *time -= *at == '+' ? offset : -offset;
    return are_two_digits(at + 1) && at[3] == ':' && are_two_digits(at + 4) &&
           two_digits(at + 1) < 24 && at[4] < '6';
}

/* False for any other text, which may yet be a time. */
ALWAYS_INLINE bool rfc3339_read(Text text, const TimeSpelling *spelling, LastDate *last,
                                Time *time) {
    enum { CLOCK = sizeof "2025-03-04T" - 1, FRACTION = CLOCK + 8, OFFSET_LENGTH = 6 };
    if (text.length < FRACTION || !rfc3339_read_date(text.bytes, last)) {
        return false;
    }
    const char *end = text.bytes + text.length;
    Time sum = last->midnight;
    bool is_local = false;
    if (end[-1] == 'Z') {
        end--;
    } else if (end[-OFFSET_LENGTH] != '+' && end[-OFFSET_LENGTH] != '-') {
        is_local = true;
    } else if (!rfc3339_apply_offset(end -= OFFSET_LENGTH, &sum)) {
        return false;
    }
    if (!rfc3339_add_clock(text.bytes + CLOCK, &sum) ||
        (end != text.bytes + FRACTION && !rfc3339_add_fraction(text.bytes + FRACTION, end, &sum))) {
        return false;
    }
    *time = is_local && spelling->zone
                ? zone_instant_of(spelling->zone, sum, spelling->previous, spelling->slack)
                : sum;
    return true;
}

#endif
