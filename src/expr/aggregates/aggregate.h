/* The aggregates, and the arithmetic that their forms share. */
#ifndef EXPR_AGGREGATES_AGGREGATE_H
#define EXPR_AGGREGATES_AGGREGATE_H

#include "expr/convert.h"
#include "value/identity.h"

/* The `variant` of an aggregate's function. */
typedef enum Aggregate {
    AGGREGATE_DEFINED = -1, /* by the host; a statistic has its name for a parameter */
    AGGREGATE_COUNT,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_COUNT_DISTINCT,
    AGGREGATE_DISTINCT,
    AGGREGATE_COUNTS,
    AGGREGATE_DISTRIBUTION,
    /* The rest read numbers. */
    AGGREGATE_SUM,
    AGGREGATE_AVG,
    AGGREGATE_VARIANCE,
    AGGREGATE_STDDEV,
    AGGREGATE_MEDIAN,
    AGGREGATE_QUANTILE,
    AGGREGATE_MOMENTS,
    AGGREGATE_HISTOGRAM,
    AGGREGATE_SLOPE,
    AGGREGATE_EWMA,
    AGGREGATE_CUSUM,
} Aggregate;

/* The name by which signatures know its aggregate. */
const char *statistic_name(const Statistic *statistic);

enum { MAX_MOMENTS = 16 };

/* The count, mean and squared deviations of some numbers. Equal numbers give exactly 0. */
typedef struct RunningVariance {
    double count, mean, squares;
} RunningVariance;

/* Chan's formula. */
static inline RunningVariance variance_merged(RunningVariance a, RunningVariance b) {
    if (a.count == 0 || b.count == 0) {
        return a.count == 0 ? b : a;
    }
    double count = a.count + b.count;
    double gap = b.mean - a.mean;
    double shift = gap * (b.count / count);
    return (RunningVariance){count, a.mean + shift, a.squares + b.squares + gap * shift * a.count};
}

static inline Value variance_result(RunningVariance spread, Aggregate aggregate) {
    if (spread.count < (aggregate == AGGREGATE_AVG ? 1 : 2)) {
        return value_null();
    }
    if (aggregate == AGGREGATE_AVG) {
        return value_real(spread.mean);
    }
    double variance = spread.squares / (spread.count - 1);
    return value_real(aggregate == AGGREGATE_STDDEV ? sqrt(variance) : variance);
}

bool is_more_extreme_in_full(Evaluator *ev, Value value, Value rival, int sign);

/* Whether a value is below (-1) or above (1) its rival. Text that is no number loses to a number.
 */
static inline bool is_more_extreme(Evaluator *ev, Value value, Value rival, int sign) {
    return value.kind == rival.kind && value.kind < VALUE_NUMERAL
               ? identity_sign(value, rival) * sign > 0
               : is_more_extreme_in_full(ev, value, rival, sign);
}

/* The number that lies `share` of the way from `below` to `above`. */
Value interpolated(Value below, Value above, double share);

/* How many of a histogram's ascending edges are at most `number`. */
uint32_t histogram_bin(Value edges, double number);

/* Why the arguments after the first do not suit the aggregate, or null if they do. */
const char *aggregate_fault(Aggregate aggregate, const Value *parameters);

#endif
