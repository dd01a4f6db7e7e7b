/* Numbers that count time. Beside a plain number they are plain too, but beside a time, or one that
 * counts in another unit, they mean what they count. */
#ifndef VALUE_MEASURE_H
#define VALUE_MEASURE_H

#include "value/value.h"

/* A number of this size counts no seconds: they would reach past the year 5000. */
#define MIN_FINE_COUNT 1e11

typedef enum TimeUnit {
    UNIT_NONE,
    UNIT_NANOSECOND,
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
} TimeUnit;

/* A TimeUnit and one of the roles, or 0. An integer or a real has it as its `length`. */
typedef uint32_t TimeMeasure;

enum {
    UNIT_BITS = 0x0F,
    ROLE_INSTANT = 0x10, /* a numeric time field, which counts from 1970 */
    ROLE_SPAN = 0x20,    /* the difference of two of those, or of two times */
    ROLE_WRITTEN = 0x40, /* a duration in a rule */
    MEASURE_DURATION = ROLE_WRITTEN | UNIT_SECOND,
};

static inline Time unit_length(TimeMeasure measure) {
    static const Time lengths[UNIT_BITS + 1] = {SECOND, 1,    1000, MILLISECOND, SECOND,
                                                MINUTE, HOUR, DAY,  7 * DAY};
    return MAX(1, lengths[measure & UNIT_BITS]);
}

static inline TimeUnit unit_of_length(Time length) {
    TimeUnit unit = UNIT_WEEK;
    while (unit != UNIT_NONE && unit_length(unit) != length) {
        unit--;
    }
    return unit;
}

/* Of a count from 1970. */
static inline Time time_unit_by_size(double count) {
    double size = fabs(count);
    return size < MIN_FINE_COUNT ? SECOND : size < 1e14 ? MILLISECOND : size < 1e17 ? 1000 : 1;
}

/* Rules out most names, addresses and numbers at a glance. */
static inline bool may_be_date(Text text) {
    enum { MIN_DATE_BYTES = sizeof "1/1/25" - 1, MAX_DATE_BYTES = 80 };
    if (text.length < MIN_DATE_BYTES || text.length > MAX_DATE_BYTES) {
        return false;
    }
    /* The names of the months and of the days begin with these. */
    char first = ascii_lower(text.bytes[0]);
    if (!is_digit(first) && first != ' ' && !strchr("adfjmnostw", first)) {
        return false;
    }
    size_t digits = 0;
    size_t dots = 0;
    for (size_t i = 0; i < text.length; i++) {
        digits += is_digit(text.bytes[i]);
        dots += text.bytes[i] == '.';
    }
    return digits + dots == text.length ? dots == 2 : digits >= 3;
}

static inline TimeMeasure measure_of(Value value) {
    if (value.kind == VALUE_INTEGER || value.kind == VALUE_REAL) {
        return value.length;
    }
    return value_has_bytes(value) && value.unit ? ROLE_INSTANT | value.unit : 0;
}

/* Leaves anything but an integer or a real as it is. */
static inline Value value_measured(Value value, TimeMeasure measure) {
    if (value.kind == VALUE_INTEGER || value.kind == VALUE_REAL) {
        value.tag = (uint32_t)value.tag | (uint64_t)measure << 32;
    }
    return value;
}

#endif
