/* From the parts that a spelling gives to the instant that they mean. */
#include "time/time_text.h"

#include "time/rfc3339.h"
#include "time/time_scan.h"

static TimeScan scan_of(Text text, const Zone *zone) {
    return (TimeScan){.at = text.bytes, .end = text.bytes + text.length, .zone = zone};
}

static Date swapped(Date date) {
    return (Date){date.year, date.day, date.month};
}

static TimeReading settle_order(Date *date, DateOrder order) {
    bool fits_day_first = date_is_valid(*date);
    bool fits_month_first = date_is_valid(swapped(*date));
    if (!fits_day_first && !fits_month_first) {
        return TIME_UNREADABLE;
    }
    if (order == DATE_ORDER_UNKNOWN && fits_day_first && fits_month_first) {
        return date->day == date->month ? TIME_READ : TIME_AMBIGUOUS;
    }
    if (order == MONTH_FIRST ? !fits_month_first : order == DAY_FIRST && !fits_day_first) {
        return TIME_OTHER_ORDER;
    }
    *date = order == MONTH_FIRST || !fits_day_first ? swapped(*date) : *date;
    return TIME_READ;
}

/* The date is invalid if the year is not that long. */
static Date date_in_year(int year, int day_of_year) {
    Date date = date_from_days(date_to_days((Date){year, 1, 1}) + day_of_year - 1);
    return date.year == year ? date : (Date){year, 12, 32};
}

static TimeReading settle_date(TimeScan *scan, const TimeSpelling *spelling, RunningYear *series) {
    Date *date = &scan->date;
    if (scan->needs_order) {
        return settle_order(date, spelling->order);
    }
    bool lacks_year = date->year == NO_YEAR;
    if (lacks_year) {
        *date = scan->day_of_year ? date_in_year(A_LEAP_YEAR, scan->day_of_year)
                                  : (Date){A_LEAP_YEAR, date->month, date->day};
        if (!spelling->year || !date_is_valid(*date)) {
            return TIME_UNREADABLE;
        }
        /* Day 60 is in every year, and a day's error does not change which year is chosen. */
        date->day -= scan->day_of_year == 60;
        *series = *spelling->year;
        running_year_supply(series, date, scan->clock);
    }
    if (scan->day_of_year) {
        *date = date_in_year(date->year, scan->day_of_year);
    }
    return date_is_valid(*date) ? TIME_READ : lacks_year ? TIME_NO_LEAP_DAY : TIME_UNREADABLE;
}

static bool looks_like_abbreviation(Text word) {
    return word.length >= 3 && word.length <= 5 && word.bytes[0] <= 'Z' &&
           word.bytes[word.length - 1] <= 'Z';
}

static TimeReading settle_zone(const TimeScan *scan, const TimeSpelling *spelling, Time *time) {
    Time local = date_to_days(scan->date) * DAY + scan->clock;
    Time offset = scan->offset;
    if (!scan->has_offset) {
        Time instant = zone_instant_of(spelling->zone, local, spelling->previous, spelling->slack);
        offset = local - instant;
        if (scan->zone_name.length > 0 &&
            !zone_offset_named(spelling->zone, scan->zone_name, instant, &offset) &&
            !offset_of_zone_name(scan, &offset)) {
            return looks_like_abbreviation(scan->zone_name) ? TIME_UNKNOWN_ZONE : TIME_UNREADABLE;
        }
    }
    *time = local - offset;
    return TIME_READ;
}

static bool scan_time(TimeScan *scan, const char *format) {
    return format ? scan_with_format(scan, format) : scan_without_format(scan);
}

static NOT_INLINE TimeReading read_any(Text text, const TimeSpelling *spelling, Time *time) {
    TimeScan scan = scan_of(text_trimmed(text), spelling->zone);
    if (!scan_time(&scan, spelling->format) || scan.at != scan.end) {
        return TIME_UNREADABLE;
    }
    bool lacks_year = scan.date.year == NO_YEAR;
    RunningYear series = {0};
    TimeReading reading = settle_date(&scan, spelling, &series);
    if (reading != TIME_READ) {
        return reading;
    }
    if (scan.date.year < FIRST_YEAR || scan.date.year > LAST_YEAR) {
        return TIME_OUT_OF_RANGE;
    }
    reading = settle_zone(&scan, spelling, time);
    if (reading == TIME_READ && lacks_year && spelling->year) {
        *spelling->year = series;
    }
    return reading;
}

TimeReading time_read(Text text, const TimeSpelling *spelling, Time *time) {
    LastDate date = last_date_make();
    return !spelling->format && rfc3339_read(text, spelling, &date, time)
               ? TIME_READ
               : read_any(text, spelling, time);
}

static bool has_possible_date(const TimeScan *scan) {
    Date date = scan->date;
    date.year = date.year == NO_YEAR ? A_LEAP_YEAR : date.year;
    date = scan->day_of_year ? date_in_year(date.year, scan->day_of_year) : date;
    return date.year >= FIRST_YEAR && date.year <= LAST_YEAR &&
           (date_is_valid(date) || (scan->needs_order && date_is_valid(swapped(date))));
}

/* The length of the time that text starts with, or 0. */
static size_t prefix_length(Text text, const TimeSpelling *spelling) {
    TimeScan scan = scan_of(text, spelling->zone);
    scan.is_prefix = true;
    if (!scan_time(&scan, spelling->format) || !has_possible_date(&scan) || scan.at == text.bytes ||
        (is_digit(scan.at[-1]) && is_digit(peek(&scan)))) {
        return 0;
    }
    return (size_t)(scan.at - text.bytes);
}

size_t time_length_at_start_as(Text text, const TimeSpelling *spelling, Text *time) {
    size_t length = prefix_length(text, spelling);
    if (length > 0) {
        *time = (Text){text.bytes, length};
        return length;
    }
    if (text.length == 0 || text.bytes[0] != '[') {
        return 0;
    }
    length = prefix_length(text_after(text, 1), spelling);
    if (length == 0) {
        return 0;
    }
    *time = (Text){text.bytes + 1, length};
    return 1 + length + (1 + length < text.length && text.bytes[1 + length] == ']');
}

size_t time_length_at_start(Text text, Text *time) {
    return time_length_at_start_as(text, &(TimeSpelling){.zone = NULL}, time);
}
