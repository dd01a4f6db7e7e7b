/* What an index needs to find every value that a comparison would accept. It may find more. */
#ifndef EXPR_INDEX_KEYS_H
#define EXPR_INDEX_KEYS_H

#include "expr/evaluator.h"

/* A list of one or more keys, which is `*value` itself or lies in the arena. If `=` is true of two
 * values, some key of each has the same equality_hash. Lists have a key for each element, and a
 * value that is one thing beside a number and another beside a time has two. */
Value equality_keys(Evaluator *ev, const Value *value);
uint64_t equality_hash(Evaluator *ev, Value key);

/* Numbers, times and counts of time have no one order. An axis is the order that all values have
 * when they are compared with one particular value. */
typedef uint8_t Axis;

Axis axis_of(Value value);

/* Bounds on where a value lies. They are infinite if it has no place on the axis, and the wrong way
 * round for null, which lies nowhere. */
typedef struct Interval {
    double low, high;
} Interval;

Interval interval_on(Axis axis, Value value);

#endif
