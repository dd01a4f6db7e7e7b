#include "time/time_scan.h"

#include <time.h>

enum { MAX_YEARS_AHEAD = 5, SECONDS_IN_MEAN_YEAR = 31556952, AMBIGUOUS = INT16_MAX };

typedef struct ZoneName {
    char name[5];
    int16_t minutes;
} ZoneName;

/* Those of RFC 2822, and others in wide use. */
static const ZoneName zone_names[] = {
    {"Z", 0},      {"UTC", 0},         {"GMT", 0},         {"UT", 0},          {"EST", -300},
    {"EDT", -240}, {"CDT", -300},      {"MST", -420},      {"MDT", -360},      {"PST", -480},
    {"PDT", -420}, {"AKST", -540},     {"AKDT", -480},     {"HST", -600},      {"NST", -210},
    {"NDT", -150}, {"WET", 0},         {"WEST", 60},       {"CET", 60},        {"CEST", 120},
    {"EET", 120},  {"EEST", 180},      {"MSK", 180},       {"SAST", 120},      {"PKT", 300},
    {"HKT", 480},  {"SGT", 480},       {"JST", 540},       {"KST", 540},       {"AWST", 480},
    {"ACST", 570}, {"ACDT", 630},      {"AEST", 600},      {"AEDT", 660},      {"NZST", 720},
    {"NZDT", 780}, {"CST", AMBIGUOUS}, {"IST", AMBIGUOUS}, {"BST", AMBIGUOUS}, {"AST", AMBIGUOUS}};

static bool is_alphanumeric(char c) {
    return is_letter(c) || is_digit(c);
}

bool is_at_word_end(const TimeScan *scan) {
    char c = peek(scan);
    bool joins = c == '-' || c == '.' || c == '_' || c == '/';
    return !is_alphanumeric(c) && c != '=' && !(joins && is_alphanumeric(peek_at(scan, 1)));
}

static Text take_word(TimeScan *scan) {
    const char *begin = scan->at;
    while (is_letter(peek(scan))) {
        scan->at++;
    }
    return text_between(begin, scan->at);
}

static int take_name(TimeScan *scan, const char (*names)[10], int count, bool is_whole_word) {
    char first = (char)(peek(scan) | 0x20);
    for (int i = 0; i < count; i++) {
        if (names[i][0] != first) {
            continue;
        }
        int same = 0;
        while (names[i][same] && (peek_at(scan, same) | 0x20) == names[i][same]) {
            same++;
        }
        if (same >= 3 && !(is_whole_word && is_letter(peek_at(scan, same)))) {
            /* The T of SepT09 is no part of the name, and the t of Sept is. */
            bool is_all = is_whole_word || !names[i][same] || scan->at[same - 1] >= 'a';
            scan->at += is_all ? same : 3;
            return i + 1;
        }
    }
    return 0;
}

int take_month_name(TimeScan *scan, bool is_whole_word) {
    static const char months[][10] = {"january",   "february", "march",    "april",
                                      "may",       "june",     "july",     "august",
                                      "september", "october",  "november", "december"};
    return take_name(scan, months, COUNT_OF(months), is_whole_word);
}

int take_weekday_name(TimeScan *scan, bool is_whole_word) {
    static const char days[][10] = {"monday", "tuesday",  "wednesday", "thursday",
                                    "friday", "saturday", "sunday"};
    return take_name(scan, days, COUNT_OF(days), is_whole_word);
}

HalfOfDay take_half_of_day(TimeScan *scan) {
    const char *begin = scan->at;
    skip_spaces(scan);
    char letter = ascii_lower(peek(scan));
    if (letter == 'a' || letter == 'p') {
        scan->at++;
        bool has_dots = take(scan, '.');
        if (has_dots) {
            take_space(scan);
        }
        if (take(scan, 'M') || take(scan, 'm')) {
            scan->at += has_dots && peek(scan) == '.';
            return letter == 'a' ? BEFORE_NOON : AFTER_NOON;
        }
    }
    scan->at = begin;
    return NO_HALF;
}

int hour_in_half(int hour, HalfOfDay half) {
    if (half == NO_HALF) {
        return hour;
    }
    bool is_consistent = half == BEFORE_NOON ? hour <= 12 : hour > 0 && hour < 24;
    return is_consistent ? hour % 12 + (half == AFTER_NOON ? 12 : 0) : -1;
}

int year_of_two_digits(int digits) {
    int latest = 1970 + (int)(time(NULL) / SECONDS_IN_MEAN_YEAR) + MAX_YEARS_AHEAD;
    return latest - (latest - digits) % 100;
}

/* Week 1 has 4 January in it, and a week is in the year of its Thursday. */
bool set_week_date(TimeScan *scan, int year, int week, int weekday) {
    int64_t fourth = date_to_days((Date){year, 1, 4});
    int64_t monday = fourth - (weekday_of(fourth) - 1) + (week - 1) * INT64_C(7);
    scan->date = date_from_days(monday + weekday - 1);
    return weekday >= 1 && weekday <= 7 && date_from_days(monday + 3).year == year;
}

static const ZoneName *find_zone_name(Text word) {
    char name[sizeof zone_names->name] = "";
    if (word.length >= sizeof name) {
        return NULL;
    }
    for (size_t i = 0; i < word.length; i++) {
        name[i] = (char)(word.bytes[i] & ~0x20);
    }
    for (size_t i = 0; i < COUNT_OF(zone_names); i++) {
        if (load_32(zone_names[i].name) == load_32(name)) {
            return &zone_names[i];
        }
    }
    return NULL;
}

bool offset_of_zone_name(const TimeScan *scan, Time *offset) {
    if (scan->is_as_in_mail && text_is_word(scan->zone_name, "CST")) {
        *offset = -6 * HOUR;
        return true;
    }
    const ZoneName *known = find_zone_name(scan->zone_name);
    *offset = known ? known->minutes * MINUTE : 0;
    return known && known->minutes != AMBIGUOUS;
}

/* Among other words, only a known name in capitals is a zone's. */
static bool is_surely_zone_name(const TimeScan *scan, Text word) {
    const ZoneName *known = find_zone_name(word);
    return known ? text_is(word, known->name) : zone_has_name(scan->zone, word);
}

bool take_zone_name(TimeScan *scan) {
    scan->zone_name = take_word(scan);
    return scan->zone_name.length > 0;
}

/* Among other words, a number with a sign is an offset only if some zone may have it. */
static bool is_surely_offset(const TimeScan *scan, Text spelled, Time offset) {
    bool is_bare_number = spelled.bytes[-1] == ' ' && spelled.length == 3 && offset <= -10 * HOUR;
    bool has_colon = spelled.length > 3 && spelled.bytes[3] == ':';
    return (has_colon || is_at_word_end(scan)) && !is_bare_number && offset % (15 * MINUTE) == 0 &&
           MAX(offset, -offset) <= MAX_OFFSET_HOURS * HOUR;
}

/* +01, +0100, +01:00 and +01:00:00 */
static bool take_offset(TimeScan *scan, int min_digits, bool is_in_doubt) {
    const char *begin = scan->at;
    int sign = take(scan, '+') ? 1 : take(scan, '-') ? -1 : 0;
    int part = 0;
    bool is_valid = sign != 0 && take_number(scan, min_digits, 2, &part) && part < 24;
    Time offset = part * HOUR;
    bool has_colons = peek(scan) == ':';
    for (Time unit = MINUTE; is_valid && unit >= SECOND; unit /= 60) {
        bool has_part = has_colons ? peek(scan) == ':' && is_digit(peek_at(scan, 1))
                                   : unit == MINUTE && is_digit(peek(scan));
        if (has_part) {
            scan->at += has_colons;
            is_valid = take_number(scan, 2, 2, &part) && part < 60;
            offset += part * unit;
        }
    }
    offset *= sign;
    if (!is_valid ||
        (is_in_doubt && !is_surely_offset(scan, text_between(begin, scan->at), offset))) {
        scan->at = begin;
        return false;
    }
    scan->has_offset = true;
    scan->offset = offset;
    return true;
}

bool take_zone(TimeScan *scan) {
    const char *begin = scan->at;
    bool is_in_doubt = scan->is_prefix && scan->has_clock;
    Text word = take_word(scan);
    const ZoneName *known = word.length > 0 ? find_zone_name(word) : NULL;
    if (word.length == 0 || (known && known->minutes == 0)) {
        if (take_offset(scan, known ? 1 : 2, is_in_doubt)) {
            scan->zone_from = begin;
            return true;
        }
    }
    if (word.length == 0 ||
        (is_in_doubt && !(is_surely_zone_name(scan, word) && is_at_word_end(scan)))) {
        scan->at = begin;
        return false;
    }
    scan->zone_name = word;
    scan->zone_from = begin;
    return true;
}

void skip_zone_remark(TimeScan *scan) {
    const char *begin = scan->at;
    bool is_apart = take(scan, ' ');
    char closer = take(scan, '(') ? ')' : take(scan, '[') ? ']' : '\0';
    Text word = take_word(scan);
    bool is_remark = closer || (is_apart && word.length >= 3);
    if (is_remark && scan->is_prefix) {
        is_remark = (closer && !is_apart && peek(scan) == '/') ||
                    (is_surely_zone_name(scan, word) && is_at_word_end(scan));
    }
    if (is_remark && closer) {
        const char *close = memchr(scan->at, closer, (size_t)(scan->end - scan->at));
        scan->at = close ? close + 1 : begin;
    } else if (!is_remark) {
        scan->at = begin;
    }
}
