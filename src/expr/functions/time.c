#include "expr/function.h"
#include "expr/times.h"

enum { HOUR_OF_DAY, DAY_OF_WEEK, CALENDAR_DATE };

static Value part_of_time(const Call *call) {
    Value given = call->arguments[0];
    Value time = value_is_number(given) ? time_counted(given) : value_null();
    time = time.kind == VALUE_TIME ? time : as_time(call->ev, given);
    if (time.kind == VALUE_NULL) {
        return time;
    }
    Time local = zone_local(call->ev->time_style.zone, time.time);
    int64_t day = floor_divide(local, DAY);
    if (call->variant == HOUR_OF_DAY) {
        return value_integer(floor_modulo(local, DAY) / HOUR);
    }
    if (call->variant == DAY_OF_WEEK) {
        return value_integer(floor_modulo(day + 3, 7) + 1); /* Monday is 1; day 0 was a Thursday */
    }
    Date date = date_from_days(day);
    return value_text(
        text_of(arena_format(&call->ev->arena, "%04d-%02d-%02d", date.year, date.month, date.day)));
}

const Function time_functions[] = {
    {"hour", 1, 1, part_of_time, HOUR_OF_DAY, NEEDS_ZONE, .type = TYPE_NUMERIC},
    {"weekday", 1, 1, part_of_time, DAY_OF_WEEK, NEEDS_ZONE, .type = TYPE_NUMERIC},
    {"date", 1, 1, part_of_time, CALENDAR_DATE, NEEDS_ZONE, .type = TYPE_TEXT},
    {0},
};
