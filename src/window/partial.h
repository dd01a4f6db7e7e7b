/* What is known of a stretch of values, in a form to which a value can be added at either end and
 * two of which can be merged. Nothing is ever subtracted, so nothing drifts.
 *
 * A partial is a row of doubles with only the parts that a series needs. A zeroed one is empty. */
#ifndef WINDOW_PARTIAL_H
#define WINDOW_PARTIAL_H

#include "expr/aggregates/aggregate.h"

typedef enum Part {
    PART_SPREAD,
    PART_SUM,
    PART_MOMENTS,
    PART_SLOPE,
    /* Each of these is one of the values. */
    PART_FIRST,
    PART_LAST,
    PART_MIN,
    PART_MAX,
    PART_COUNT,
} Part;

#define PART_BIT(part) (1U << (part))
#define CHOICE_PARTS (PART_BIT(PART_COUNT) - PART_BIT(PART_FIRST))

typedef struct PartialShape {
    unsigned parts;
    uint32_t offsets[PART_COUNT];
    uint32_t moment_count, width;
} PartialShape;

/* The spread of times, the mean of the values, and the sum of the products of both's deviations. */
typedef struct Trendline {
    RunningVariance times;
    double mean, products;
} Trendline;

static inline Trendline trendline_merged(Trendline a, Trendline b) {
    if (a.times.count == 0 || b.times.count == 0) {
        return a.times.count == 0 ? b : a;
    }
    RunningVariance times = variance_merged(a.times, b.times);
    double shift = (b.mean - a.mean) * (b.times.count / times.count);
    return (Trendline){times, a.mean + shift,
                       a.products + b.products +
                           (b.times.mean - a.times.mean) * shift * a.times.count};
}

static inline void *partial_part(const PartialShape *shape, double *partial, Part part) {
    return partial + shape->offsets[part];
}

/* Whether the newer of two values, either of which may be null, is the one that the part keeps. */
static inline bool newer_is_chosen(Evaluator *ev, Part part, Value older, Value newer) {
    if (older.kind == VALUE_NULL || newer.kind == VALUE_NULL) {
        return older.kind == VALUE_NULL;
    }
    return part == PART_LAST ||
           (part != PART_FIRST && is_more_extreme(ev, newer, older, part == PART_MIN ? -1 : 1));
}

/* Adds a number to the parts that are not choices. `parts` is the shape's, given apart so that a
 * caller can make it a constant. */
ALWAYS_INLINE void partial_add_number(const PartialShape *shape, unsigned parts, double *partial,
                                      double number, double seconds) {
    if (parts & PART_BIT(PART_SPREAD)) {
        /* Welford's step, on a RunningVariance's three members. */
        double gap = number - partial[1];
        double shift = gap * (1 / (partial[0] + 1));
        partial[2] += gap * (shift * partial[0]);
        partial[1] += shift;
        partial[0]++;
    }
    if (parts & PART_BIT(PART_SUM)) {
        partial[shape->offsets[PART_SUM]] += number;
    }
    double power = 1;
    for (uint32_t k = 0; parts & PART_BIT(PART_MOMENTS) && k < shape->moment_count; k++) {
        power *= number;
        partial[shape->offsets[PART_MOMENTS] + k] += power;
    }
    if (parts & PART_BIT(PART_SLOPE)) {
        Trendline *line = partial_part(shape, partial, PART_SLOPE);
        *line = trendline_merged(*line, (Trendline){{1, seconds, 0}, number, 0});
    }
}

#endif
