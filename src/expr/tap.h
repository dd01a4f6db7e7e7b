/* A call out of an expression, for whoever looks on. No rule can name it. */
#ifndef EXPR_TAP_H
#define EXPR_TAP_H

#include "expr/function.h"

/* What a call of it has as `prepared`. */
typedef struct Tap {
    Value (*run)(const struct Tap *tap, const Evaluator *ev);
} Tap;

extern const Function tap_function;

#endif
