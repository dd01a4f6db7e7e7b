/* AGGREGATE over a window's trends, as channels and extremes of its sums. */
#include "expr/aggregates/aggregate.h"
#include "match/trends/sums.h"
#include "match/trends/trends.h"

/* Where a statistic is found among the sums. */
typedef struct Recipe {
    const Statistic *statistic;
    uint32_t sum, count, extreme;
    bool is_whole;
} Recipe;

Wide trends_count(TrendWindow *window) {
    Sums sums = {0};
    sums_compute(window, &sums);
    return sums_channel(&sums, 0);
}

static bool is_constant(const Expr *input) {
    return expr_is(input, EXPR_CONSTANT) && input->constant.kind != VALUE_NULL;
}

/* The length or the column that a series reads, or null. */
static const Export *export_of(const Pattern *pattern, const SeriesPlan *series) {
    const Export *export = export_read_by(pattern, series->input);
    return export && (export->kind == EXPORT_LENGTH || export->kind == EXPORT_COLUMN) ? export
                                                                                      : NULL;
}

bool trends_can_aggregate(const Pattern *pattern, const GroupPlan *group) {
    const unsigned known = 1U << AGGREGATE_COUNT | 1U << AGGREGATE_SUM | 1U << AGGREGATE_AVG |
                           1U << AGGREGATE_MIN | 1U << AGGREGATE_MAX;
    EACH (series, group->series) {
        EACH (statistic, series->statistics) {
            if (is_constant(series->input)
                    ? statistic->aggregate != AGGREGATE_COUNT
                    : !export_of(pattern, series) || statistic->aggregate == AGGREGATE_DEFINED ||
                          !(known >> statistic->aggregate & 1)) {
                return false;
            }
        }
    }
    return true;
}

static uint32_t add_channel(TrendWindow *window, Sums *sums, uint32_t step, const Value *weights) {
    ARRAY_PUSH(window->ev->cx, sums->channels, (Channel){.step = step, .weights = weights});
    return sums->channels.count;
}

static void plan_column(TrendWindow *window, Sums *sums, const Export *export, Aggregate aggregate,
                        Recipe *recipe) {
    Evaluator *ev = window->ev;
    const Event *arriving = ev->event;
    Value *numbers = ARENA_ARRAY(&window->arena, Value, window->event_count);
    Value *ones = ARENA_ARRAY(&window->arena, Value, window->event_count);
    for (uint32_t i = 0; i < window->event_count; i++) {
        StoredEvent *event = window->events[i].event;
        Event located = {.head = &event->head};
        ev->event = &located;
        numbers[i] = fits(window, i, export->step) ? event->values[export->column] : value_null();
        numbers[i] = aggregate == AGGREGATE_COUNT ? numbers[i] : as_number(ev, numbers[i]);
        ones[i] = value_integer(numbers[i].kind != VALUE_NULL);
        recipe->is_whole &= numbers[i].kind != VALUE_REAL;
    }
    ev->event = arriving;
    recipe->count = add_channel(window, sums, export->step, ones);
    recipe->sum =
        aggregate == AGGREGATE_COUNT ? 0 : add_channel(window, sums, export->step, numbers);
}

static Recipe plan_statistic(TrendWindow *window, Sums *sums, const Export *export,
                             const Statistic *statistic) {
    Aggregate aggregate = statistic->aggregate;
    Recipe recipe = {statistic, .extreme = sums->extremes.count, .is_whole = true};
    if (aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX) {
        ARRAY_PUSH(window->ev->cx, sums->extremes,
                   (Extreme){export->step,
                             export->kind == EXPORT_LENGTH ? NO_COLUMN : export->column,
                             aggregate == AGGREGATE_MIN ? -1 : 1});
    } else if (export && export->kind == EXPORT_COLUMN) {
        plan_column(window, sums, export, aggregate, &recipe);
    } else if (export && aggregate != AGGREGATE_COUNT) {
        recipe.sum = add_channel(window, sums, export->step, NULL);
    }
    return recipe;
}

static bool is_zero(Wide wide) {
    return mpn_zero_p(wide.limbs, (mp_size_t)wide.count);
}

static Value result_of(TrendWindow *window, const Sums *sums, Recipe recipe) {
    Aggregate aggregate = recipe.statistic->aggregate;
    Wide count = sums_channel(sums, recipe.count);
    Wide sum = sums_channel(sums, recipe.sum);
    if (aggregate == AGGREGATE_MIN || aggregate == AGGREGATE_MAX) {
        return sums_extreme(window, sums, recipe.extreme);
    }
    if (aggregate == AGGREGATE_COUNT) {
        return wide_value(count, &window->arena);
    }
    if (is_zero(count)) {
        return value_null();
    }
    if (aggregate == AGGREGATE_SUM && recipe.is_whole) {
        return wide_value(sum, &window->arena);
    }
    return wide_quotient(sum, sums->channels.items[recipe.sum - 1].exponent,
                         aggregate == AGGREGATE_AVG ? count : (Wide){&(Limb){1}, 1},
                         &window->arena);
}

bool trends_aggregate(TrendWindow *window, const GroupPlan *group, Value *slots) {
    Context *cx = window->ev->cx;
    Sums sums = {0};
    ARRAY(Recipe) recipes = {0};
    EACH (series, group->series) {
        EACH (statistic, series->statistics) {
            ARRAY_PUSH(
                cx, recipes,
                plan_statistic(window, &sums, export_of(window->pattern, series), statistic));
        }
    }
    sums.ignores_count = sums.extremes.count == recipes.count;
    sums_compute(window, &sums);
    EACH (recipe, recipes) {
        slots[recipe->statistic->slot] = result_of(window, &sums, *recipe);
    }
    bool has_trends = !is_zero(sums_channel(&sums, 0));
    ARRAY_FREE(cx, recipes);
    ARRAY_FREE(cx, sums.channels);
    ARRAY_FREE(cx, sums.extremes);
    return has_trends;
}
