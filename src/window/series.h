/* A window on one expression's values, and its statistics, at amortised O(1) for each value.
 *
 *     left          split         entered       appended
 *      | front stack  | back stack  | pending     |
 *
 * Each row of the front has the partial from itself to the split, and one partial stands for the
 * whole back, so a result merges two. When the front runs out, the back is turned into it. Counts
 * and integers are exact, and are simply subtracted. */
#ifndef WINDOW_SERIES_H
#define WINDOW_SERIES_H

#include "ir/window.h"
#include "value/snapshot.h"
#include "window/partial.h"

__extension__ typedef __int128 WideInteger __attribute__((aligned(8)));

typedef struct SeriesShape {
    Evaluator *ev;
    const SeriesPlan *plan;
    PartialShape partial;
    bool evicts;          /* otherwise only pending values are kept */
    bool has_extras;      /* statistics with a state of their own */
    bool has_only_spread; /* avg, variance and stddev */
    uint32_t *extra_offsets;
    size_t row_size, state_size;
} SeriesShape;

typedef struct SeriesRow {
    Value value;
    Time time;
    double partial[];
} SeriesRow;

/* `state_size` bytes; zeroed ones are an empty series. */
typedef struct Series {
    char *ring;
    uint64_t mask;
    uint64_t left, split, entered, appended;
    uint64_t count, real_count; /* of the values in the window that are not null */
    WideInteger integer_sum;
    Time origin; /* from which a slope's times count */
    double back[];
} Series;

SeriesShape series_shape(Evaluator *ev, const SeriesPlan *plan, bool evicts);
void series_destroy(const SeriesShape *shape, Series *series); /* and leaves it empty */

void series_serialize(const SeriesShape *shape, Series *series, Snapshot *s);

/* A value is appended, then admitted to the window, then evicted. */
void series_append(const SeriesShape *shape, Series *series, Value value, Time time);
void series_admit(const SeriesShape *shape, Series *series);
void series_evict(const SeriesShape *shape, Series *series);

/* Puts each statistic in its slot. Lists and maps last until the series changes. */
void series_results(const SeriesShape *shape, Series *series, Value *slots);

/* Takes the evaluator's row into a sliding window, and gives the results for it. */
void series_slide(const SeriesShape *shape, Series *series, const SlidingPlan *plan);

static inline SeriesRow *series_row(const SeriesShape *shape, const Series *series,
                                    uint64_t index) {
    return (SeriesRow *)(series->ring + (index & series->mask) * shape->row_size);
}

#endif
