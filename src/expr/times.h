/* Which values serve as times. Each function gives null for one that does not. */
#ifndef EXPR_TIMES_H
#define EXPR_TIMES_H

#include "expr/evaluator.h"
#include "value/measure.h"

/* Text in a spelling that needs no format. This depends on nothing but the zone. */
Value time_in_usual_spelling(const Evaluator *ev, Text text);

/* A value that has its time with it, or text in such a spelling or in the inputs' own. */
Value time_spelled(const Evaluator *ev, Value value);

/* The same, with a warning for a date that could have the day or the month first. */
Value time_meant(Evaluator *ev, Value value);

/* The time that a number counts, if it has a unit or is too large for seconds. */
Value time_counted(Value number);

/* Whether that is an instant, and not a length of time. */
bool counts_instant(Value number);

/* A duration to which a count of milliseconds was added is a plain number again. */
static inline TimeMeasure measure_in_force(Value number) {
    TimeMeasure measure = measure_of(number);
    return measure == MEASURE_DURATION && fabs(real_in(number)) >= MIN_FINE_COUNT ? 0 : measure;
}

#endif
