/* Charts in SVG. Shapes stretch to the width of the page, while text and dots keep their size. */
#ifndef TOOLS_REPORT_CHART_H
#define TOOLS_REPORT_CHART_H

#include "tools/report/page.h"
#include "tools/report/trace.h"

typedef struct Range {
    double low, high;
} Range;

#define NO_RANGE ((Range){INFINITY, -INFINITY})

/* Times from `first` to `last`. On a chart, one is its seconds after the first. */
typedef struct Period {
    Time first, last;
    TimeStyle style;
} Period;

typedef struct Chart {
    Page *page;
    Range x, y;
    int height;
    const Period *period; /* or null */
    bool counts;          /* so only whole numbers are marked on the left */
    bool is_path_empty;
} Chart;

void range_include(Range *range, double value);
void range_include_trace(Range *range, const Trace *trace);

/* A figure is its caption, which takes the page's words, then any legend, and then the plot. */
void figure_open(Page *page, const char *title);
void legend_open(Page *page);
void legend_add(Page *page, const char *class_name, const char *text);
void legend_close(Page *page);

/* With a period, that sets `x` and is marked along the bottom. A `y` that is empty gets no scale.
 */
void chart_open(Chart *chart);
void chart_close(Chart *chart); /* and the figure */
void chart_mark_x(const Chart *chart, double x, const char *label, bool is_minor);
void chart_mark_numbers(const Chart *chart);

void chart_path_open(Chart *chart, const char *class_name);
void chart_path_to(Chart *chart, double x, double y);
void chart_path_close(const Chart *chart);
void chart_dot(const Chart *chart, const char *class_name, double x, double y, double radius);

void chart_band(Chart *chart, const Trace *trace, const char *class_name);
void chart_dots(const Chart *chart, const Trace *trace, const char *class_name);

/* A whole figure of how many there were in each interval. It widens the trace. */
void chart_counts(Page *page, const Period *period, Trace *trace, const char *title,
                  const char *class_name);

/* axis.c */
Period period_make(Time first, Time last, TimeStyle style);
double round_step(double rough);
Shown tick_shown(double value, double step);
void chart_mark_times(const Chart *chart);

static inline double period_place(const Period *period, Time time) {
    Time gap;
    return __builtin_sub_overflow(time, period->first, &gap)
               ? time_in_seconds(time) - time_in_seconds(period->first)
               : time_in_seconds(gap);
}

#endif
