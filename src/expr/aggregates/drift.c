/* slope, ewma and cusum, which follow values through time. Each operation is O(1). */
#include "expr/aggregates/aggregate.h"
#include "expr/aggregates/sums.h"

/* The spread of times, the mean of the values, and the sum of the products of both's deviations. */
typedef struct Trendline {
    RunningVariance times;
    double mean, products;
} Trendline;

static Trendline trendline_merged(Trendline a, Trendline b) {
    if (a.times.count == 0 || b.times.count == 0) {
        return a.times.count == 0 ? b : a;
    }
    RunningVariance times = variance_merged(a.times, b.times);
    double shift = (b.mean - a.mean) * (b.times.count / times.count);
    return (Trendline){times, a.mean + shift,
                       a.products + b.products +
                           (b.times.mean - a.times.mean) * shift * a.times.count};
}

static void trendline_add(const Accumulation *self, void *state, Value number, ValuePlace place) {
    Trendline *line = state;
    Trendline point = {{1, time_in_seconds(place.elapsed), 0}, double_in(number), 0};
    (void)self;
    *line = trendline_merged(*line, point);
}

static void trendline_merge(const Accumulation *self, void *merged, const void *older,
                            const void *newer) {
    (void)self;
    *(Trendline *)merged = trendline_merged(*(const Trendline *)older, *(const Trendline *)newer);
}

static const Accumulator trendline_accumulator = {sizeof(Trendline), .is_shared = true,
                                                  .saved_order = 4, .add = trendline_add,
                                                  .merge = trendline_merge};

static Value slope_result(const Accumulation *self, const Statistic *statistic, void *state,
                          const ValueTotals *totals) {
    const Trendline *line = state;
    (void)self, (void)statistic, (void)totals;
    return value_real(line->products / line->times.squares);
}

const AggregateFunction slope_aggregate = {&trendline_accumulator, slope_result,
                                           .traits = OF_NUMBERS | NEEDS_TIME};

/* cusum has both, and ewma only the first. */
typedef struct DriftLevels {
    double upper, lower;
} DriftLevels;

static void ewma_add(const Accumulation *self, void *state, Value number, ValuePlace place) {
    DriftLevels *levels = state;
    double alpha = place.rank == 0 ? 1 : real_in(self->statistic->parameters[0]);
    levels->upper += alpha * (double_in(number) - levels->upper);
}

static const Accumulator ewma_accumulator = {sizeof(DriftLevels), .add = ewma_add};

static Value ewma_result(const Accumulation *self, const Statistic *statistic, void *state,
                         const ValueTotals *totals) {
    (void)self, (void)statistic, (void)totals;
    return value_real(((const DriftLevels *)state)->upper);
}

static const char *ewma_fault(const Value *parameters) {
    return is_number_between(parameters[0], 0, 1) && real_in(parameters[0]) > 0
               ? NULL
               : "alpha is above 0 and at most 1";
}

const AggregateFunction ewma_aggregate = {
    &ewma_accumulator, ewma_result, OF_NUMBERS | KEEPS_UNIT | NEEDS_ORDER, .fault = ewma_fault};

static void cusum_add(const Accumulation *self, void *state, Value number, ValuePlace place) {
    DriftLevels *levels = state;
    double excess = double_in(number) - real_in(self->statistic->parameters[0]);
    double slack = real_in(self->statistic->parameters[1]);
    (void)place;
    levels->upper = fmax(0, levels->upper + excess - slack);
    levels->lower = fmax(0, levels->lower - excess - slack);
}

static const Accumulator cusum_accumulator = {sizeof(DriftLevels), .add = cusum_add};

static Value cusum_result(const Accumulation *self, const Statistic *statistic, void *state,
                          const ValueTotals *totals) {
    const DriftLevels *levels = state;
    (void)self, (void)statistic, (void)totals;
    return value_real(fmax(levels->upper, levels->lower));
}

static const char *cusum_fault(const Value *parameters) {
    return value_is_number(parameters[0]) && is_number_between(parameters[1], 0, INFINITY)
               ? NULL
               : "the target is a number, and the slack a number that is not negative";
}

const AggregateFunction cusum_aggregate = {&cusum_accumulator, cusum_result,
                                           OF_NUMBERS | NEEDS_ORDER, .fault = cusum_fault};
