/* Aggregates of a list, such as a repeated step's values. */
#include "expr/aggregates/aggregate.h"

#include "expr/arithmetic.h"
#include "expr/function.h"
#include "value/identity.h"

typedef struct Sample {
    Evaluator *ev;
    Value *values; /* none is null */
    size_t count;
} Sample;

Value interpolated(Value below, Value above, double share) {
    if (share == 0 || identical(below, above)) {
        return below;
    }
    return value_real(real_in(below) + (real_in(above) - real_in(below)) * share);
}

uint32_t histogram_bin(Value edges, double number) {
    uint32_t low = 0;
    for (uint32_t high = edges.length; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (real_in(edges.items[middle]) <= number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_number_in(Value value, double low, double high) {
    return value_is_number(value) && real_in(value) >= low && real_in(value) <= high;
}

static bool are_ascending_numbers(Value list) {
    for (uint32_t i = 0; list.kind == VALUE_LIST && i < list.length; i++) {
        if (!value_is_number(list.items[i]) ||
            (i > 0 && real_in(list.items[i - 1]) >= real_in(list.items[i]))) {
            return false;
        }
    }
    return list.kind == VALUE_LIST && list.length > 0;
}

const char *aggregate_fault(Aggregate aggregate, const Value *parameters) {
    switch (aggregate) {
    case AGGREGATE_QUANTILE:
        return is_number_in(parameters[0], 0, 1) ? NULL : "a quantile is from 0 to 1, such as 0.95";
    case AGGREGATE_MOMENTS:
        return parameters[0].kind == VALUE_INTEGER && is_number_in(parameters[0], 1, MAX_MOMENTS)
                   ? NULL
                   : "the number of moments is a whole number from 1 to 16";
    case AGGREGATE_HISTOGRAM:
        return are_ascending_numbers(parameters[0])
                   ? NULL
                   : "a histogram's edges are a list of ascending numbers, such as [10, 100]";
    case AGGREGATE_EWMA:
        return is_number_in(parameters[0], 0, 1) && real_in(parameters[0]) > 0
                   ? NULL
                   : "alpha is above 0 and at most 1";
    case AGGREGATE_CUSUM:
        return value_is_number(parameters[0]) && is_number_in(parameters[1], 0, INFINITY)
                   ? NULL
                   : "the target is a number, and the slack a number that is not negative";
    default:
        return NULL;
    }
}

static bool is_other_text(Evaluator *ev, Value value) {
    return value.kind == VALUE_TEXT && number_meant(ev, value).kind == VALUE_NULL;
}

bool is_more_extreme_in_full(Evaluator *ev, Value value, Value rival, int sign) {
    bool is_text = is_other_text(ev, value);
    if (is_text == is_other_text(ev, rival)) {
        return identity_compare(value, rival) * sign > 0;
    }
    evaluator_note_mismatch(ev, is_text ? value : rival);
    return !is_text;
}

static Value extreme_of(Sample sample, int sign) {
    Value best = sample.values[0];
    for (size_t i = 1; i < sample.count; i++) {
        best = is_more_extreme(sample.ev, sample.values[i], best, sign) ? sample.values[i] : best;
    }
    return best;
}

static Value tally_of(Sample sample, Aggregate aggregate) {
    sort_items(sample.values, sample.count, sizeof(Value), identity_order);
    Value *items = ARENA_ARRAY(&sample.ev->arena, Value, 2 * sample.count);
    size_t length = 0;
    for (size_t begin = 0, end = 0; begin < sample.count; begin = end) {
        while (end < sample.count && identical(sample.values[begin], sample.values[end])) {
            end++;
        }
        items[length++] = identity_plain(sample.values[begin]);
        if (aggregate == AGGREGATE_COUNTS) {
            items[length++] = value_integer((int64_t)(end - begin));
        } else if (aggregate == AGGREGATE_DISTRIBUTION) {
            items[length++] = value_real((double)(end - begin) / (double)sample.count);
        }
    }
    return aggregate == AGGREGATE_COUNT_DISTINCT ? value_integer((int64_t)length)
           : aggregate == AGGREGATE_DISTINCT     ? value_list(items, length)
                                                 : value_of_items(VALUE_MAP, items, length / 2);
}

static Value sum_of(Sample sample) {
    Value sum = value_integer(0);
    for (size_t i = 0; i < sample.count; i++) {
        sum = calculate(sample.ev, ADD, &sum, &sample.values[i]);
    }
    return sum;
}

static Value variance_of(Sample sample, Aggregate aggregate) {
    RunningVariance spread = {0};
    for (size_t i = 0; i < sample.count; i++) {
        spread = variance_merged(spread, (RunningVariance){1, real_in(sample.values[i]), 0});
    }
    Value sum = aggregate == AGGREGATE_AVG ? sum_of(sample) : value_null();
    if (sum.kind == VALUE_INTEGER) {
        return value_real((double)sum.integer / spread.count);
    }
    return variance_result(spread, aggregate);
}

static Value quantile_of(Sample sample, double share) {
    sort_items(sample.values, sample.count, sizeof(Value), identity_order);
    double place = share * (double)(sample.count - 1);
    return interpolated(sample.values[(size_t)place], sample.values[(size_t)ceil(place)],
                        place - floor(place));
}

/* Moments and histograms are both lists of sums, divided by the count. */
static Value means_of(Sample sample, Aggregate aggregate, Value parameter) {
    bool is_histogram = aggregate == AGGREGATE_HISTOGRAM;
    size_t length = is_histogram ? parameter.length + 1 : (size_t)parameter.integer;
    Value *means = ARENA_ZEROED(&sample.ev->arena, Value, length);
    for (size_t i = 0; i < sample.count; i++) {
        double x = real_in(sample.values[i]);
        if (is_histogram) {
            means[histogram_bin(parameter, x)].real++;
            continue;
        }
        double power = 1;
        for (size_t k = 0; k < length; k++) {
            power *= x;
            means[k].real += power;
        }
    }
    for (size_t k = 0; k < length; k++) {
        means[k] = value_real(means[k].real / (double)sample.count);
    }
    return value_list(means, length);
}

static Sample sample_of(const Call *call) {
    Value list = value_as_list(call->arguments);
    Sample sample = {call->ev, ARENA_ARRAY(&call->ev->arena, Value, list.length), 0};
    for (uint32_t i = 0; i < list.length; i++) {
        Value item = list.items[i];
        item = call->variant >= AGGREGATE_SUM ? as_number(call->ev, item) : item;
        if (item.kind != VALUE_NULL) {
            sample.values[sample.count++] = item;
        }
    }
    return sample;
}

static Value of_list(const Call *call) {
    Aggregate aggregate = call->variant;
    Sample sample = sample_of(call);
    if (aggregate == AGGREGATE_COUNT) {
        return value_integer((int64_t)sample.count);
    }
    if (sample.count == 0 && aggregate != AGGREGATE_COUNT_DISTINCT &&
        aggregate != AGGREGATE_DISTINCT) {
        return value_null();
    }
    switch (aggregate) {
    case AGGREGATE_FIRST:
    case AGGREGATE_LAST:
        return sample.values[aggregate == AGGREGATE_FIRST ? 0 : sample.count - 1];
    case AGGREGATE_MIN:
    case AGGREGATE_MAX:
        return extreme_of(sample, aggregate == AGGREGATE_MIN ? -1 : 1);
    case AGGREGATE_SUM:
        return sum_of(sample);
    case AGGREGATE_AVG:
    case AGGREGATE_VARIANCE:
    case AGGREGATE_STDDEV:
        return variance_of(sample, aggregate);
    case AGGREGATE_MEDIAN:
    case AGGREGATE_QUANTILE:
        return quantile_of(sample, call->count > 1 ? real_in(call->arguments[1]) : 0.5);
    case AGGREGATE_MOMENTS:
    case AGGREGATE_HISTOGRAM:
        return means_of(sample, aggregate, call->arguments[1]);
    default:
        return tally_of(sample, aggregate);
    }
}

#define AGGREGATE(name, arguments, run, kind) \
    { name, arguments, arguments, run, kind, .traits = SEES_NULL | IS_AGGREGATE }

/* Those without `run` have no meaning for a list. */
const Function aggregate_functions[] = {
    AGGREGATE("count", 1, of_list, AGGREGATE_COUNT),
    AGGREGATE("first", 1, of_list, AGGREGATE_FIRST),
    AGGREGATE("last", 1, of_list, AGGREGATE_LAST),
    AGGREGATE("min", 1, of_list, AGGREGATE_MIN),
    AGGREGATE("max", 1, of_list, AGGREGATE_MAX),
    AGGREGATE("count_distinct", 1, of_list, AGGREGATE_COUNT_DISTINCT),
    AGGREGATE("distinct", 1, of_list, AGGREGATE_DISTINCT),
    AGGREGATE("counts", 1, of_list, AGGREGATE_COUNTS),
    AGGREGATE("distribution", 1, of_list, AGGREGATE_DISTRIBUTION),
    AGGREGATE("sum", 1, of_list, AGGREGATE_SUM),
    AGGREGATE("avg", 1, of_list, AGGREGATE_AVG),
    AGGREGATE("variance", 1, of_list, AGGREGATE_VARIANCE),
    AGGREGATE("stddev", 1, of_list, AGGREGATE_STDDEV),
    AGGREGATE("median", 1, of_list, AGGREGATE_MEDIAN),
    AGGREGATE("quantile", 2, of_list, AGGREGATE_QUANTILE),
    AGGREGATE("moments", 2, of_list, AGGREGATE_MOMENTS),
    AGGREGATE("histogram", 2, of_list, AGGREGATE_HISTOGRAM),
    AGGREGATE("slope", 1, NULL, AGGREGATE_SLOPE),
    AGGREGATE("ewma", 2, NULL, AGGREGATE_EWMA),
    AGGREGATE("cusum", 3, NULL, AGGREGATE_CUSUM),
    {0},
};

const char *statistic_name(const Statistic *statistic) {
    return statistic->aggregate == AGGREGATE_DEFINED
               ? "(host)"
               : aggregate_functions[statistic->aggregate].name;
}
