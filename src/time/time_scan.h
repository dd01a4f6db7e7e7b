/* What the two readers of times share: a cursor, the parts found so far, and the pieces that
 * occur in both. A take_ call moves the cursor past what it finds. */
#ifndef TIME_TIME_SCAN_H
#define TIME_TIME_SCAN_H

#include "time/time_text.h"

enum { NO_YEAR = -1, A_LEAP_YEAR = 2000, MAX_OFFSET_HOURS = 14 };

typedef enum HalfOfDay { NO_HALF, BEFORE_NOON, AFTER_NOON } HalfOfDay;

typedef struct TimeScan {
    const char *at, *end;
    const Zone *zone;
    bool is_prefix; /* other words follow the time, and must not be taken for parts of it */
    bool has_clock, has_offset;
    bool needs_order;   /* the date's day is its first number, which may be the month */
    bool is_as_in_mail; /* the day, and then the month's name */
    Date date;
    int day_of_year; /* which gives the date once the year is known; or 0 */
    Time clock, offset;
    Text zone_name;        /* counts if there is no offset */
    const char *zone_from; /* where the name or the offset begins, or null */
} TimeScan;

/* Each reads a time from the cursor on, and leaves the cursor after it. */
bool scan_without_format(TimeScan *scan);
bool scan_with_format(TimeScan *scan, const char *format);

static inline char peek_at(const TimeScan *scan, ptrdiff_t ahead) {
    return ahead < scan->end - scan->at ? scan->at[ahead] : '\0';
}

static inline char peek(const TimeScan *scan) {
    return peek_at(scan, 0);
}

static inline bool take(TimeScan *scan, char c) {
    bool found = peek(scan) == c;
    scan->at += found;
    return found;
}

/* Counts no further than any part of a time needs. */
static inline int digits_ahead(const TimeScan *scan) {
    int count = 0;
    while (count < 9 && is_digit(peek_at(scan, count))) {
        count++;
    }
    return count;
}

static inline bool take_number(TimeScan *scan, int min_digits, int max_digits, int *number) {
    int count = 0;
    for (*number = 0; count < max_digits && is_digit(peek(scan)); count++) {
        *number = *number * 10 + (*scan->at++ - '0');
    }
    return count >= min_digits;
}

/* A blank, or a no-break space of either width, which spreadsheets put before AM and PM. */
static inline bool take_space(TimeScan *scan) {
    char c = peek(scan);
    int length = is_blank(c)                                                               ? 1
                 : c == '\xC2' && peek_at(scan, 1) == '\xA0'                               ? 2
                 : c == '\xE2' && peek_at(scan, 1) == '\x80' && peek_at(scan, 2) == '\xAF' ? 3
                                                                                           : 0;
    scan->at += length;
    return length > 0;
}

static inline void skip_spaces(TimeScan *scan) {
    while (take_space(scan)) {
    }
}

/* The digits after a decimal point. Those past the nanosecond are dropped. */
ALWAYS_INLINE Time read_decimals(const char **at, const char *end) {
    static const int scales[] = {0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const char *digits = *at;
    int count = 0;
    int number = 0;
    for (; count < 9 && digits + count < end && is_digit(digits[count]); count++) {
        number = number * 10 + (digits[count] - '0');
    }
    for (*at += count; count == 9 && *at < end && is_digit(**at);) {
        ++*at;
    }
    return (Time)number * scales[count];
}

/* Up to three digits count milliseconds, which may have no padding. */
static inline Time take_fraction_after_colon(TimeScan *scan) {
    int count;
    return digits_ahead(scan) <= 3 && take_number(scan, 1, 3, &count)
               ? count * MILLISECOND
               : read_decimals(&scan->at, scan->end);
}

/* Whether the cursor is past a whole word, and not inside one such as a host's name. */
bool is_at_word_end(const TimeScan *scan);

/* Each takes an English name, and returns its number from January or Monday, or 0. A whole word
 * may be cut anywhere after three letters. Otherwise letters may follow the name or its three. */
int take_month_name(TimeScan *scan, bool is_whole_word);
int take_weekday_name(TimeScan *scan, bool is_whole_word);

/* AM or PM, with or without dots and a space before it. */
HalfOfDay take_half_of_day(TimeScan *scan);

/* The hour from 0 to 23, or -1 if the two contradict each other, as 13 AM does. */
int hour_in_half(int hour, HalfOfDay half);

int year_of_two_digits(int digits);

/* Sets the date from ISO 8601's year, week and weekday. False if the year has no such week. */
bool set_week_date(TimeScan *scan, int year, int week, int weekday);

bool take_zone_name(TimeScan *scan);

/* A zone's name, an offset, or both as in GMT+1. If there is none, nothing changes. */
bool take_zone(TimeScan *scan);

/* What may follow an offset and adds nothing: CET, (CET) or [Europe/Paris]. */
void skip_zone_remark(TimeScan *scan);

/* Finds the offset of a zone's name that has one meaning. */
bool offset_of_zone_name(const TimeScan *scan, Time *offset);

#endif
