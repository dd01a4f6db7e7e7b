/* Times in a format with strptime's directives. The C library's reader depends on the locale, and
 * passes over some directives without heeding them. */
#include "time/time_scan.h"

#include <stdio.h>

/* What a directive tells. */
typedef enum Field {
    NO_FIELD,
    YEAR,
    SHORT_YEAR,
    CENTURY,
    ISO_YEAR,
    SHORT_ISO_YEAR,
    MONTH,
    DAY_OF_MONTH,
    DAY_OF_YEAR,
    ISO_WEEK,
    SUNDAY_WEEK,
    MONDAY_WEEK,
    WEEKDAY,
    HOUR_OF_24,
    HOUR_OF_12,
    HALF,
    MINUTES,
    SECONDS,
    FRACTION,
    EPOCH,
    ZONE,
    LITERAL,
    FIELD_COUNT
} Field;

#define BIT(field) (1U << (field))
#define ANY_YEAR (BIT(YEAR) | BIT(SHORT_YEAR) | BIT(CENTURY))
#define ANY_ISO_YEAR (BIT(ISO_YEAR) | BIT(SHORT_ISO_YEAR))
#define CALENDAR_WEEK (BIT(SUNDAY_WEEK) | BIT(MONDAY_WEEK))
#define ANY_DAY (BIT(DAY_OF_MONTH) | BIT(DAY_OF_YEAR))
#define ANY_HOUR (BIT(HOUR_OF_24) | BIT(HOUR_OF_12))

typedef struct Directive {
    Field field;
    int digits, min, max;  /* of a number */
    const char *expansion; /* of a directive that stands for several */
} Directive;

static const Directive directives[128] = {
    ['Y'] = {YEAR, 4, 0, 9999, NULL},
    ['y'] = {SHORT_YEAR, 2, 0, 99, NULL},
    ['C'] = {CENTURY, 2, 0, 99, NULL},
    ['G'] = {ISO_YEAR, 4, 0, 9999, NULL},
    ['g'] = {SHORT_ISO_YEAR, 2, 0, 99, NULL},
    ['m'] = {MONTH, 2, 1, 12, NULL},
    ['d'] = {DAY_OF_MONTH, 2, 1, 31, NULL},
    ['e'] = {DAY_OF_MONTH, 2, 1, 31, NULL},
    ['j'] = {DAY_OF_YEAR, 3, 1, 366, NULL},
    ['V'] = {ISO_WEEK, 2, 1, 53, NULL},
    ['U'] = {SUNDAY_WEEK, 2, 0, 53, NULL},
    ['W'] = {MONDAY_WEEK, 2, 0, 53, NULL},
    ['u'] = {WEEKDAY, 1, 1, 7, NULL},
    ['w'] = {WEEKDAY, 1, 0, 6, NULL},
    ['H'] = {HOUR_OF_24, 2, 0, 24, NULL},
    ['k'] = {HOUR_OF_24, 2, 0, 24, NULL},
    ['I'] = {HOUR_OF_12, 2, 1, 12, NULL},
    ['l'] = {HOUR_OF_12, 2, 1, 12, NULL},
    ['M'] = {MINUTES, 2, 0, 59, NULL},
    ['S'] = {SECONDS, 2, 0, 60, NULL},
    ['b'] = {.field = MONTH},
    ['B'] = {.field = MONTH},
    ['h'] = {.field = MONTH},
    ['a'] = {.field = WEEKDAY},
    ['A'] = {.field = WEEKDAY},
    ['p'] = {.field = HALF},
    ['P'] = {.field = HALF},
    ['f'] = {.field = FRACTION},
    ['s'] = {.field = EPOCH},
    ['z'] = {.field = ZONE},
    ['Z'] = {.field = ZONE},
    ['%'] = {.field = LITERAL},
    ['n'] = {.expansion = " "},
    ['t'] = {.expansion = " "},
    ['c'] = {.expansion = "%a %b %e %H:%M:%S %Y"},
    ['D'] = {.expansion = "%m/%d/%y"},
    ['x'] = {.expansion = "%m/%d/%y"},
    ['F'] = {.expansion = "%Y-%m-%d"},
    ['r'] = {.expansion = "%I:%M:%S %p"},
    ['R'] = {.expansion = "%H:%M"},
    ['T'] = {.expansion = "%H:%M:%S"},
    ['X'] = {.expansion = "%H:%M:%S"},
};

/* A place in a format. Expansions do not nest, so one place to go back to is enough. */
typedef struct FormatCursor {
    const char *at, *after_expansion;
} FormatCursor;

/* A directive, or with the field LITERAL a character, which is zero at the format's end. */
typedef struct FormatItem {
    const Directive *directive;
    char letter;
} FormatItem;

typedef struct Fields {
    unsigned seen;
    int values[FIELD_COUNT];
    Time fraction;
    int64_t epoch; /* without its sign */
    bool is_before_1970;
    int lost_zeros; /* that the next numbers lack in front */
    FormatItem previous;
} Fields;

/* Flags, widths and modifiers say how a number was padded, and any padding is read. */
static const char *after_modifiers(const char *at) {
    while (*at && strchr("-_^#0123456789", *at)) {
        at++;
    }
    at += (*at == 'E' || *at == 'O') && is_letter(at[1]);
    size_t colons = strspn(at, ":");
    return at[colons] == 'z' ? at + colons : at;
}

ALWAYS_INLINE FormatItem next_item(FormatCursor *cursor) {
    for (;;) {
        char c = *cursor->at;
        if (c == '%') {
            const char *at = cursor->at + 1;
            at = is_letter(*at) && *at != 'E' && *at != 'O' ? at : after_modifiers(at);
            const Directive *directive = &directives[*at & 0x80 ? 0 : *at];
            cursor->at = at + (*at != '\0');
            if (!directive->expansion) {
                return (FormatItem){directive, *at};
            }
            *cursor = (FormatCursor){directive->expansion, cursor->at};
        } else if (c || !cursor->after_expansion) {
            cursor->at += c != '\0';
            return (FormatItem){&directives['%'], c};
        } else {
            *cursor = (FormatCursor){cursor->after_expansion, NULL};
        }
    }
}

static FormatItem peek_item(FormatCursor cursor) {
    return next_item(&cursor);
}

static bool is_literal(FormatItem item, char c) {
    return item.directive->field == LITERAL && item.letter == c;
}

/* Stops before a digit that must make it too large, so that %m%d reads 34 as 4 March. */
static bool take_bounded(TimeScan *scan, const Directive *directive, int digits, int *value) {
    if (digits == 0) {
        *value = 0;
        return directive->min == 0;
    }
    if (!is_digit(peek(scan))) {
        skip_spaces(scan);
        if (!is_digit(peek(scan))) {
            return false;
        }
    }
    const char *at = scan->at;
    const char *end = at + MIN(digits, scan->end - at);
    int number = *at++ - '0';
    while (at < end && is_digit(*at) && number * 10 <= directive->max) {
        number = number * 10 + (*at++ - '0');
    }
    scan->at = at;
    *value = number;
    return number >= directive->min && number <= directive->max;
}

/* Directives with nothing between them read one number, which a spreadsheet strips of the zeros in
 * front. A month or a day has at most one, so a number that is shorter still has no padding. */
static int count_lost_zeros(const TimeScan *scan, const Directive *first, FormatCursor cursor) {
    int width = first->digits;
    FormatItem item;
    while (item = next_item(&cursor), item.directive->digits) {
        width += item.directive->digits;
    }
    int lost = width;
    while (lost > 0 && is_digit(peek_at(scan, width - lost))) {
        lost--;
    }
    bool is_padded = width > first->digits && first->digits < 4 && lost < width &&
                     item.directive->field != FRACTION && (lost == 1 || first->min == 0);
    return is_padded ? lost : 0;
}

/* Seconds may have a fraction that the format leaves out, and lack one that it has. */
static void take_any_fraction(TimeScan *scan, FormatCursor *cursor, Fields *fields) {
    FormatCursor after = *cursor;
    FormatItem mark = next_item(&after);
    if ((is_literal(mark, '.') || is_literal(mark, ',')) &&
        next_item(&after).directive->field == FRACTION && !peek_item(after).directive->digits) {
        *cursor = after;
    } else if (is_literal(mark, peek(scan))) {
        return;
    }
    if ((peek(scan) == '.' || peek(scan) == ',') && is_digit(peek_at(scan, 1))) {
        scan->at++;
        fields->fraction = read_decimals(&scan->at, scan->end);
    }
}

static bool take_epoch(TimeScan *scan, Fields *fields) {
    const int64_t beyond_any_year = INT64_C(1) << 40;
    fields->is_before_1970 = take(scan, '-');
    const char *begin = scan->at;
    for (fields->epoch = 0; is_digit(peek(scan)); scan->at++) {
        fields->epoch = MIN(fields->epoch * 10 + (*scan->at - '0'), beyond_any_year);
    }
    return scan->at > begin;
}

static bool take_zone_directive(TimeScan *scan, FormatItem item, FormatItem next) {
    skip_spaces(scan);
    bool has_sign_next =
        next.directive->field == ZONE || is_literal(next, '+') || is_literal(next, '-');
    if (item.letter == 'Z' && has_sign_next && take_zone_name(scan)) {
        return true;
    }
    bool is_found = take_zone(scan);
    if (is_found && is_literal(next, '\0')) {
        skip_zone_remark(scan);
    }
    return is_found;
}

static bool take_directive(TimeScan *scan, FormatItem item, FormatCursor *cursor, Fields *fields) {
    int *value = &fields->values[item.directive->field];
    if (item.directive->digits) {
        if (*cursor->at == '%' && !fields->previous.directive->digits) {
            fields->lost_zeros = count_lost_zeros(scan, item.directive, *cursor);
        }
        int lost = MIN(fields->lost_zeros, item.directive->digits);
        fields->lost_zeros -= lost;
        return take_bounded(scan, item.directive, item.directive->digits - lost, value);
    }
    switch (item.directive->field) {
    case MONTH:
        *value = take_month_name(scan, false);
        return *value > 0;
    case WEEKDAY:
        *value = take_weekday_name(scan, false);
        return *value > 0;
    case HALF:
        *value = (int)take_half_of_day(scan);
        return *value != NO_HALF;
    case FRACTION: {
        /* Right before another number, it has the six digits that Python writes. */
        bool has_digit = is_digit(peek(scan));
        bool is_cut = peek_item(*cursor).directive->digits && digits_ahead(scan) > 6;
        fields->fraction = is_literal(fields->previous, ':')
                               ? take_fraction_after_colon(scan)
                               : read_decimals(&scan->at, is_cut ? scan->at + 6 : scan->end);
        return has_digit;
    }
    case EPOCH:
        return take_epoch(scan, fields);
    case ZONE:
        return take_zone_directive(scan, item, peek_item(*cursor));
    default:
        return false;
    }
}

static int year_in(const Fields *fields, Field whole, Field last_digits) {
    const int *values = fields->values;
    return fields->seen & BIT(whole)         ? values[whole]
           : fields->seen & BIT(CENTURY)     ? values[CENTURY] * 100 + values[last_digits]
           : fields->seen & BIT(last_digits) ? year_of_two_digits(values[last_digits])
                                             : NO_YEAR;
}

/* Week 1 starts on the year's first Sunday or Monday. A week alone means its first day. */
static void set_calendar_week(TimeScan *scan, const Fields *fields) {
    int first_weekday = fields->seen & BIT(MONDAY_WEEK) ? 1 : 7;
    int week = fields->values[first_weekday == 1 ? MONDAY_WEEK : SUNDAY_WEEK];
    int64_t new_year = date_to_days((Date){scan->date.year, 1, 1});
    int64_t start = new_year + (first_weekday - weekday_of(new_year) + 7) % 7 + (week - 1) * 7L;
    int into_week = (fields->values[WEEKDAY] - first_weekday + 7) % 7;
    scan->date =
        date_from_days(fields->seen & BIT(WEEKDAY) ? start + into_week : MAX(start, new_year));
}

static bool set_date(TimeScan *scan, const Fields *fields) {
    const int *values = fields->values;
    unsigned seen = fields->seen;
    scan->date = (Date){year_in(fields, YEAR, SHORT_YEAR), MAX(values[MONTH], 1),
                        MAX(values[DAY_OF_MONTH], 1)};
    bool has_month_and_day = seen & BIT(MONTH) && seen & BIT(DAY_OF_MONTH);
    if (has_month_and_day && !(seen & ANY_ISO_YEAR && scan->date.year == NO_YEAR)) {
        return true;
    }
    if (seen & BIT(ISO_WEEK) && seen & ANY_ISO_YEAR) {
        int weekday = seen & BIT(WEEKDAY) ? (values[WEEKDAY] + 6) % 7 + 1 : 1;
        return set_week_date(scan, year_in(fields, ISO_YEAR, SHORT_ISO_YEAR), values[ISO_WEEK],
                             weekday);
    }
    if (seen & BIT(DAY_OF_YEAR)) {
        scan->day_of_year = values[DAY_OF_YEAR];
    } else if (seen & CALENDAR_WEEK) {
        set_calendar_week(scan, fields);
    } else if (scan->date.year == NO_YEAR && !(seen & BIT(MONTH))) {
        scan->date.year = 1970;
    }
    return true;
}

static bool set_time(TimeScan *scan, const Fields *fields) {
    const int64_t seconds_in_day = DAY / SECOND;
    const int *values = fields->values;
    if (fields->seen & BIT(EPOCH)) {
        int sign = fields->is_before_1970 ? -1 : 1;
        scan->date = date_from_days(floor_divide(sign * fields->epoch, seconds_in_day));
        scan->clock =
            floor_modulo(sign * fields->epoch, seconds_in_day) * SECOND + sign * fields->fraction;
        scan->has_offset = true;
        scan->offset = 0;
        return true;
    }
    int hour = values[fields->seen & BIT(HOUR_OF_24) ? HOUR_OF_24 : HOUR_OF_12];
    hour = hour_in_half(hour, (HalfOfDay)values[HALF]);
    scan->clock =
        hour * HOUR + values[MINUTES] * MINUTE + values[SECONDS] * SECOND + fields->fraction;
    return hour >= 0 && (hour < 24 || scan->clock == DAY) && set_date(scan, fields);
}

bool scan_with_format(TimeScan *scan, const char *format) {
    Fields fields = {.previous.directive = &directives['%']};
    FormatCursor cursor = {format, NULL};
    for (FormatItem item; item = next_item(&cursor), item.letter; fields.previous = item) {
        Field field = item.directive->field;
        if (field != LITERAL) {
            if (!take_directive(scan, item, &cursor, &fields)) {
                return false;
            }
            fields.seen |= BIT(field);
            if (field == SECONDS || field == EPOCH) {
                take_any_fraction(scan, &cursor, &fields);
            }
        } else if (is_blank(item.letter)) {
            skip_spaces(scan);
        } else if (!take(scan, item.letter)) {
            return false;
        }
    }
    return set_time(scan, &fields);
}

/* A directive that tells nothing without another would be passed over in silence. */
static const char *missing_partner(unsigned seen) {
    static const struct {
        unsigned given, needed;
        const char *fault;
    } pairs[] = {
        {BIT(HALF), ANY_HOUR, "has %p without an hour; add %I"},
        {BIT(HOUR_OF_12), BIT(HALF) | BIT(HOUR_OF_24),
         "has %I without %p; add %p for AM and PM, or say %H for the hours 0 to 23"},
        {BIT(ISO_WEEK), ANY_ISO_YEAR | ANY_DAY,
         "has %V without %G; an ISO week needs its own year, as in %G-%V-%u"},
        {ANY_ISO_YEAR, BIT(ISO_WEEK) | BIT(YEAR) | BIT(SHORT_YEAR),
         "has %G without %V; say %Y for the calendar's year"},
        {CALENDAR_WEEK, ANY_YEAR | ANY_DAY, "has a week, %U or %W, without a year; add %Y"},
        {BIT(WEEKDAY), ANY_DAY | BIT(ISO_WEEK) | CALENDAR_WEEK,
         "has a weekday without a day or a week; add %d, %j, %V, %U or %W"},
        {BIT(FRACTION), BIT(SECONDS), "has %f, a fraction of a second, without %S"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs) && !(seen & BIT(EPOCH)); i++) {
        if (seen & pairs[i].given && !(seen & pairs[i].needed)) {
            return pairs[i].fault;
        }
    }
    return NULL;
}

const char *time_format_fault(const char *format, char *room, size_t size) {
    unsigned seen = 0;
    FormatCursor cursor = {format, NULL};
    for (FormatItem item; item = next_item(&cursor), !is_literal(item, '\0');) {
        if (!item.letter) {
            return "ends in the middle of a directive; say %% for a percent sign";
        }
        if (item.directive->field == NO_FIELD) {
            const char *begin = cursor.at - 1;
            while (*begin != '%') {
                begin--;
            }
            while (is_continuation_byte(*cursor.at)) {
                cursor.at++;
            }
            snprintf(room, size, "has the unknown directive %s%s",
                     SHOWN(text_between(begin, cursor.at)),
                     strchr("NL", item.letter) ? "; say %f for a fraction of a second" : "");
            return room;
        }
        seen |= BIT(item.directive->field);
    }
    return seen & ~(BIT(LITERAL) | BIT(ZONE)) ? missing_partner(seen)
                                              : "has no directive for a date or a clock; a "
                                                "strptime format is like '%d/%m/%Y %H:%M'";
}
