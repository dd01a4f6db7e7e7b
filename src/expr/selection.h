/* Conditions on one event, run over a batch a column at a time. */
#ifndef EXPR_SELECTION_H
#define EXPR_SELECTION_H

#include "expr/evaluator.h"
#include "expr/sieve.h"

/* Copies those of the `count` rows for which the condition is true, and returns how many. */
uint32_t select_rows(Evaluator *ev, Program condition, const Batch *batch, const RowNumber *rows,
                     uint32_t count, RowNumber *passed);

#endif
