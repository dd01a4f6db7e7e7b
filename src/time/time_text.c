#include "time/time_text.h"

#include "base/digits.h"

#include <stdlib.h>
#include <time.h>

enum { NO_YEAR = -1, HALF_A_YEAR = 6 };

typedef struct Reading {
    const char *at, *end;
    Date date;
    Time clock;
    Time offset;
    bool has_offset;
    bool is_as_in_mail; /* the day, and then the month's name */
} Reading;

static char peek(const Reading *r) {
    return r->at < r->end ? *r->at : '\0';
}

static bool take(Reading *r, char c) {
    bool found = peek(r) == c;
    r->at += found;
    return found;
}

static void skip_any(Reading *r, const char *characters) {
    while (peek(r) && strchr(characters, *r->at)) {
        r->at++;
    }
}

static int digits_ahead(const Reading *r) {
    int count = 0;
    while (count < 9 && r->at + count < r->end && is_digit(r->at[count])) {
        count++;
    }
    return count;
}

static bool take_number(Reading *r, int least_digits, int most_digits, int *number) {
    int count = 0;
    for (*number = 0; count < most_digits && is_digit(peek(r)); count++) {
        *number = *number * 10 + (*r->at++ - '0');
    }
    return count >= least_digits;
}

static Text take_word(Reading *r) {
    const char *begin = r->at;
    while (is_letter(peek(r))) {
        r->at++;
    }
    return text_between(begin, r->at);
}

/* Takes one of `names`, cut to three letters or more. Returns its number from 1, or 0. */
static int take_name(Reading *r, const char *const *names, int count) {
    const char *begin = r->at;
    Text word = take_word(r);
    for (int i = 0; i < count && word.length >= 3; i++) {
        if (text_equal_ignoring_case(word, (Text){names[i], MIN(word.length, strlen(names[i]))})) {
            return i + 1;
        }
    }
    r->at = begin;
    return 0;
}

static bool take_month_name(Reading *r) {
    static const char *const months[] = {"January",   "February", "March",    "April",
                                         "May",       "June",     "July",     "August",
                                         "September", "October",  "November", "December"};
    r->date.month = take_name(r, months, COUNT_OF(months));
    return r->date.month > 0;
}

static void skip_weekday(Reading *r) {
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday"};
    if (take_name(r, days, COUNT_OF(days))) {
        skip_any(r, ", ");
    }
}

static Time take_fraction(Reading *r) {
    Time fraction = 0;
    if (take(r, '.') || take(r, ',')) {
        for (Time unit = SECOND / 10; is_digit(peek(r)); unit /= 10) {
            fraction += (*r->at++ - '0') * unit;
        }
    }
    return fraction;
}

/* "AM" and "PM". */
static bool take_half_of_day(Reading *r, int *hour) {
    const char *begin = r->at;
    take(r, ' ');
    Text word = take_word(r);
    if (word.length != 2 || (!text_is_word(word, "am") && !text_is_word(word, "pm"))) {
        r->at = begin;
        return true;
    }
    bool valid = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + (text_is_word(word, "pm") ? 12 : 0);
    return valid;
}

static bool take_clock(Reading *r) {
    int hour;
    int minute = 0;
    int second = 0;
    bool compact = digits_ahead(r) >= 4;
    if (!take_number(r, 1, 2, &hour) || !(compact || take(r, ':')) ||
        !take_number(r, 2, 2, &minute)) {
        return false;
    }
    Time fraction = 0;
    if (compact ? is_digit(peek(r)) : take(r, ':')) {
        if (!take_number(r, 2, 2, &second)) {
            return false;
        }
        fraction = take_fraction(r);
    }
    bool valid = take_half_of_day(r, &hour);
    r->clock = hour * HOUR + minute * MINUTE + second * SECOND + fraction;
    return valid && minute < 60 && second <= 60 && (hour < 24 || r->clock == DAY);
}

/* Those of RFC 2822, and others that have one meaning. Outside mail, CST may be China's. */
static bool take_zone_name(Reading *r, Text word) {
    static const struct {
        char name[5];
        int hours;
    } zones[] = {{"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"UT", 0},   {"EST", -5},
                 {"EDT", -4}, {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6},
                 {"PST", -8}, {"PDT", -7}, {"WET", 0},  {"WEST", 1}, {"CET", 1},
                 {"CEST", 2}, {"EET", 2},  {"EEST", 3}, {"JST", 9}};
    r->has_offset = true;
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (text_is_word(word, zones[i].name)) {
            r->offset = zones[i].hours * HOUR;
            return r->is_as_in_mail || !text_is_word(word, "CST");
        }
    }
    return false;
}

/* After an offset, a name adds nothing: "+0100 CET", "+0100 (CET)" and "+01:00[Europe/Paris]". */
static void skip_zone_remark(Reading *r) {
    const char *begin = r->at;
    bool is_apart = take(r, ' ');
    char closer = take(r, '(') ? ')' : take(r, '[') ? ']' : '\0';
    const char *close = closer ? memchr(r->at, closer, (size_t)(r->end - r->at)) : NULL;
    if (close) {
        r->at = close + 1;
    } else if (closer || !is_apart || take_word(r).length < 3) {
        r->at = begin;
    }
}

static bool take_offset(Reading *r) {
    take(r, ' ');
    Text word = take_word(r);
    if (word.length > 0 && !take_zone_name(r, word)) {
        return false;
    }
    int sign = take(r, '+') ? 1 : take(r, '-') ? -1 : 0;
    int hours = 0;
    int minutes = 0;
    if (sign != 0) {
        if (r->offset != 0 || !take_number(r, word.length > 0 ? 1 : 2, 2, &hours) ||
            ((take(r, ':') || is_digit(peek(r))) && !take_number(r, 2, 2, &minutes))) {
            return false;
        }
        r->has_offset = true;
        r->offset = sign * (hours * HOUR + minutes * MINUTE);
    }
    if (r->has_offset && r->at < r->end) {
        skip_zone_remark(r);
    }
    return hours < 24 && minutes < 60;
}

/* 2018-10-15, 2018/10/15 and 20181015 */
static bool take_year_first(Reading *r) {
    take_number(r, 4, 4, &r->date.year);
    if (is_digit(peek(r))) {
        return take_number(r, 2, 2, &r->date.month) && take_number(r, 2, 2, &r->date.day);
    }
    char separator = peek(r);
    return (take(r, '-') || take(r, '/') || take(r, '.')) &&
           (take_number(r, 1, 2, &r->date.month) || take_month_name(r)) && take(r, separator) &&
           take_number(r, 1, 2, &r->date.day);
}

/* Jan 1 2000, Dec 04 04:47:44 2005, and Dec 04 04:47:44 */
static bool take_month_first(Reading *r) {
    skip_any(r, ". -/");
    if (!take_number(r, 1, 2, &r->date.day)) {
        return false;
    }
    skip_any(r, ", -/");
    if (digits_ahead(r) <= 2 && !(take_clock(r) && take_offset(r))) {
        return false;
    }
    if (r->at == r->end) {
        r->date.year = NO_YEAR;
        return true;
    }
    take(r, ' ');
    return take_number(r, 4, 4, &r->date.year);
}

/* 10/Oct/2000, and 15.10.2018, since nobody puts the month first between dots */
static TimeReading take_day_first(Reading *r) {
    if (!take_number(r, 1, 2, &r->date.day)) {
        return TIME_UNREADABLE;
    }
    char separator = peek(r);
    skip_any(r, ". -/");
    r->is_as_in_mail = take_month_name(r);
    if (!r->is_as_in_mail) {
        if (!take_number(r, 1, 2, &r->date.month) || peek(r) != separator) {
            return TIME_UNREADABLE;
        }
        if (separator != '.') {
            return TIME_AMBIGUOUS;
        }
    }
    skip_any(r, ",. -/");
    return take_number(r, 4, 4, &r->date.year) ? TIME_READ : TIME_UNREADABLE;
}

static TimeReading read_common(Reading *r) {
    if (!is_digit(peek(r))) {
        skip_weekday(r);
    }
    TimeReading result;
    if (digits_ahead(r) >= 4) {
        result = take_year_first(r) ? TIME_READ : TIME_UNREADABLE;
    } else if (take_month_name(r)) {
        result = take_month_first(r) ? TIME_READ : TIME_UNREADABLE;
    } else {
        result = take_day_first(r);
    }
    if (result != TIME_READ) {
        return result;
    }
    const char *date_end = r->at;
    skip_any(r, "Tt ,:_");
    if (r->at > date_end && is_digit(peek(r)) && !take_clock(r)) {
        return TIME_UNREADABLE;
    }
    return take_offset(r) && r->at == r->end ? TIME_READ : TIME_UNREADABLE;
}

static bool names_month(const char *format) {
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at += 2) {
        at += at[1] == '-' && at[2];
        if (strchr("mbBh", at[1])) {
            return true;
        }
    }
    return false;
}

/* strptime has no directive for fractions, so one that follows the seconds is read here. */
static TimeReading read_formatted(Reading *r, const char *format) {
    char text[128] = "";
    char head[128] = "";
    const char *seconds = strstr(format, "%S") ? strstr(format, "%S") : strstr(format, "%T");
    size_t head_length = seconds ? (size_t)(seconds + 2 - format) : strlen(format);
    if ((size_t)(r->end - r->at) >= sizeof text || head_length >= sizeof head) {
        return TIME_UNREADABLE;
    }
    memcpy(text, r->at, (size_t)(r->end - r->at));
    memcpy(head, format, head_length);
    struct tm parts = {.tm_year = NO_YEAR - 1900, .tm_mday = 1};
    Reading rest = {.at = strptime(text, head, &parts), .end = text + (r->end - r->at)};
    if (!rest.at) {
        return TIME_UNREADABLE;
    }
    const char *tail = format + head_length;
    bool names_fraction = *tail && strncmp(tail + 1, "%f", 2) == 0;
    Time fraction = names_fraction || (seconds && *tail != *rest.at) ? take_fraction(&rest) : 0;
    if (strptime(rest.at, tail + (names_fraction ? 3 : 0), &parts) != rest.end) {
        return TIME_UNREADABLE;
    }
    r->date = (Date){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday};
    if (r->date.year == NO_YEAR && !names_month(format)) {
        r->date.year = 1970;
    }
    r->clock = parts.tm_hour * HOUR + parts.tm_min * MINUTE + parts.tm_sec * SECOND + fraction;
    /* For %s, strptime gives the process's local time, with its offset. */
    r->has_offset = strstr(format, "%z") || strstr(format, "%s");
    r->offset = parts.tm_gmtoff * SECOND;
    /* It passes over a zone's name without heeding it. */
    if (!r->has_offset && text_ends_with(text_of(format), text_of("%Z"))) {
        for (r->at = r->end; r->end - r->at < rest.end - text && is_letter(r->at[-1]);) {
            r->at--;
        }
        return take_zone_name(r, take_word(r)) ? TIME_READ : TIME_UNREADABLE;
    }
    return TIME_READ;
}

/* The latest year that does not put the time in the future, in any zone. */
static int latest_year(const Reading *r) {
    Time now = time(NULL) * SECOND + 14 * HOUR;
    Date date = {date_from_days(now / DAY).year, r->date.month, r->date.day};
    /* There may be eight years between leap days. */
    for (int least = date.year - 8; date.year > least; date.year--) {
        if (date_is_valid(date) && date_to_days(date) * DAY + r->clock <= now) {
            break;
        }
    }
    return date.year;
}

/* A long step back is the new year, and December right after January is a straggler. */
static int year_of(const Reading *r, RunningYear last) {
    if (last.month == 0) {
        return last.year ? last.year : latest_year(r);
    }
    return last.year + (last.month - r->date.month >= HALF_A_YEAR) -
           (last.month == 1 && r->date.month == 12);
}

TimeReading time_read(Text text, const TimeSpelling *spelling, Time *time) {
    text = text_trimmed(text);
    Reading r = {.at = text.bytes, .end = text.bytes + text.length};
    TimeReading result = spelling->format ? read_formatted(&r, spelling->format) : read_common(&r);
    if (result != TIME_READ) {
        return result;
    }
    bool lacks_year = r.date.year == NO_YEAR;
    if (lacks_year && spelling->year) {
        r.date.year = year_of(&r, *spelling->year);
    }
    if (r.date.year == NO_YEAR || !date_is_valid(r.date)) {
        bool is_leap_day = r.date.month == 2 && r.date.day == 29;
        return is_leap_day && lacks_year && spelling->year ? TIME_NO_LEAP_DAY : TIME_UNREADABLE;
    }
    if (r.date.year < FIRST_YEAR || r.date.year > LAST_YEAR) {
        return TIME_OUT_OF_RANGE;
    }
    if (lacks_year) {
        *spelling->year = (RunningYear){.year = r.date.year, .month = r.date.month};
    }
    Time local = date_to_days(r.date) * DAY + r.clock;
    *time = r.has_offset
                ? local - r.offset
                : zone_instant_of(spelling->zone, local, spelling->previous, spelling->slack);
    return TIME_READ;
}

static char *put_digits(char *out, char before, int64_t number, int count) {
    if (before) {
        *out++ = before;
    }
    for (int i = count - 1; i >= 0; i--, number /= 10) {
        out[i] = (char)('0' + number % 10);
    }
    return out + count;
}

size_t time_write_rfc3339(Time time, const Zone *zone, char *out) {
    /* RFC 3339 has no seconds in an offset, as zones had before about 1970. */
    Time offset = zone_offset_at(zone, time) / MINUTE * MINUTE;
    Time local = time_plus(time, offset);
    Date date = date_from_days(floor_divide(local, DAY));
    Time clock = floor_modulo(local, DAY);
    char *at = put_digits(out, '\0', date.year, 4);
    at = put_digits(at, '-', date.month, 2);
    at = put_digits(at, '-', date.day, 2);
    at = put_digits(at, 'T', clock / HOUR, 2);
    at = put_digits(at, ':', clock / MINUTE % 60, 2);
    at = put_digits(at, ':', clock / SECOND % 60, 2);
    Time fraction = clock % SECOND;
    if (fraction > 0) {
        at = put_digits(at, '.', fraction, 9);
        at -= fraction % MILLISECOND == 0 ? 6 : fraction % 1000 == 0 ? 3 : 0;
    }
    if (!zone) {
        *at++ = 'Z';
    } else {
        at = put_digits(at, offset < 0 ? '-' : '+', llabs(offset) / HOUR, 2);
        at = put_digits(at, ':', llabs(offset) / MINUTE % 60, 2);
    }
    return (size_t)(at - out);
}

size_t time_write_number(Time time, Time unit, char *out) {
    Time fraction = llabs(time % unit);
    if (fraction == 0) {
        return digits_of_integer(time / unit, out);
    }
    if (unit > SECOND) {
        return digits_of_real((double)time / (double)unit, out);
    }
    char *at = out;
    if (time < 0) {
        *at++ = '-';
    }
    at += digits_of_integer(llabs(time / unit), at);
    at = put_digits(at, '.', fraction * (SECOND / unit), 9);
    while (at[-1] == '0') {
        at--;
    }
    return (size_t)(at - out);
}
