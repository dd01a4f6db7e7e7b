/* The statistics of lists, component by component. While a series' window holds a list, it has a
 * series of the same shape for each component, which holds the same rows.
 *
 * A single number stands for all components. So a component starts as a copy of its series, in
 * O(window), and from then on each operation costs as much for each component as for the series. */
#ifndef WINDOW_COMPONENTS_H
#define WINDOW_COMPONENTS_H

#include "window/series.h"

/* Each of these three is the number of a row, plus 1; so the row has left if it is at most the
 * series' `left`. */
typedef struct Components {
    uint64_t last_list, last_of_numbers;
    uint64_t last_of_other_length;
    uint32_t length, other_length; /* the former is that of the last list */
    ARRAY(Series *) series;
} Components;

/* Before the series itself takes the value. */
void components_add(const SeriesShape *shape, Series *series, Value value, Time time);
/* After the series itself has evicted a row. */
void components_evict(const SeriesShape *shape, Series *series);

/* Whether they give the results. If all lists hold text, min and max take them whole. */
static inline bool components_decide(const Series *series) {
    return series->components->last_of_numbers > series->left;
}

/* A list, or null if the lists in the window differ in length. */
Value components_result(const SeriesShape *shape, const Series *series, const Readout *readout);

void components_destroy(const SeriesShape *shape, Series *series);
void components_serialize(const SeriesShape *shape, Series *series, Snapshot *s);

#endif
