/* Round places at which to mark an axis, and short labels for them. */
#include "tools/report/chart.h"

#include <stdio.h>

enum { MAX_TICKS = 6 };

double round_step(double rough) {
    double power = pow(10, floor(log10(rough)));
    double leading = rough / power;
    return power * (leading > 5 ? 10 : leading > 2 ? 5 : leading > 1 ? 2 : 1);
}

Shown tick_shown(double value, double step) {
    static const char *const suffixes[] = {"", "k", "M", "G", "T"};
    size_t scale = 0;
    while (scale + 1 < COUNT_OF(suffixes) && fabs(value) >= 1000 && step >= 500) {
        value /= 1000;
        step /= 1000;
        scale++;
    }
    Shown shown;
    bool is_huge = fabs(value) >= 1e12;
    snprintf(shown.string, sizeof shown.string, is_huge ? "%.3g%s" : "%.12g%s", value + 0.0,
             suffixes[scale]);
    return shown;
}

/* `origin` and `unit` turn a place on the chart into the number that is shown. */
static void mark_numbers(const Chart *chart, double origin, double unit, double least_step) {
    double low = (origin + chart->x.low) / unit;
    double high = (origin + chart->x.high) / unit;
    double step = high > low ? fmax(round_step((high / 2 - low / 2) / 2.5), least_step) : 1;
    double first = high > low ? ceil(low / step) * step : low;
    for (int i = 0; i <= MAX_TICKS && first + i * step <= high; i++) {
        chart_mark_x(chart, (first + i * step) * unit - origin,
                     tick_shown(first + i * step, step).string, i % 2);
    }
}

void chart_mark_numbers(const Chart *chart) {
    mark_numbers(chart, 0, 1, 0);
}

static void mark_months(const Chart *chart, Time local) {
    static const int steps[] = {1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 2400};
    size_t chosen = 0;
    while (chosen + 1 < COUNT_OF(steps) &&
           chart->x.high / (steps[chosen] * 30.5 * 86400) > MAX_TICKS) {
        chosen++;
    }
    int step = steps[chosen];
    Date date = date_from_days(floor_divide(local, DAY));
    int month = ((date.year * 12 + date.month - 1) / step + 1) * step;
    for (int i = 0; i <= MAX_TICKS; i++, month += step) {
        double x = (double)date_to_days((Date){month / 12, month % 12 + 1, 1}) * 86400 -
                   time_in_seconds(local);
        char label[32];
        snprintf(label, sizeof label, "%d-%02d", month / 12, month % 12 + 1);
        label[step < 12 ? strlen(label) : strlen(label) - 3] = '\0';
        if (x <= chart->x.high) {
            chart_mark_x(chart, x, label, i % 2);
        }
    }
}

static Shown clock_shown(Time local, Time step) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    Date date = date_from_days(floor_divide(local, DAY));
    int millisecond = (int)(floor_modulo(local, DAY) / MILLISECOND);
    int second = millisecond / 1000;
    Shown shown;
    if (millisecond == 0 && step >= MINUTE) {
        snprintf(shown.string, sizeof shown.string, "%.3s %d", months + 3 * (date.month - 1),
                 date.day);
    } else {
        snprintf(shown.string, sizeof shown.string, "%02d:%02d:%02d.%03d", second / 3600,
                 second / 60 % 60, second % 60, millisecond % 1000);
        shown.string[step >= MINUTE ? 5 : step >= SECOND ? 8 : 12] = '\0';
    }
    return shown;
}

static Time clock_step(double seconds) {
    static const Time steps[] = {
        MILLISECOND, 5 * MILLISECOND, 20 * MILLISECOND, 100 * MILLISECOND, 500 * MILLISECOND,
        SECOND,      2 * SECOND,      5 * SECOND,       15 * SECOND,       30 * SECOND,
        MINUTE,      2 * MINUTE,      5 * MINUTE,       15 * MINUTE,       30 * MINUTE,
        HOUR,        2 * HOUR,        3 * HOUR,         6 * HOUR,          12 * HOUR,
        DAY,         2 * DAY,         4 * DAY,          7 * DAY,           14 * DAY};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        if (seconds / time_in_seconds(steps[i]) <= MAX_TICKS) {
            return steps[i];
        }
    }
    return 0;
}

void chart_mark_times(const Chart *chart) {
    const Period *period = chart->period;
    Time local = zone_local(period->style.zone, period->first);
    Time step = clock_step(chart->x.high);
    if (period->style.unit) {
        mark_numbers(chart, time_in_seconds(period->first), time_in_seconds(period->style.unit),
                     chart->x.high > 1 ? 1 : 0);
        return;
    }
    if (step == 0) {
        mark_months(chart, local);
        return;
    }
    Time tick = time_plus(local, (step - floor_modulo(local, step)) % step);
    for (int i = 0; i <= MAX_TICKS; i++, tick = time_plus(tick, step)) {
        Time instant =
            period->style.zone ? zone_instant_of(period->style.zone, tick, period->first, 0) : tick;
        if (instant <= period->last) {
            chart_mark_x(chart, period_place(period, instant), clock_shown(tick, step).string,
                         i % 2);
        }
    }
}

/* Numbers that count from 1970 read better as dates. */
Period period_make(Time first, Time last, TimeStyle style) {
    style.unit = first > 3650 * DAY ? 0 : style.unit;
    return (Period){first, MAX(first, last), style};
}
