/* Rules rows out in bulk, for a condition that is arithmetic and one comparison.
 *
 * It works in doubles, an instruction at a time over many rows. A value that a double might not
 * stand for exactly, or that is no number, becomes NaN, and such a row is not ruled out: the
 * evaluator still decides on every row that is left. */
#ifndef EXPR_SIEVE_H
#define EXPR_SIEVE_H

#include "plan/program.h"
#include "value/batch.h"

typedef uint16_t RowNumber;

typedef struct SievedRows {
    const Batch *batch;
    const RowNumber *rows;
    uint32_t count;
    const Value *slots; /* `slot_count` for each of the rows in turn; null if there are none */
    uint32_t slot_count;
} SievedRows;

bool sieve_can_run(Program condition);

/* Writes the places among `rows` of those that may pass, and returns how many there are. */
uint32_t sieve(Program condition, const SievedRows *rows, RowNumber *places);

#endif
