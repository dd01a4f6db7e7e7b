/* What the parts of the miner share. */
#ifndef TOOLS_MINE_MINE_H
#define TOOLS_MINE_MINE_H

#include "tools/mine/findings.h"

#define NO_CLUSTER UINT32_MAX

enum { DEFAULT_MIN_POINTS = 5 };

/* The members that the generated rules give to a log's row. */
#define TREND_MEMBER "_trend"
#define LENGTH_MEMBER "_length"

typedef enum MineOption {
    MINE_TREND,
    MINE_BY,
    MINE_WINDOW,
    MINE_USING,
    MINE_METRIC,
    MINE_K,
    MINE_EPS,
    MINE_MIN_POINTS,
    MINE_SEED,
    NO_MINE_OPTION,
} MineOption;

typedef enum Method { METHOD_MEAN, METHOD_UNION, METHOD_KMEANS, METHOD_DBSCAN, NO_METHOD } Method;

typedef struct Settings {
    const char *given[NO_MINE_OPTION]; /* as written, or null */
    Method method;
    uint32_t metric; /* the number of its function */
    uint32_t k;      /* 0 to have it chosen */
    double eps;      /* negative to have it chosen */
    uint32_t min_points;
    uint64_t seed;
} Settings;

typedef struct Log {
    Value trend;
    double length;
} Log;

typedef struct Logs {
    Log *items;
    uint32_t count, capacity;
    uint64_t trendless_count;
    const char *first_name;
} Logs;

/* Where trends are compared and averaged. Whatever its shape, a trend is here a point: a map from
 * the numbers of its components to reals. So sparse trends stay small, and keys compare quickly. */
typedef struct Space {
    Evaluator *ev;
    uint32_t metric;
    Value model;       /* a trend, for its shape */
    ARRAY(Value) keys; /* of all maps, sorted */
    uint32_t dimensions;
    bool is_placed; /* sets are not, and stay as they are */
    uint64_t random;
} Space;

/* settings.c */
MineOption mine_option_named(const char *name);
void settings_complete(Settings *settings, const Program *program, Arena *arena);

/* rules.c */
const char *rules_for_logs(Context *cx, const Settings *settings);

/* logs.c */
void logs_add(Logs *logs, Arena *arena, Method method, const char *source, Value row);
void logs_check(const Logs *logs, Context *cx);

/* space.c */
void space_place(Space *space, const Logs *logs, Value *points);
Value space_trend(const Space *space, Value point);
double space_distance(const Space *space, Value a, Value b);
double space_nearest(const Space *space, Value point, Value centres, uint32_t *which);
double space_quantile(const Space *space, const Value *numbers, uint32_t count, double share);
double space_random(Space *space); /* from 0 to below 1 */
Value space_sample(Space *space, Value points, uint32_t most);

/* The list of the clusters' means. Without `weighed`, all points count alike; without `clusters`,
 * all are in one. The mean of an empty cluster is null. */
Value space_means(const Space *space, Value points, const Log *weighed, const uint32_t *clusters,
                  uint32_t cluster_count);

/* Each takes a list of points, gives a list of centres, and adds what it found to `summary`. */
Value kmeans(Space *space, Value points, const Settings *settings, Buffer *summary);
Value dbscan(Space *space, Value points, const Settings *settings, Buffer *summary);

/* reference.c */
const char *reference_of(Evaluator *ev, const Logs *logs, const Settings *settings, Buffer *summary,
                         MineFindings *findings);

#endif
