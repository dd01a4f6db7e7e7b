/* The spellings of times that need no format. */
#include "time/rfc3339.h"
#include "time/time_scan.h"

/* How sure a date is to be one, if other words follow it. */
typedef enum DateFound { NO_DATE, DATE_IF_CLOCK_FOLLOWS, DATE } DateFound;

/* Unrolled, a constant set becomes a few comparisons. */
ALWAYS_INLINE bool is_one_of(char c, const char *characters) {
    bool found = false;
    size_t count = strlen(characters);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        found |= characters[i] == c;
    }
    return found;
}

ALWAYS_INLINE void skip_any(TimeScan *scan, const char *characters) {
    while (is_one_of(peek(scan), characters)) {
        scan->at++;
    }
}

/* After a point or a comma; or milliseconds after a colon. */
static Time take_fraction(TimeScan *scan) {
    char mark = peek(scan);
    if (mark != '.' && mark != ',' && mark != ':') {
        return 0;
    }
    scan->at++;
    int digits = digits_ahead(scan);
    if (mark == ':' ? digits == 0 || (digits > 3 && digits % 3 != 0)
                    : digits == 0 && scan->is_prefix) {
        scan->at--;
        return 0;
    }
    return mark == ':' ? take_fraction_after_colon(scan) : read_decimals(&scan->at, scan->end);
}

/* Whether three numbers come next with colons between them. Such a clock needs no padding. */
static bool has_whole_clock(TimeScan scan) {
    int part;
    return take_number(&scan, 1, 2, &part) && take(&scan, ':') && take_number(&scan, 1, 2, &part) &&
           take(&scan, ':') && is_digit(peek(&scan));
}

static HalfOfDay take_half_as_word(TimeScan *scan, int hour) {
    const char *begin = scan->at;
    HalfOfDay half = take_half_of_day(scan);
    if (half && (scan->is_prefix ? !is_at_word_end(scan) || hour_in_half(hour, half) < 0
                                 : is_letter(peek(scan)))) {
        scan->at = begin;
        return NO_HALF;
    }
    return half;
}

/* 13:20:30, which most clocks start with, in one step. */
static bool take_padded_clock(TimeScan *scan, int *hour, Time *past_hour) {
    Time clock = 0;
    if (scan->end - scan->at < 8 || !rfc3339_add_clock(scan->at, &clock)) {
        return false;
    }
    *hour = two_digits(scan->at);
    scan->at += 8;
    *past_hour = clock - *hour * HOUR + take_fraction(scan);
    return true;
}

static bool take_any_clock(TimeScan *scan, int *hour, Time *past_hour, bool *has_minute) {
    int minute = 0;
    int second = 0;
    Time fraction = 0;
    bool is_compact = digits_ahead(scan) >= 4;
    int min_digits = has_whole_clock(*scan) ? 1 : 2;
    bool is_valid = take_number(scan, 1, 2, hour);
    *has_minute = is_compact || take(scan, ':');
    is_valid = is_valid && (!*has_minute || take_number(scan, min_digits, 2, &minute));
    if (is_valid && *has_minute && (is_compact || peek(scan) == ':') &&
        is_digit(peek_at(scan, !is_compact))) {
        scan->at += !is_compact;
        is_valid = take_number(scan, min_digits, 2, &second);
        fraction = take_fraction(scan);
    }
    *past_hour = minute * MINUTE + second * SECOND + fraction;
    return is_valid && minute <= 59 && second <= 60;
}

/* 13:20, 13:20:30.5, 132030, 1:20 PM and 1 PM. If there is none, nothing changes. */
static bool take_clock(TimeScan *scan) {
    const char *begin = scan->at;
    int hour;
    Time past_hour;
    bool has_minute = true;
    bool is_valid = take_padded_clock(scan, &hour, &past_hour) ||
                    take_any_clock(scan, &hour, &past_hour, &has_minute);
    HalfOfDay half = take_half_as_word(scan, hour);
    hour = hour_in_half(hour, half);
    Time clock = hour * HOUR + past_hour;
    if (!is_valid || !(has_minute || half) || hour < 0 || (hour > 23 && clock != DAY)) {
        scan->at = begin;
        return false;
    }
    scan->clock = clock;
    scan->has_clock = true;
    return true;
}

static void take_any_zone(TimeScan *scan) {
    const char *begin = scan->at;
    take_space(scan);
    if (scan->zone_from || !take_zone(scan)) {
        scan->at = begin;
    } else if (scan->at < scan->end) {
        skip_zone_remark(scan);
    }
}

static DateFound take_year(TimeScan *scan) {
    int digits = digits_ahead(scan);
    if (digits != 2 && digits != 4) {
        return NO_DATE;
    }
    take_number(scan, digits, digits, &scan->date.year);
    if (digits == 4) {
        return DATE;
    }
    scan->date.year = year_of_two_digits(scan->date.year);
    return peek(scan) == ':' ? NO_DATE : DATE_IF_CLOCK_FOLLOWS;
}

/* What follows the year in 2001-W24-1, 2001W241 and 2001-W24. */
static DateFound take_week(TimeScan *scan) {
    int week;
    int weekday = 1;
    if (!take_number(scan, 2, 2, &week)) {
        return NO_DATE;
    }
    scan->at += peek(scan) == '-' && is_digit(peek_at(scan, 1));
    if (is_digit(peek(scan))) {
        take_number(scan, 1, 1, &weekday);
    }
    return set_week_date(scan, scan->date.year, week, weekday) ? DATE : NO_DATE;
}

/* 2018-10-15, 2018/10/15, 2018 Oct 15, 20181015, 2018-288 and 2018-W42-1 */
static DateFound take_year_first(TimeScan *scan) {
    Date *date = &scan->date;
    take_number(scan, 4, 4, &date->year);
    char separator = is_one_of(peek(scan), "-/. ") ? *scan->at++ : '\0';
    if ((separator == '-' || !separator) && take(scan, 'W')) {
        return take_week(scan);
    }
    if (digits_ahead(scan) == 3 && (separator ? separator == '-' : peek_at(scan, 3) == 'T')) {
        take_number(scan, 3, 3, &scan->day_of_year);
        return scan->day_of_year > 0 ? DATE_IF_CLOCK_FOLLOWS : NO_DATE;
    }
    if (!separator) {
        bool is_date = take_number(scan, 2, 2, &date->month) && take_number(scan, 2, 2, &date->day);
        return is_date ? DATE_IF_CLOCK_FOLLOWS : NO_DATE;
    }
    skip_any(scan, " ");
    if (!take_number(scan, 1, 2, &date->month)) {
        date->month = take_month_name(scan, true);
    }
    if (!date->month || !take(scan, separator)) {
        return NO_DATE;
    }
    skip_any(scan, " ");
    return !take_number(scan, 1, 2, &date->day) ? NO_DATE
           : separator == ' '                   ? DATE_IF_CLOCK_FOLLOWS
                                                : DATE;
}

/* 4 and 4th */
static bool take_day(TimeScan *scan) {
    if (!take_number(scan, 1, 2, &scan->date.day)) {
        return false;
    }
    if (is_letter(peek(scan)) && is_letter(peek_at(scan, 1)) && !is_letter(peek_at(scan, 2))) {
        Text suffix = {scan->at, 2};
        bool is_suffix = text_is(suffix, "st") || text_is(suffix, "nd") || text_is(suffix, "rd") ||
                         text_is(suffix, "th");
        scan->at += is_suffix ? 2 : 0;
    }
    return true;
}

/* After a day and a month's name: the year, or a clock and a zone and then perhaps the year. */
static DateFound take_year_or_clock(TimeScan *scan, bool may_have_short_year) {
    int digits = digits_ahead(scan);
    if (digits > 2 || !take_clock(scan)) {
        return digits > 2 || may_have_short_year ? take_year(scan) : NO_DATE;
    }
    take_any_zone(scan);
    const char *begin = scan->at;
    int *year = &scan->date.year;
    skip_any(scan, ", ");
    if (!take_number(scan, 4, 4, year) ||
        (scan->is_prefix && (*year < 1970 || *year > 2099 || !is_at_word_end(scan)))) {
        scan->at = begin;
        *year = NO_YEAR;
    }
    return DATE;
}

/* What follows the month in Jan 1 2000, Mar 4, 25, Dec 04 04:47:44 2005 and Dec 04 04:47:44. */
static DateFound take_after_month(TimeScan *scan) {
    skip_any(scan, ". -/");
    if (!take_day(scan)) {
        return NO_DATE;
    }
    /* After a mere blank, two digits may be the hour. */
    bool may_have_short_year = is_one_of(peek(scan), ",-/");
    skip_any(scan, ", -/");
    return take_year_or_clock(scan, may_have_short_year);
}

/* 10/Oct/2000, 4-Mar-25, 3/4/2025, and 15.10.2018, since nobody puts the month first before a dot
 */
static DateFound take_number_first(TimeScan *scan) {
    if (!take_day(scan)) {
        return NO_DATE;
    }
    char separator = peek(scan);
    skip_any(scan, ". -/");
    if (!take_number(scan, 1, 2, &scan->date.month)) {
        scan->date.month = take_month_name(scan, true);
        scan->is_as_in_mail = true;
        skip_any(scan, ",. -/");
        return scan->date.month ? take_year_or_clock(scan, true) : NO_DATE;
    }
    if (!is_one_of(separator, ". -/") || !take(scan, separator)) {
        return NO_DATE;
    }
    skip_any(scan, " ");
    scan->needs_order = separator != '.';
    DateFound found = take_year(scan);
    if (separator == '/' || separator == '-' || found == NO_DATE) {
        return found;
    }
    /* Alone, 10.11.12 may be a clock or a version. */
    return found != DATE && (separator == ' ' || scan->at == scan->end) ? NO_DATE
           : separator == ' '                                           ? DATE_IF_CLOCK_FOLLOWS
                                                                        : found;
}

static DateFound take_date(TimeScan *scan) {
    if (!is_digit(peek(scan))) {
        if (take_weekday_name(scan, true)) {
            skip_any(scan, "., ");
        }
        scan->date.month = take_month_name(scan, true);
    }
    return scan->date.month          ? take_after_month(scan)
           : digits_ahead(scan) >= 4 ? take_year_first(scan)
                                     : take_number_first(scan);
}

static void take_clock_after_date(TimeScan *scan) {
    const char *date_end = scan->at;
    skip_any(scan, "Tt ,:_");
    if (peek(scan) == 'a' && peek_at(scan, 1) == 't' && peek_at(scan, 2) == ' ') {
        scan->at += 3;
    } else if (peek(scan) == '-' && peek_at(scan, 1) == ' ') {
        scan->at += 2;
    } else if (peek(scan) == '-' &&
               has_whole_clock((TimeScan){.at = scan->at + 1, .end = scan->end})) {
        scan->at++; /* with no seconds, it is the date's offset */
    }
    bool may_be_count = scan->is_prefix && scan->at[-1] == ' ' && digits_ahead(scan) == 4;
    if ((scan->at == date_end || may_be_count || !take_clock(scan)) &&
        (scan->is_prefix || is_digit(peek(scan)))) {
        scan->at = date_end;
    }
}

/* A number after a date may be a clock in a spelling that needs a format. */
static bool may_clock_follow(TimeScan scan) {
    while (scan.at < scan.end && !is_letter(*scan.at) && !is_digit(*scan.at) && *scan.at != '\n') {
        scan.at++;
    }
    take(&scan, 'T');
    return is_digit(peek(&scan));
}

bool scan_without_format(TimeScan *scan) {
    DateFound found = take_date(scan);
    if (found == NO_DATE) {
        return false;
    }
    if (!scan->has_clock) {
        take_clock_after_date(scan);
    }
    if (scan->is_prefix && !scan->has_clock) {
        return found == DATE && is_at_word_end(scan) && !may_clock_follow(*scan);
    }
    take_any_zone(scan);
    return true;
}
