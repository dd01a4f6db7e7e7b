#include "window/series.h"

#include "value/copy.h"
#include "window/extras.h"

enum { FIRST_RING_ROWS = 2 };

#define ONLY_SPREAD PART_BIT(PART_SPREAD)

static Part part_for(Aggregate aggregate) {
    switch (aggregate) {
    case AGGREGATE_AVG:
    case AGGREGATE_VARIANCE:
    case AGGREGATE_STDDEV:
        return PART_SPREAD;
    case AGGREGATE_SUM:
        return PART_SUM;
    case AGGREGATE_MOMENTS:
        return PART_MOMENTS;
    case AGGREGATE_SLOPE:
        return PART_SLOPE;
    case AGGREGATE_FIRST:
    case AGGREGATE_LAST:
    case AGGREGATE_MIN:
    case AGGREGATE_MAX:
        return (Part)(PART_FIRST + (aggregate - AGGREGATE_FIRST));
    default:
        return PART_COUNT;
    }
}

static PartialShape partial_shape(const SeriesPlan *plan) {
    PartialShape shape = {0};
    EACH (statistic, plan->statistics) {
        shape.parts |= PART_BIT(part_for(statistic->aggregate)) & ~PART_BIT(PART_COUNT);
        if (statistic->aggregate == AGGREGATE_MOMENTS) {
            shape.moment_count = MAX(shape.moment_count, (uint32_t)statistic->parameters->integer);
        }
    }
    size_t sizes[] = {sizeof(RunningVariance), sizeof(double), shape.moment_count * sizeof(double),
                      sizeof(Trendline)};
    for (Part part = 0; part < PART_COUNT; part++) {
        shape.offsets[part] = shape.width;
        if (shape.parts & PART_BIT(part)) {
            shape.width +=
                (uint32_t)((part < PART_FIRST ? sizes[part] : sizeof(Value)) / sizeof(double));
        }
    }
    return shape;
}

SeriesShape series_shape(Evaluator *ev, const SeriesPlan *plan, bool evicts) {
    SeriesShape shape = {ev, plan, partial_shape(plan), .evicts = evicts};
    shape.row_size = sizeof(SeriesRow) + (evicts ? shape.partial.width * sizeof(double) : 0);
    shape.state_size = sizeof(Series) + shape.partial.width * sizeof(double);
    shape.has_only_spread = true;
    shape.extra_offsets = NEW_ARRAY(ev->cx, uint32_t, plan->statistics.count);
    for (uint32_t i = 0; i < plan->statistics.count; i++) {
        size_t size = extra_size(&plan->statistics.items[i]);
        shape.extra_offsets[i] = size > 0 ? (uint32_t)shape.state_size : 0;
        shape.state_size += size;
        shape.has_extras |= size > 0;
        shape.has_only_spread &= part_for(plan->statistics.items[i].aggregate) == PART_SPREAD;
    }
    return shape;
}

/* The back owns the values that it has chosen, since their rows may not be kept. */
ALWAYS_INLINE void empty_back(const SeriesShape *shape, unsigned parts, Series *series) {
    for (Part part = PART_FIRST; parts & CHOICE_PARTS && part < PART_COUNT; part++) {
        if (parts & PART_BIT(part)) {
            value_disown(shape->ev->cx,
                         *(Value *)partial_part(&shape->partial, series->back, part));
        }
    }
    memset(series->back, 0, shape->partial.width * sizeof(double));
}

void series_destroy(const SeriesShape *shape, Series *series) {
    Context *cx = shape->ev->cx;
    for (uint64_t i = shape->evicts ? series->left : series->entered; i < series->appended; i++) {
        value_disown(cx, series_row(shape, series, i)->value);
    }
    for (uint32_t i = 0; i < shape->plan->statistics.count; i++) {
        if (shape->extra_offsets[i]) {
            extra_destroy(cx, &shape->plan->statistics.items[i],
                          (char *)series + shape->extra_offsets[i]);
        }
    }
    empty_back(shape, shape->partial.parts, series);
    memory_free(cx, series->ring, (series->mask + 1) * shape->row_size);
    memset(series, 0, shape->state_size);
}

static NOT_INLINE void grow_ring(const SeriesShape *shape, Series *series, uint64_t oldest) {
    Series old = *series;
    uint64_t capacity = old.ring ? 2 * (old.mask + 1) : FIRST_RING_ROWS;
    series->ring = memory_allocate(shape->ev->cx, capacity * shape->row_size);
    series->mask = capacity - 1;
    for (uint64_t i = oldest; i < old.appended; i++) {
        memcpy(series_row(shape, series, i), series_row(shape, &old, i), shape->row_size);
    }
    memory_free(shape->ev->cx, old.ring, (old.mask + 1) * shape->row_size);
}

ALWAYS_INLINE void append(const SeriesShape *shape, Series *series, Value value, Time time) {
    uint64_t oldest = shape->evicts ? series->left : series->entered;
    if (UNLIKELY(series->appended - oldest > series->mask || !series->ring)) {
        grow_ring(shape, series, oldest);
    }
    value = shape->plan->is_numeric      ? as_number(shape->ev, value)
            : value.kind < VALUE_NUMERAL ? value
                                         : value_own(shape->ev->cx, value);
    SeriesRow *row = series_row(shape, series, series->appended++);
    row->value = value;
    row->time = time;
}

static NOT_INLINE void change_extras(const SeriesShape *shape, Series *series, Value value,
                                     int change) {
    for (uint32_t i = 0; i < shape->plan->statistics.count; i++) {
        if (shape->extra_offsets[i]) {
            extra_change(shape, &shape->plan->statistics.items[i],
                         (char *)series + shape->extra_offsets[i], value, change, series->count);
        }
    }
}

ALWAYS_INLINE void change_counts(const SeriesShape *shape, Series *series, Value value,
                                 int change) {
    if (shape->has_extras) {
        change_extras(shape, series, value, change);
    }
    series->count += (uint64_t)change;
    if (value.kind == VALUE_INTEGER) {
        series->integer_sum += (WideInteger)value.integer * change;
    } else {
        series->real_count += (uint64_t)change;
    }
}

ALWAYS_INLINE void add_number(const SeriesShape *shape, unsigned parts, const Series *series,
                              double *partial, const SeriesRow *row) {
    if (parts & ~CHOICE_PARTS) {
        double number =
            row->value.kind == VALUE_INTEGER ? (double)row->value.integer : row->value.real;
        double seconds = parts & PART_BIT(PART_SLOPE)
                             ? time_in_seconds(time_plus(row->time, -series->origin))
                             : 0;
        partial_add_number(&shape->partial, parts, partial, number, seconds);
    }
}

ALWAYS_INLINE void admit(const SeriesShape *shape, unsigned parts, Series *series) {
    Context *cx = shape->ev->cx;
    const SeriesRow *row = series_row(shape, series, series->entered++);
    if (row->value.kind == VALUE_NULL) {
        return;
    }
    if (parts & PART_BIT(PART_SLOPE) && series->count == 0) {
        series->origin = row->time;
    }
    change_counts(shape, series, row->value, 1);
    add_number(shape, parts, series, series->back, row);
    for (Part part = PART_FIRST; parts & CHOICE_PARTS && part < PART_COUNT; part++) {
        Value *chosen = partial_part(&shape->partial, series->back, part);
        if (parts & PART_BIT(part) && newer_is_chosen(shape->ev, part, *chosen, row->value)) {
            value_disown(cx, *chosen);
            *chosen = value_own(cx, row->value);
        }
    }
    if (!shape->evicts) {
        value_disown(cx, row->value);
    }
}

ALWAYS_INLINE void turn_back_into_front(const SeriesShape *shape, unsigned parts, Series *series) {

    empty_back(shape, parts, series);
    series->split = series->entered;
    series->origin = series_row(shape, series, series->split - 1)->time;
    if (parts == ONLY_SPREAD) {
        /* The same as below, with the running partial in registers. */
        double spread[sizeof(RunningVariance) / sizeof(double)] = {0};
        int64_t count = 0;
        for (uint64_t i = series->split; i-- > series->left;) {
            SeriesRow *row = series_row(shape, series, i);
            if (row->value.kind != VALUE_NULL) {
                spread[0] = (double)count++; /* so that the division waits for no earlier row */
                add_number(shape, parts, series, spread, row);
            }
            *(RunningVariance *)row->partial = (RunningVariance){spread[0], spread[1], spread[2]};
        }
        return;
    }
    const double *later = series->back;
    for (uint64_t i = series->split; i-- > series->left;) {
        SeriesRow *row = series_row(shape, series, i);
        later = memcpy(row->partial, later, shape->partial.width * sizeof(double));
        if (row->value.kind == VALUE_NULL) {
            continue;
        }
        add_number(shape, parts, series, row->partial, row);
        for (Part part = PART_FIRST; parts & CHOICE_PARTS && part < PART_COUNT; part++) {
            Value *chosen = partial_part(&shape->partial, row->partial, part);
            if (parts & PART_BIT(part) && !newer_is_chosen(shape->ev, part, row->value, *chosen)) {
                *chosen = row->value;
            }
        }
    }
}

static void serialize_rows(const SeriesShape *shape, Series *series, Snapshot *s) {
    uint64_t oldest = shape->evicts ? series->left : series->entered;
    uint32_t count = snapshot_count(s, series->appended - oldest);
    for (uint64_t i = oldest; i < oldest + count; i++) {
        if (s->is_loading) {
            series->appended = i;
            append(shape, series, value_null(), 0);
        }
        SeriesRow *row = series_row(shape, series, i);
        SNAPSHOT(s, row->time);
        snapshot_owned_value(s, &row->value);
    }
    series->appended = oldest + count;
}

/* The front stack is built again from its rows. The split is the same, so every bit is. */
void series_serialize(const SeriesShape *shape, Series *series, Snapshot *s) {
    SNAPSHOT(s, series->left);
    SNAPSHOT(s, series->split);
    SNAPSHOT(s, series->entered);
    serialize_rows(shape, series, s);
    uint64_t entered = series->entered;
    if (series->left > series->split || series->split > entered || entered > series->appended) {
        snapshot_fail(s);
    }
    if (s->is_loading && shape->evicts && series->left < series->split) {
        series->entered = series->split;
        turn_back_into_front(shape, shape->partial.parts, series);
        series->entered = entered;
    }
    SNAPSHOT(s, series->count);
    SNAPSHOT(s, series->real_count);
    SNAPSHOT(s, series->origin);
    snapshot_words(s, &series->integer_sum, 2);
    snapshot_words(s, series->back, shape->partial.offsets[PART_FIRST]);
    for (Part part = PART_FIRST; part < PART_COUNT; part++) {
        if (shape->partial.parts & PART_BIT(part)) {
            snapshot_owned_value(s, partial_part(&shape->partial, series->back, part));
        }
    }
    for (uint32_t i = 0; i < shape->plan->statistics.count; i++) {
        if (shape->extra_offsets[i]) {
            extra_serialize(&shape->plan->statistics.items[i],
                            (char *)series + shape->extra_offsets[i], s);
        }
    }
}

ALWAYS_INLINE void evict(const SeriesShape *shape, unsigned parts, Series *series) {
    if (UNLIKELY(series->left == series->split)) {
        turn_back_into_front(shape, parts, series);
    }
    Value value = series_row(shape, series, series->left++)->value;
    if (value.kind != VALUE_NULL) {
        change_counts(shape, series, value, -1);
    }
    if (value.kind >= VALUE_NUMERAL) {
        value_disown(shape->ev->cx, value);
    }
}

static Value sum_result(const Series *series, double real_sum) {
    WideInteger sum = series->integer_sum;
    if (series->real_count > 0) {
        return value_real(real_sum);
    }
    return sum == (int64_t)sum ? value_integer((int64_t)sum) : value_real((double)sum);
}

/* `front` may be null. */
static NOT_INLINE Value merged_result(const SeriesShape *shape, Series *series, double *front,
                                      uint32_t index) {
    static const double nothing[MAX_MOMENTS] = {0};
    const Statistic *statistic = &shape->plan->statistics.items[index];
    Aggregate aggregate = statistic->aggregate;
    if (aggregate == AGGREGATE_COUNT) {
        return value_integer((int64_t)series->count);
    }
    if (series->count == 0 && aggregate != AGGREGATE_COUNT_DISTINCT &&
        aggregate != AGGREGATE_DISTINCT) {
        return value_null();
    }
    if (shape->extra_offsets[index]) {
        return extra_result(shape->ev, statistic, (char *)series + shape->extra_offsets[index],
                            series->count);
    }
    Part part = part_for(aggregate);
    if (part == PART_COUNT) {
        __builtin_unreachable();
    }
    const double *older = front ? partial_part(&shape->partial, front, part) : nothing;
    const double *newer = partial_part(&shape->partial, series->back, part);
    if (part == PART_SUM) {
        return sum_result(series, *older + *newer);
    }
    if (part == PART_SLOPE) {
        Trendline line = trendline_merged(*(const Trendline *)older, *(const Trendline *)newer);
        return value_real(line.products / line.times.squares);
    }
    if (part == PART_MOMENTS) {
        size_t count = (size_t)statistic->parameters->integer;
        Value *moments = ARENA_ARRAY(&shape->ev->arena, Value, count);
        for (size_t k = 0; k < count; k++) {
            moments[k] = value_real((older[k] + newer[k]) / (double)series->count);
        }
        return value_list(moments, count);
    }
    Value earlier = front ? *(const Value *)older : value_null();
    return newer_is_chosen(shape->ev, part, earlier, *(const Value *)newer) ? *(const Value *)newer
                                                                            : earlier;
}

ALWAYS_INLINE void results(const SeriesShape *shape, unsigned parts, Series *series, Value *slots) {
    double *front =
        series->left < series->split ? series_row(shape, series, series->left)->partial : NULL;
    RunningVariance spread = {0};
    if (parts & PART_BIT(PART_SPREAD)) {
        spread = front
                     ? variance_merged(*(RunningVariance *)front, *(RunningVariance *)series->back)
                     : *(RunningVariance *)series->back;
        /* So that the mean of whole numbers is the nearest double to it. */
        spread.mean =
            series->real_count == 0 ? (double)series->integer_sum / spread.count : spread.mean;
    }
    for (uint32_t i = 0; i < shape->plan->statistics.count; i++) {
        const Statistic *statistic = &shape->plan->statistics.items[i];
        slots[statistic->slot] =
            statistic->aggregate >= AGGREGATE_AVG && statistic->aggregate <= AGGREGATE_STDDEV
                ? variance_result(spread, statistic->aggregate)
                : merged_result(shape, series, front, i);
    }
}

void series_append(const SeriesShape *shape, Series *series, Value value, Time time) {
    append(shape, series, value, time);
}

void series_admit(const SeriesShape *shape, Series *series) {
    admit(shape, shape->partial.parts, series);
}

void series_evict(const SeriesShape *shape, Series *series) {
    evict(shape, shape->partial.parts, series);
}

void series_results(const SeriesShape *shape, Series *series, Value *slots) {
    results(shape, shape->partial.parts, series, slots);
}

ALWAYS_INLINE void slide(const SeriesShape *shape, unsigned parts, Series *series,
                         const SlidingPlan *plan, Value value) {
    Evaluator *ev = shape->ev;
    Time now = ev->event->head->time;
    append(shape, series, value, now);
    if (plan->offset.measure == MEASURE_TIME) {
        now = time_back(now, plan->offset.amount);
    }
    while (plan->offset.measure == MEASURE_TIME
               ? series->entered < series->appended &&
                     series_row(shape, series, series->entered)->time <= now
               : series->appended - series->entered > (uint64_t)plan->offset.amount) {
        admit(shape, parts, series);
    }
    uint64_t size = (uint64_t)plan->size.amount;
    while (plan->size.measure == MEASURE_EVENTS
               ? series->entered - series->left > size
               : plan->size.measure == MEASURE_TIME && series->left < series->entered &&
                     series_row(shape, series, series->left)->time <=
                         time_back(now, plan->size.amount)) {
        evict(shape, parts, series);
    }
    /* With many keys, these would not be in the cache when this key next comes. */
    __builtin_prefetch(series_row(shape, series, series->left + 2));
    __builtin_prefetch(series_row(shape, series, series->appended + 1), 1);
    if (LIKELY(plan->size.measure != MEASURE_EVENTS || series->entered >= size)) {
        results(shape, parts, series, ev->slots);
        return;
    }
    EACH (statistic, plan->series.statistics) {
        ev->slots[statistic->slot] = value_null();
    }
}

static NOT_INLINE void slide_any(const SeriesShape *shape, Series *series, const SlidingPlan *plan,
                                 Value value) {
    if (shape->partial.parts == ONLY_SPREAD) {
        slide(shape, ONLY_SPREAD, series, plan, value);
    } else {
        slide(shape, shape->partial.parts, series, plan, value);
    }
}

/* Means and deviations of the last n reals are what most rules ask for. While such a window is
 * full of reals, one comes and one goes, and none of the counts changes. */
void series_slide(const SeriesShape *shape, Series *series, const SlidingPlan *plan) {
    Evaluator *ev = shape->ev;
    Value value = evaluate(ev, plan->series.input);
    if (!shape->has_only_spread || value.kind != VALUE_REAL ||
        plan->size.measure != MEASURE_EVENTS || plan->offset.amount != 0 ||
        series->real_count != (uint64_t)plan->size.amount || series->left + 1 >= series->split) {
        slide_any(shape, series, plan, value);
        return;
    }
    SeriesRow *row = series_row(shape, series, series->appended);
    const RunningVariance *front =
        (const RunningVariance *)series_row(shape, series, ++series->left)->partial;
    __builtin_prefetch(series_row(shape, series, series->left + 2));
    series->entered = ++series->appended;
    row->value = value;
    row->time = ev->event->head->time;
    partial_add_number(&shape->partial, ONLY_SPREAD, series->back, value.real, 0);
    RunningVariance spread = variance_merged(
        *front, (RunningVariance){series->back[0], series->back[1], series->back[2]});
    EACH (statistic, plan->series.statistics) {
        ev->slots[statistic->slot] = variance_result(spread, statistic->aggregate);
    }
}
