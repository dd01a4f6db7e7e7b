#include "tools/report/chart.h"

/* Paths are in thousandths of the plot. */
enum { PATH_UNITS = 1000, MAX_BARS = 160 };

void range_include(Range *range, double value) {
    range->low = fmin(range->low, value);
    range->high = fmax(range->high, value);
}

void range_include_trace(Range *range, const Trace *trace) {
    EACH (cell, trace->cells) {
        range_include(range, cell->least);
        range_include(range, cell->greatest);
    }
}

/* In halves, since the width of a range may be too large for a double. */
static double share_of(Range range, double value) {
    double share = (value / 2 - range.low / 2) / (range.high / 2 - range.low / 2);
    return range.high > range.low ? fmin(fmax(share, 0), 1) : 0.5;
}

static double percent_across(const Chart *chart, double x) {
    return 100 * share_of(chart->x, x);
}

static double pixels_down(const Chart *chart, double y) {
    return chart->height * (1 - share_of(chart->y, y));
}

void figure_open(Page *page, const char *title) {
    page_add(page, "<figure><figcaption>");
    page_text(page, title);
    page_add(page, " <span>");
    page_words(page);
    page_add(page, "</span></figcaption>");
}

void legend_open(Page *page) {
    page_add(page, "<div class=\"legend\">");
}

void legend_add(Page *page, const char *class_name, const char *text) {
    page_add(page, "<span><i class=\"%s\"></i>", class_name);
    page_text(page, text);
    page_add(page, "</span>");
}

void legend_close(Page *page) {
    page_add(page, "</div>");
}

static void mark_scale(Chart *chart) {
    Range *y = &chart->y;
    double size = fmax(fabs(y->low), fabs(y->high));
    if (y->high / 2 - y->low / 2 <= size * 1e-9) {
        double room = size > 1e-300 ? size / 10 : 1;
        *y = (Range){size > 0 ? y->low - room : 0, y->high + room};
    }
    double step = round_step((y->high / 2 - y->low / 2) / (chart->height < 100 ? 1.25 : 2.25));
    step = chart->counts ? fmax(step, 1) : step;
    double first = floor(y->low / step);
    double steps = ceil(y->high / step) - first;
    if (!isfinite(step * first) || !isfinite(step * (first + steps))) {
        return;
    }
    *y = (Range){step * first, step * (first + steps)};
    for (int i = 0; i <= (int)steps; i++) {
        double down = pixels_down(chart, step * (first + i));
        page_add(chart->page,
                 "<line class=\"grid\" x2=\"100%%\" y1=\"%.0f\" y2=\"%.0f\"/><text x=\"-6\" "
                 "y=\"%.0f\" text-anchor=\"end\">%s</text>",
                 down, down, down + 4, tick_shown(step * (first + i), step).string);
    }
}

void chart_open(Chart *chart) {
    page_add(chart->page, "<div class=\"plot\"><svg role=\"img\" height=\"%d\">", chart->height);
    if (chart->y.low <= chart->y.high) {
        mark_scale(chart);
    }
    if (chart->period) {
        chart->x = (Range){0, period_place(chart->period, chart->period->last)};
        chart_mark_times(chart);
    }
}

void chart_close(Chart *chart) {
    page_add(chart->page, "</svg></div></figure>\n");
}

void chart_mark_x(const Chart *chart, double x, const char *label, bool is_minor) {
    double across = percent_across(chart, x);
    page_add(chart->page,
             "<line class=\"grid\" x1=\"%.1f%%\" x2=\"%.1f%%\" y2=\"%d\"/><text%s x=\"%.1f%%\" "
             "y=\"%d\" text-anchor=\"%s\">",
             across, across, chart->height + 4, is_minor ? " class=\"minor\"" : "", across,
             chart->height + 18, across > 94 ? "end" : "middle");
    page_text(chart->page, label);
    page_add(chart->page, "</text>");
}

void chart_path_open(Chart *chart, const char *class_name) {
    page_add(chart->page,
             "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\"><path class=\"%s\" d=\"",
             PATH_UNITS, PATH_UNITS, class_name);
    chart->is_path_empty = true;
}

void chart_path_to(Chart *chart, double x, double y) {
    page_add(chart->page, "%c%.0f %.0f", chart->is_path_empty ? 'M' : 'L',
             PATH_UNITS * share_of(chart->x, x), PATH_UNITS * (1 - share_of(chart->y, y)));
    chart->is_path_empty = false;
}

void chart_path_close(const Chart *chart) {
    page_add(chart->page, "\"/></svg>");
}

void chart_dot(const Chart *chart, const char *class_name, double x, double y, double radius) {
    page_add(chart->page, "<circle class=\"%s\" cx=\"%.1f%%\" cy=\"%.0f\" r=\"%g\"/>", class_name,
             percent_across(chart, x), pixels_down(chart, y), radius);
}

static double middle_of(const Chart *chart, const Trace *trace, const Cell *cell) {
    return period_place(chart->period, time_plus(cell->start, trace->width / 2));
}

/* Along the greatest values, and back along the least if they differ. */
void chart_band(Chart *chart, const Trace *trace, const char *class_name) {
    bool has_depth = false;
    EACH (cell, trace->cells) {
        has_depth |= cell->least < cell->greatest;
    }
    ArenaMark mark = arena_mark(&chart->page->ev->arena);
    chart_path_open(
        chart, arena_format(&chart->page->ev->arena, "%s%s", class_name, has_depth ? " band" : ""));
    arena_rewind(&chart->page->ev->arena, mark);
    EACH (cell, trace->cells) {
        chart_path_to(chart, middle_of(chart, trace, cell), cell->greatest);
    }
    for (uint32_t i = trace->cells.count; (has_depth || trace->cells.count == 1) && i-- > 0;) {
        chart_path_to(chart, middle_of(chart, trace, &trace->cells.items[i]),
                      trace->cells.items[i].least);
    }
    chart_path_close(chart);
}

void chart_dots(const Chart *chart, const Trace *trace, const char *class_name) {
    EACH (cell, trace->cells) {
        chart_dot(chart, class_name, middle_of(chart, trace, cell), cell->greatest,
                  trace->cells.count > 100 ? 3 : 4.5);
    }
}

static void say_interval(Page *page, const Period *period, Time width) {
    if (period->style.unit) {
        buffer_format(&page->words, "in each interval of %s",
                      NUMBER((double)width / (double)period->style.unit));
    } else {
        buffer_format(&page->words, "in each %s", SPAN(width));
    }
}

void chart_counts(Page *page, const Period *period, Trace *trace, const char *title,
                  const char *class_name) {
    double length = period_place(period, period->last);
    Time width = length > 0 ? 1 : SECOND;
    while (length / time_in_seconds(width) > MAX_BARS) {
        width = width_after(width);
    }
    trace_widen(trace, width);
    Chart chart = {page, .y = {0, 1}, .height = 80, .period = period, .counts = true};
    EACH (cell, trace->cells) {
        range_include(&chart.y, (double)cell->count);
    }
    say_interval(page, period, trace->width);
    figure_open(page, title);
    chart_open(&chart);
    double breadth = length > 0 ? 0.85 * time_in_seconds(trace->width) : 0.02;
    chart.x = length > 0 ? chart.x : (Range){-0.5, 0.5};
    page_add(page, "<g class=\"%s\">", class_name);
    chart_path_open(&chart, "bars");
    EACH (cell, trace->cells) {
        /* A bar that the edge cuts off keeps some width. */
        double start = period_place(period, cell->start);
        double left = fmin(fmax(start, 0), chart.x.high - breadth / 4);
        double right = fmax(start + breadth, left + breadth / 4);
        double top = fmax((double)cell->count, chart.y.high / 40);
        chart_path_to(&chart, left, 0);
        chart_path_to(&chart, left, top);
        chart_path_to(&chart, right, top);
        chart_path_to(&chart, right, 0);
        chart.is_path_empty = true;
    }
    chart_path_close(&chart);
    page_add(page, "</g>");
    chart_close(&chart);
}
