/* count, sum, avg, variance, stddev and moments. Their states are partials of a few doubles, and
 * each operation is O(1). */
#include "expr/aggregates/sums.h"

#include "expr/aggregates/aggregate.h"

enum { MAX_MOMENTS = 16 };

static Value count_result(const Accumulation *self, const Statistic *statistic, void *state,
                          const ValueTotals *totals) {
    (void)self, (void)statistic, (void)state;
    return value_integer((int64_t)totals->count);
}

const AggregateFunction count_aggregate = {NULL, count_result, ANSWERS_EMPTY,
                                           .over_trends = TRENDS_COUNT};

/* The state is the sums of the first powers: of one for sum, and of several for moments. */
static void powers_add(const Accumulation *self, void *state, Value number, ValuePlace place) {
    double *sums = state;
    double power = 1;
    (void)place;
    for (size_t k = 0; k < self->size / sizeof(double); k++) {
        power *= double_in(number);
        sums[k] += power;
    }
}

static void powers_merge(const Accumulation *self, void *merged, const void *older,
                         const void *newer) {
    for (size_t k = 0; k < self->size / sizeof(double); k++) {
        ((double *)merged)[k] = ((const double *)older)[k] + ((const double *)newer)[k];
    }
}

const Accumulator sum_accumulator = {sizeof(double), .is_shared = true, .saved_order = 2,
                                     .add = powers_add, .merge = powers_merge};

static Value sum_result(const Accumulation *self, const Statistic *statistic, void *state,
                        const ValueTotals *totals) {
    WideInteger sum = totals->integer_sum;
    (void)self, (void)statistic;
    if (totals->real_count > 0) {
        return value_real(*(double *)state);
    }
    return sum == (int64_t)sum ? value_integer((int64_t)sum) : value_real((double)sum);
}

const AggregateFunction sum_aggregate = {&sum_accumulator, sum_result, OF_NUMBERS | KEEPS_UNIT,
                                         .over_trends = TRENDS_SUM};

static size_t moments_size(const Statistic *statistic) {
    return (size_t)statistic->parameters[0].integer * sizeof(double);
}

static const Accumulator moments_accumulator = {.size_of = moments_size,
                                                .is_shared = true,
                                                .saved_order = 3,
                                                .add = powers_add,
                                                .merge = powers_merge};

static Value moments_result(const Accumulation *self, const Statistic *statistic, void *state,
                            const ValueTotals *totals) {
    size_t count = (size_t)statistic->parameters[0].integer;
    Value *moments = ARENA_ARRAY(&self->ev->arena, Value, count);
    for (size_t k = 0; k < count; k++) {
        moments[k] = value_real(((double *)state)[k] / (double)totals->count);
    }
    return value_list(moments, count);
}

static const char *moments_fault(const Value *parameters) {
    return parameters[0].kind == VALUE_INTEGER && is_number_between(parameters[0], 1, MAX_MOMENTS)
               ? NULL
               : "the number of moments is a whole number from 1 to 16";
}

const AggregateFunction moments_aggregate = {&moments_accumulator, moments_result, OF_NUMBERS,
                                             .fault = moments_fault};

/* The two formulas round differently, and a rule's rows stay the same from release to release. */
static void add_to_variance(const Accumulation *self, void *state, Value number, ValuePlace place) {
    RunningVariance *variance = state;
    (void)place;
    if (self->use == USE_LIST) {
        *variance = variance_merged(*variance, (RunningVariance){1, double_in(number), 0});
    } else {
        variance_add(variance, double_in(number));
    }
}

static void merge_variances(const Accumulation *self, void *merged, const void *older,
                            const void *newer) {
    (void)self;
    *(RunningVariance *)merged =
        variance_merged(*(const RunningVariance *)older, *(const RunningVariance *)newer);
}

const Accumulator variance_accumulator = {sizeof(RunningVariance), .is_shared = true,
                                          .saved_order = 1, .add = add_to_variance,
                                          .merge = merge_variances};

/* The mean of whole numbers is the nearest double to it. */
static Value avg_result(const Accumulation *self, const Statistic *statistic, void *state,
                        const ValueTotals *totals) {
    const RunningVariance *variance = state;
    (void)self, (void)statistic;
    if (totals->real_count > 0) {
        return value_real(variance->mean);
    }
    WideInteger sum = totals->integer_sum;
    return value_real((sum == (int64_t)sum ? (double)(int64_t)sum : (double)sum) / variance->count);
}

const AggregateFunction avg_aggregate = {&variance_accumulator, avg_result, OF_NUMBERS | KEEPS_UNIT,
                                         .over_trends = TRENDS_MEAN};

/* Of a sample, so it is not a number for a single value. */
static double sample_variance(const RunningVariance *variance) {
    return variance->count < 2 ? NAN : variance->squares / (variance->count - 1);
}

static Value variance_result(const Accumulation *self, const Statistic *statistic, void *state,
                             const ValueTotals *totals) {
    (void)self, (void)statistic, (void)totals;
    return value_real(sample_variance(state));
}

const AggregateFunction variance_aggregate = {&variance_accumulator, variance_result,
                                              .traits = OF_NUMBERS};

static Value stddev_result(const Accumulation *self, const Statistic *statistic, void *state,
                           const ValueTotals *totals) {
    (void)self, (void)statistic, (void)totals;
    return value_real(sqrt(sample_variance(state)));
}

const AggregateFunction stddev_aggregate = {&variance_accumulator, stddev_result,
                                            .traits = OF_NUMBERS | KEEPS_UNIT};
