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
    EACH (series, group->series) {
        EACH (statistic, series->statistics) {
            TrendForm form = aggregate_of(statistic)->over_trends;
            if (is_constant(series->input) ? form != TRENDS_COUNT
                                           : !export_of(pattern, series) || form == TRENDS_NONE) {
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

static void plan_column(TrendWindow *window, Sums *sums, const Export *export, TrendForm form,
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
        numbers[i] = form == TRENDS_COUNT ? numbers[i] : as_number(ev, numbers[i]);
        ones[i] = value_integer(numbers[i].kind != VALUE_NULL);
        recipe->is_whole &= numbers[i].kind != VALUE_REAL;
    }
    ev->event = arriving;
    recipe->count = add_channel(window, sums, export->step, ones);
    recipe->sum = form == TRENDS_COUNT ? 0 : add_channel(window, sums, export->step, numbers);
}

static Recipe plan_statistic(TrendWindow *window, Sums *sums, const Export *export,
                             const Statistic *statistic) {
    TrendForm form = aggregate_of(statistic)->over_trends;
    Recipe recipe = {statistic, .extreme = sums->extremes.count, .is_whole = true};
    if (form == TRENDS_LEAST || form == TRENDS_GREATEST) {
        ARRAY_PUSH(window->ev->cx, sums->extremes,
                   (Extreme){export->step,
                             export->kind == EXPORT_LENGTH ? NO_COLUMN : export->column,
                             form == TRENDS_LEAST ? -1 : 1});
    } else if (export && export->kind == EXPORT_COLUMN) {
        plan_column(window, sums, export, form, &recipe);
    } else if (export && form != TRENDS_COUNT) {
        recipe.sum = add_channel(window, sums, export->step, NULL);
    }
    return recipe;
}

static bool is_zero(Wide wide) {
    return mpn_zero_p(wide.limbs, (mp_size_t)wide.count);
}

static Value result_of(TrendWindow *window, const Sums *sums, Recipe recipe) {
    TrendForm form = aggregate_of(recipe.statistic)->over_trends;
    Wide count = sums_channel(sums, recipe.count);
    Wide sum = sums_channel(sums, recipe.sum);
    if (form == TRENDS_LEAST || form == TRENDS_GREATEST) {
        Value extreme = sums_extreme(window, sums, recipe.extreme);
        return is_stray_text(window->ev, extreme) ? value_null() : extreme;
    }
    if (form == TRENDS_COUNT) {
        return wide_value(count, &window->arena);
    }
    if (is_zero(count)) {
        return value_null();
    }
    if (form == TRENDS_SUM && recipe.is_whole) {
        return wide_value(sum, &window->arena);
    }
    return wide_quotient(sum, sums->channels.items[recipe.sum - 1].exponent,
                         form == TRENDS_MEAN ? count : (Wide){&(Limb){1}, 1}, &window->arena);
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
