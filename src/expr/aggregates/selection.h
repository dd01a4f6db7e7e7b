/* The numbers at given ranks among some that are in no order, in expected O(n). */
#ifndef EXPR_AGGREGATES_SELECTION_H
#define EXPR_AGGREGATES_SELECTION_H

#include "value/value.h"

/* Puts the numbers at `rank` and at the next rank, or at the last, into `found`. Of equal numbers
 * it gives the first. They are integers and reals, and are not moved. */
void select_neighbours(const Value *numbers, size_t count, size_t rank, Value found[2],
                       Arena *arena);

#endif
