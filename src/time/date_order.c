/* Dates such as 3/4/2025, whose day and month could be either way round. */
#include "time/time_scan.h"

static bool scan_unordered(Text text, TimeScan *scan) {
    text = text_trimmed(text);
    *scan = (TimeScan){.at = text.bytes, .end = text.bytes + text.length};
    return scan_without_format(scan) && scan->needs_order && scan->at == scan->end;
}

bool time_needs_order(Text text) {
    TimeScan scan;
    return scan_unordered(text, &scan);
}

/* Most cells prove nothing, as their first two numbers show. */
static bool may_show_order(Text text) {
    TimeScan scan = {.at = text.bytes, .end = text.bytes + text.length};
    int first;
    int second;
    if (!take_number(&scan, 1, 2, &first) || !(take(&scan, '/') || take(&scan, '-')) ||
        !take_number(&scan, 1, 2, &second)) {
        return !is_digit(peek(&scan));
    }
    return (first > 12) != (second > 12);
}

DateOrder time_order_shown(Text text) {
    TimeScan scan;
    if (!may_show_order(text) || !scan_unordered(text, &scan)) {
        return DATE_ORDER_UNKNOWN;
    }
    bool fits_day_first = date_is_valid(scan.date);
    bool fits_month_first = date_is_valid((Date){scan.date.year, scan.date.day, scan.date.month});
    return fits_day_first == fits_month_first ? DATE_ORDER_UNKNOWN
           : fits_day_first                   ? DAY_FIRST
                                              : MONTH_FIRST;
}

/* The numbers of such a time, in the order in which they stand. */
typedef enum DatePlace { FIRST, SECOND_NUMBER, YEAR, HOURS, MINUTES, SECONDS, FRACTION } DatePlace;

static bool has_half_of_day(TimeScan scan) {
    for (; scan.at < scan.end; scan.at++) {
        if (take_half_of_day(&scan)) {
            return true;
        }
    }
    return false;
}

static const char *take_number_as_directive(TimeScan *rest, DatePlace place, DateOrder order) {
    int digits = digits_ahead(rest);
    int number;
    if (place >= FRACTION) {
        read_decimals(&rest->at, rest->end);
        return "%f";
    }
    take_number(rest, 1, place == YEAR ? 4 : 2, &number);
    switch (place) {
    case YEAR:
        return digits == 4 ? "%Y" : "%y";
    case HOURS:
        return number >= 1 && number <= 12 && has_half_of_day(*rest) ? "%I" : "%H";
    case MINUTES:
        return "%M";
    case SECONDS:
        return "%S";
    default:
        return (place == FIRST) == (order == MONTH_FIRST) ? "%m" : "%d";
    }
}

static Text take_as_format(TimeScan *rest, DatePlace *place, DateOrder order) {
    if (is_digit(peek(rest))) {
        return text_of(take_number_as_directive(rest, (*place)++, order));
    }
    return take_space(rest)                                   ? text_of(" ")
           : *place == FIRST && take_weekday_name(rest, true) ? text_of("%a")
           : *place > HOURS && take_half_of_day(rest)         ? text_of("%p")
                                                              : (Text){rest->at++, 1};
}

size_t time_format_fitting(Text text, DateOrder order, char *out, size_t size) {
    TimeScan scan;
    if (!scan_unordered(text, &scan)) {
        return 0;
    }
    TimeScan rest = {.at = text_trimmed(text).bytes,
                     .end = scan.zone_from ? scan.zone_from : scan.end};
    const char *zone = !scan.zone_from ? "" : scan.has_offset ? "%z" : "%Z";
    size_t length = 0;
    for (DatePlace place = FIRST;;) {
        bool is_last = rest.at == rest.end;
        Text piece = is_last ? text_of(zone) : take_as_format(&rest, &place, order);
        if (length + piece.length >= size) {
            return 0;
        }
        memcpy(out + length, piece.bytes, piece.length);
        length += piece.length;
        if (is_last) {
            out[length] = '\0';
            return length;
        }
    }
}
