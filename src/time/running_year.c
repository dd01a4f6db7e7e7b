/* A time takes the year that keeps it near the one before. Lines from a machine whose clock is
 * wrong must not carry the series away, and nothing after them has been read yet. So there are
 * three guards: a time that looks like an unset clock's leaves the series where it is, a leap of
 * months into a new year takes a second time, and after any leap the series may come back to where
 * it left off. */
#include "time/running_year.h"

#include <time.h>

enum { HALF_A_YEAR = 6, MAX_YEARS_BETWEEN_LEAP_DAYS = 8 };

#define MONTH (31 * DAY)
#define WEEK (7 * DAY)
#define MAX_UNCONFIRMED_LEAP (100 * DAY)

static Time reading_of(Date date, Time clock) {
    date.year = MAX(FIRST_YEAR, MIN(date.year, LAST_YEAR));
    return date_to_days(date) * DAY + clock;
}

static Date date_of(Time reading) {
    return date_from_days(floor_divide(reading, DAY));
}

static bool is_first_day(Date date) {
    return date.month == 1 && date.day == 1;
}

static bool is_eve(Date date, Time clock) {
    return date.month == 12 && date.day == 31 && clock >= 14 * HOUR && clock < 22 * HOUR;
}

bool running_year_is_at_eve(const RunningYear *series) {
    return series->month && is_eve(date_of(series->last), floor_modulo(series->last, DAY));
}

static Time distance(Time a, Time b) {
    Time difference;
    return __builtin_sub_overflow(MAX(a, b), MIN(a, b), &difference) ? TIME_NEVER : difference;
}

/* The latest year that does not put the time in the future, in any zone. */
static int latest_year(Date date, Time clock) {
    Time now = time(NULL) * SECOND + 14 * HOUR;
    date.year = date_of(now).year;
    for (int least = date.year - MAX_YEARS_BETWEEN_LEAP_DAYS; date.year > least; date.year--) {
        if (date_is_valid(date) && reading_of(date, clock) <= now) {
            break;
        }
    }
    return date.year;
}

/* A long step back is the new year, and December right after January is a straggler. */
static int next_year(const RunningYear *series, int month) {
    return series->year + (series->month - month >= HALF_A_YEAR) -
           (series->month == 1 && month == 12);
}

/* Whether a step is long, and out of keeping with the one before it. */
static bool is_leap(const RunningYear *series, Time step) {
    return step > MONTH && step / 3 > series->step;
}

/* An unset clock starts at a new year: on 1 January, or in the Americas on the afternoon before.
 * With no step to compare with, a gap of two months may just be a sparse series. */
static bool is_unset_clock(const RunningYear *series, Date date, Time clock) {
    if (!is_first_day(date) && !is_eve(date, clock)) {
        return false;
    }
    Time step = distance(reading_of(date, clock), series->last);
    return is_leap(series, step) && (series->step || step > 2 * MONTH);
}

/* How long after the place that it left the series may come back. A sparse one may have taken an
 * unset clock for the new year, and then has the rest of the old year to come back in. */
static Time time_to_return(const RunningYear *series) {
    Time gap = distance(series->landed, series->left);
    bool may_be_unset = gap <= 4 * MONTH && is_first_day(date_of(series->last));
    Time stay = distance(series->last, series->landed);
    return may_be_unset ? gap : stay < DAY ? 2 * MONTH : time_plus(stay, WEEK);
}

/* Whether the time goes on from where the series was before its last leap; if so, sets its year. */
static bool is_return(const RunningYear *series, Date *date, Time clock) {
    Date left = date_of(series->left);
    Date back = {left.year + (date->month < left.month), date->month, date->day};
    Time reading = reading_of(back, clock);
    bool is_near_last = distance(reading_of(*date, clock), series->last) <= 2 * MONTH;
    if (is_near_last || reading < series->left ||
        distance(reading, series->left) > time_to_return(series)) {
        return false;
    }
    *date = back;
    return true;
}

/* A stray that is put in the next year would make all the times after it late. */
static bool needs_confirming(const RunningYear *series, Date date, Time clock) {
    Time step = distance(reading_of(date, clock), series->last);
    bool is_second = series->landed && !series->left;
    return !series->is_sorted && !is_second && date.year > series->year &&
           step > MAX_UNCONFIRMED_LEAP && is_leap(series, step);
}

static void move_on(RunningYear *series, Date date, Time clock, bool has_returned) {
    Time reading = reading_of(date, clock);
    Time from = has_returned ? series->left : series->last;
    Time step = series->month ? MAX(distance(reading, from), 1) : 0;
    bool may_be_stray = is_leap(series, step) || (step > MONTH && is_first_day(date));
    if (may_be_stray && !has_returned) {
        /* A series that is known to be dense may come back in some disorder. */
        series->left = time_plus(series->last, series->step ? -DAY : 1);
        series->landed = reading;
    } else if (has_returned || distance(reading, series->landed) > MONTH) {
        series->left = series->landed = 0;
    }
    series->year = date.year;
    series->month = date.month;
    series->last = reading;
    series->step = step;
}

void running_year_supply(RunningYear *series, Date *date, Time clock) {
    bool has_returned = false;
    if (series->month == 0) {
        date->year = series->year ? series->year : latest_year(*date, clock);
    } else {
        series->year = MAX(FIRST_YEAR, MIN(series->year, LAST_YEAR));
        series->month = MAX(1, MIN(series->month, 12));
        if (!series->last) {
            series->last = reading_of((Date){series->year, series->month, 1}, 0);
        }
        date->year = next_year(series, date->month);
        has_returned = series->left && is_return(series, date, clock);
        if (!has_returned && is_unset_clock(series, *date, clock)) {
            date->year = series->year - (date->month == 12);
            return;
        }
        if (!has_returned && needs_confirming(series, *date, clock)) {
            series->left = 0;
            series->landed = reading_of(*date, clock);
            date->year = series->year;
            return;
        }
    }
    move_on(series, *date, clock, has_returned);
}
