#include "window/extras.h"

#include "window/fold.h"
#include "window/ranks.h"
#include "window/tally.h"

size_t extra_size(const Statistic *statistic) {
    switch (statistic->aggregate) {
    case AGGREGATE_DEFINED:
        return sizeof(Fold);
    case AGGREGATE_COUNT_DISTINCT:
        return sizeof(Table);
    case AGGREGATE_DISTINCT:
    case AGGREGATE_COUNTS:
    case AGGREGATE_DISTRIBUTION:
        return sizeof(Tally);
    case AGGREGATE_MEDIAN:
    case AGGREGATE_QUANTILE:
        return sizeof(Ranks *);
    case AGGREGATE_HISTOGRAM:
        return sizeof(int64_t) * (statistic->parameters->length + 1);
    case AGGREGATE_EWMA:
    case AGGREGATE_CUSUM:
        return 2 * sizeof(double);
    default:
        return 0;
    }
}

static Fold *fold_in(const Evaluator *ev, const Statistic *statistic, Fold *fold) {
    if (!fold->definition) {
        fold->definition = definition_named(ev->program, text_in(statistic->parameters[0]));
    }
    return fold;
}

void extra_change(const SeriesShape *shape, const Statistic *statistic, void *state, Value value,
                  int change, uint64_t count) {
    Evaluator *ev = shape->ev;
    Context *cx = ev->cx;
    const Value *parameters = statistic->parameters;
    double *levels = state;
    switch (statistic->aggregate) {
    case AGGREGATE_DEFINED:
        if (change > 0) {
            fold_add(ev, fold_in(ev, statistic, state), value, shape->evicts);
        } else {
            fold_drop_oldest(ev, fold_in(ev, statistic, state));
        }
        break;
    case AGGREGATE_COUNT_DISTINCT:
        bag_change(cx, state, value, change);
        break;
    case AGGREGATE_MEDIAN:
    case AGGREGATE_QUANTILE:
        (change > 0 ? ranks_add : ranks_remove)(cx, state, value);
        break;
    case AGGREGATE_HISTOGRAM:
        ((int64_t *)state)[histogram_bin(parameters[0], real_in(value))] += change;
        break;
    case AGGREGATE_EWMA:
        *levels += (count == 0 ? 1 : real_in(parameters[0])) * (real_in(value) - *levels);
        break;
    case AGGREGATE_CUSUM:
        levels[0] =
            fmax(0, levels[0] + (real_in(value) - real_in(parameters[0])) - real_in(parameters[1]));
        levels[1] =
            fmax(0, levels[1] - (real_in(value) - real_in(parameters[0])) - real_in(parameters[1]));
        break;
    default:
        tally_change(cx, state, statistic->aggregate, value, change);
    }
}

static Value shares_of(Evaluator *ev, const int64_t *bins, size_t bin_count, uint64_t count) {
    Value *shares = ARENA_ARRAY(&ev->arena, Value, bin_count);
    for (size_t i = 0; i < bin_count; i++) {
        shares[i] = value_real((double)bins[i] / (double)count);
    }
    return value_list(shares, bin_count);
}

Value extra_result(Evaluator *ev, const Statistic *statistic, void *state, uint64_t count) {
    const double *levels = state;
    switch (statistic->aggregate) {
    case AGGREGATE_DEFINED:
        return fold_result(ev, fold_in(ev, statistic, state));
    case AGGREGATE_COUNT_DISTINCT:
        return value_integer((int64_t)((const Table *)state)->count);
    case AGGREGATE_MEDIAN:
        return ranks_quantile(*(Ranks **)state, 0.5);
    case AGGREGATE_QUANTILE:
        return ranks_quantile(*(Ranks **)state, real_in(statistic->parameters[0]));
    case AGGREGATE_HISTOGRAM:
        return shares_of(ev, state, statistic->parameters->length + 1, count);
    case AGGREGATE_EWMA:
        return value_real(*levels);
    case AGGREGATE_CUSUM:
        return value_real(fmax(levels[0], levels[1]));
    default:
        return tally_result(state, statistic->aggregate, count);
    }
}

void extra_destroy(Context *cx, const Statistic *statistic, void *state) {
    Aggregate aggregate = statistic->aggregate;
    if (aggregate == AGGREGATE_DEFINED) {
        fold_destroy(cx, state);
    } else if (aggregate == AGGREGATE_COUNT_DISTINCT) {
        bag_destroy(cx, state);
    } else if (aggregate == AGGREGATE_MEDIAN || aggregate == AGGREGATE_QUANTILE) {
        ranks_destroy(cx, *(Ranks **)state);
    } else if (aggregate < AGGREGATE_SUM) {
        tally_destroy(cx, state, aggregate);
    }
}

void extra_serialize(const Statistic *statistic, void *state, Snapshot *s) {
    Aggregate aggregate = statistic->aggregate;
    if (aggregate == AGGREGATE_DEFINED) {
        fold_serialize(state, s);
    } else if (aggregate == AGGREGATE_COUNT_DISTINCT) {
        bag_serialize(state, s);
    } else if (aggregate == AGGREGATE_MEDIAN || aggregate == AGGREGATE_QUANTILE) {
        ranks_serialize(state, s);
    } else if (aggregate < AGGREGATE_SUM) {
        tally_serialize(state, aggregate, s);
    } else {
        snapshot_words(s, state, extra_size(statistic) / sizeof(uint64_t));
    }
}
