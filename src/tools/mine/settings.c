/* The options of `ensue mine`. */
#include "expr/function.h"
#include "tools/mine/mine.h"
#include "value/number.h"

static const char *const option_names[] = {"trend", "by",  "window",     "using", "metric",
                                           "k",     "eps", "min-points", "seed"};
static const char *const method_names[] = {"mean", "union", "kmeans", "dbscan"};

MineOption mine_option_named(const char *name) {
    MineOption option = 0;
    while (option < NO_MINE_OPTION && strcmp(name, option_names[option]) != 0) {
        option++;
    }
    return option;
}

static void require(const Settings *settings, Context *cx, bool is_fit, MineOption option,
                    const char *expected) {
    const char *given = settings->given[option];
    if (!is_fit && given) {
        fail(cx, FAILURE_USAGE, "--%s takes %s, not '%s'", option_names[option], expected,
             SHOWN(text_of(given)));
    }
    if (!is_fit) {
        fail(cx, FAILURE_USAGE, "mine needs --%s: %s", option_names[option], expected);
    }
}

static uint32_t whole_number(const Settings *settings, Arena *arena, MineOption option,
                             uint32_t least, uint32_t otherwise) {
    if (!settings->given[option]) {
        return otherwise;
    }
    Value number = number_from_text(text_of(settings->given[option]), arena);
    require(settings, arena->cx,
            number.kind == VALUE_INTEGER && number.integer >= least && number.integer <= UINT32_MAX,
            option, arena_format(arena, "a whole number from %u to %u", least, UINT32_MAX));
    return (uint32_t)number.integer;
}

static void choose_method(Settings *settings, Context *cx) {
    static const struct {
        MineOption option;
        Method method;
    } owners[] = {
        {MINE_K, METHOD_KMEANS}, {MINE_EPS, METHOD_DBSCAN}, {MINE_MIN_POINTS, METHOD_DBSCAN}};
    Text name = text_of(settings->given[MINE_USING] ? settings->given[MINE_USING] : "");
    while (settings->method < NO_METHOD && !text_is_word(name, method_names[settings->method])) {
        settings->method++;
    }
    require(settings, cx, settings->method != NO_METHOD, MINE_USING,
            "mean, union, kmeans or dbscan");
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        if (settings->given[owners[i].option] && settings->method != owners[i].method) {
            fail(cx, FAILURE_USAGE, "--%s goes with --using %s", option_names[owners[i].option],
                 method_names[owners[i].method]);
        }
    }
}

/* Sets have only one distance, and no mean. */
static void choose_metric(Settings *settings, const Program *program, Context *cx) {
    bool has_sets = settings->method == METHOD_UNION;
    const char *given = settings->given[MINE_METRIC];
    Text name = text_of(given ? given : has_sets ? "jaccard" : "euclidean");
    settings->metric = function_in_program(program, name);
    require(
        settings, cx,
        settings->metric != NOT_FOUND &&
            function_of_program(program, settings->metric)->traits & IS_METRIC &&
            (text_is_word(name, "jaccard") == has_sets || function_is_defined(settings->metric)),
        MINE_METRIC,
        has_sets ? "only jaccard for a union"
                 : "euclidean, manhattan, chebyshev or jensen_shannon (jaccard is for a union)");
}

void settings_complete(Settings *settings, const Program *program, Arena *arena) {
    const char *trend = settings->given[MINE_TREND];
    require(settings, arena->cx, trend && text_trimmed(text_of(trend)).length > 0, MINE_TREND,
            "an aggregate such as 'avg(value)' or 'distribution(status)'");
    choose_method(settings, arena->cx);
    choose_metric(settings, program, arena->cx);
    settings->k = whole_number(settings, arena, MINE_K, 1, 0);
    settings->min_points = whole_number(settings, arena, MINE_MIN_POINTS, 1, DEFAULT_MIN_POINTS);
    settings->seed = whole_number(settings, arena, MINE_SEED, 0, 1);
    settings->eps = -1;
    if (settings->given[MINE_EPS]) {
        Value eps = number_from_text(text_of(settings->given[MINE_EPS]), arena);
        require(settings, arena->cx, eps.kind != VALUE_NULL && real_in(eps) >= 0, MINE_EPS,
                "a distance such as 0.05");
        settings->eps = real_in(eps);
    }
}
