/* The compiled form of OVER and AGGREGATE. */
#ifndef IR_WINDOW_H
#define IR_WINDOW_H

#include "base/array.h"
#include "ir/expr.h"

typedef enum Measure { MEASURE_TIME, MEASURE_EVENTS, MEASURE_ALL } Measure;

typedef struct WindowSize {
    Measure measure;
    int64_t amount;
} WindowSize;

enum { MAX_AGGREGATE_PARAMETERS = 2 };

typedef struct Statistic {
    int aggregate; /* its place in the table of aggregates */
    Value parameters[MAX_AGGREGATE_PARAMETERS];
    uint32_t slot;
} Statistic;

/* One expression's values on successive rows, and all that is worked out from them. */
typedef struct SeriesPlan {
    const Expr *input;
    bool is_numeric;
    bool is_flattened; /* the input is a repeated step's list, each item of which counts */
    ARRAY(Statistic) statistics;
} SeriesPlan;

typedef struct SlidingPlan {
    SeriesPlan series;
    WindowSize size, offset;
} SlidingPlan;

typedef struct GroupPlan {
    ARRAY(SeriesPlan) series;
    Time within, slide; /* 0 if the group lasts as long as its key */
    Time origin;        /* from which the windows count */
    bool fills;
    bool follows_trends; /* it closes with each window of the rule's pattern */
    uint32_t window_slot;
    uint32_t first_key_slot;
} GroupPlan;

#endif
