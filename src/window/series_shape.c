/* Lays out the states that the statistics of a series need, once for a rule. */
#include "window/series.h"

#include <assert.h>

static bool is_partial(const Accumulation *accumulation) {
    return accumulation->accumulator->merge != NULL;
}

/* The one that serves the statistic, or null. */
static Accumulation *accumulation_for(const SeriesShape *shape, const Statistic *statistic) {
    const Accumulator *wanted = aggregate_of(statistic)->accumulator;
    EACH (known, shape->accumulations) {
        if (known->accumulator == wanted && (wanted->is_shared || known->statistic == statistic)) {
            return known;
        }
    }
    return NULL;
}

static bool goes_before(const Accumulation *a, const Accumulation *b) {
    return is_partial(a) &&
           (!is_partial(b) || a->accumulator->saved_order < b->accumulator->saved_order);
}

static void add_accumulation(SeriesShape *shape, Accumulation wanted) {
    Accumulation *known = accumulation_for(shape, wanted.statistic);
    if (known) {
        *known = wanted.size > known->size ? wanted : *known;
        return;
    }
    ARRAY_PUSH(shape->ev->cx, shape->accumulations, wanted);
    Accumulation *place = &ARRAY_LAST(shape->accumulations);
    for (; place > shape->accumulations.items && goes_before(&wanted, place - 1); place--) {
        *place = place[-1];
    }
    *place = wanted;
}

static SeriesForm form_of(const SeriesShape *shape) {
    if (shape->accumulations.count != 1) {
        return shape->accumulations.count == 0 && !shape->is_numeric ? SERIES_COUNT : SERIES_ANY;
    }
    const Accumulator *only = shape->accumulations.items[0].accumulator;
    return only == &sum_accumulator        ? SERIES_SUM
           : only == &variance_accumulator ? SERIES_VARIANCE
                                           : SERIES_ANY;
}

SeriesShape series_shape_for(Evaluator *ev, const SeriesPlan *plan, AggregateUse use) {
    SeriesShape shape = {ev, plan, .is_numeric = plan->is_numeric, .evicts = use == USE_SLIDING,
                         .picks_value = true};
    EACH (statistic, plan->statistics) {
        const AggregateFunction *aggregate = aggregate_of(statistic);
        assert(plan->is_numeric == ((aggregate->traits & READS_NUMBERS) != 0));
        shape.by_component |= (aggregate->traits & BY_COMPONENT) != 0;
        shape.picks_value &= (aggregate->traits & PICKS_VALUE) != 0;
        if (aggregate->accumulator) {
            add_accumulation(&shape, statistic_accumulation(ev, statistic, use));
        }
    }
    size_t size = 0;
    EACH (accumulation, shape.accumulations) {
        accumulation->offset = (uint32_t)size;
        size += accumulation->size;
        shape.partial_count += is_partial(accumulation);
        shape.partials_size = is_partial(accumulation) ? size : shape.partials_size;
    }
    EACH (statistic, plan->statistics) {
        ARRAY_PUSH(ev->cx, shape.readouts,
                   (Readout){aggregate_of(statistic), statistic,
                             accumulation_for(&shape, statistic), statistic->slot});
    }
    shape.form = form_of(&shape);
    shape.direct_kinds = shape.evicts       ? 0
                         : shape.is_numeric ? 1U << VALUE_INTEGER | 1U << VALUE_REAL
                                            : ~(1U << VALUE_NULL | 1U << VALUE_LIST);
    shape.row_size = sizeof(SeriesRow) + (shape.evicts ? shape.partials_size : 0);
    shape.state_size = sizeof(Series) + size;
    shape.merged = memory_zeroed(ev->cx, shape.partials_size);
    return shape;
}
