/* The arithmetic of sums and variances. It is inline, so that a window which keeps nothing else
 * adds a number without a call. */
#ifndef EXPR_AGGREGATES_SUMS_H
#define EXPR_AGGREGATES_SUMS_H

#include "expr/aggregates/accumulator.h"

/* The count, mean and squared deviations of some numbers. Equal numbers give exactly 0. */
typedef struct RunningVariance {
    double count, mean, squares;
} RunningVariance;

/* Their states are a double and a RunningVariance. */
extern const Accumulator sum_accumulator, variance_accumulator;

/* Of an integer or a real. */
ALWAYS_INLINE double double_in(Value number) {
    return number.kind == VALUE_INTEGER ? (double)number.integer : number.real;
}

/* Welford's step. */
ALWAYS_INLINE void variance_add(RunningVariance *variance, double number) {
    double gap = number - variance->mean;
    double shift = gap * (1 / (variance->count + 1));
    variance->squares += gap * (shift * variance->count);
    variance->mean += shift;
    variance->count++;
}

/* Chan's formula. */
ALWAYS_INLINE RunningVariance variance_merged(RunningVariance a, RunningVariance b) {
    if (a.count == 0 || b.count == 0) {
        return a.count == 0 ? b : a;
    }
    double count = a.count + b.count;
    double gap = b.mean - a.mean;
    double shift = gap * (b.count / count);
    return (RunningVariance){count, a.mean + shift, a.squares + b.squares + gap * shift * a.count};
}

#endif
