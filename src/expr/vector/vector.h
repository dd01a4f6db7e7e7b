/* The vector evaluator: an expression for many rows of a batch at once.
 *
 * Events have no schema, so a column may hold anything. A vector therefore has a typed lane for
 * each of the common kinds, and masks that say which rows are in which:
 *
 *   row      0     1     2     3     4
 *   value    7    2.5   null  'n/a' true
 *   valid    1     1     0     1     1
 *   number   1     1     0     0     0     these are also in `reals`
 *   truth    0     0     0     0     1
 *
 * A kernel works on whole words of a lane. The rows that are left take the generic path, which is a
 * loop over the scalar evaluator's own operations. So one odd cell costs only its row, and both
 * evaluators give the same values and warnings.
 *
 * A row in which a function has a fault gets null, and is put in `faulted`. The scalar evaluator
 * then has to say what the fault means for a whole expression.
 *
 * The order of calls is vectors_begin, and then any others, until the next batch. Each expression
 * is evaluated at most once for a row, however many rules have it. */
#ifndef EXPR_VECTOR_VECTOR_H
#define EXPR_VECTOR_VECTOR_H

#include "expr/function.h"
#include "expr/vector/row_set.h"
#include "expr/vector/text_index.h"
#include "value/measure.h"

#include <assert.h>

/* For 64 rows. Only the bits of `done` count in the others. */
typedef struct Lanes {
    uint64_t done, valid;
    uint64_t number, whole; /* a double is exactly the value; and that is an integer */
    uint64_t truth, yes;
    uint64_t stored; /* `values` has it, as it has all that are in no lane */
} Lanes;

typedef struct Vector {
    Lanes *lanes;
    double *reals;
    Value *values;
    uint32_t word_step, stride; /* between the reals of words, and the values of rows */
    TimeMeasure measure;        /* of the numbers in the lane; those of another stay outside it */
} Vector;

typedef struct CachedVector {
    const Expr *expr;
    uint64_t epoch;
    Vector vector;
} CachedVector;

typedef struct Vectors {
    Evaluator *ev;
    const TextIndex *texts;
    const Batch *batch;
    uint32_t word_count;
    bool has_whole_words; /* no other thread has a row in the words of its own */
    Value *slots;         /* `slot_count` for each row in turn */
    uint32_t slot_count;
    uint64_t batch_epoch, slot_epoch;
    CachedVector *cache;       /* by the expression's number */
    struct Findings *findings; /* for each of the index's searches */
    Arena arena;
    RowSet faulted; /* in any expression, since the batch began */
} Vectors;

Vectors *vectors_create(Evaluator *ev, const TextIndex *texts);
void vectors_begin(Vectors *vectors, const Batch *batch, bool has_whole_words);

/* The slots that expressions read from now on. Each must be filled before it is read. */
void vectors_use_slots(Vectors *vectors, Value *slots, uint32_t slot_count);

/* The result lasts as long as the batch, and is good for at least those rows. */
const Vector *vector_evaluate(Vectors *vectors, const Expr *expr, const RowSet *rows);

/* Keeps the rows for which the condition is true, and returns whether there are any. If it may
 * fail, that says nothing of those that are in `faulted` afterwards. */
bool vector_select(Vectors *vectors, const Expr *condition, RowSet *rows);

/* The same for one row, of which the condition reads no slot. It leaves a fault in the evaluator.
 */
bool vector_holds(Vectors *vectors, const Expr *condition, uint32_t row);

/* Takes out rows for which it is certainly not true, if that can be told with no warning. */
void vector_rule_out(Vectors *vectors, const Expr *condition, RowSet *rows);

/* Whether it may be evaluated before its row's turn, and for rows that would not have got to it. */
static inline bool expr_can_run_ahead(const Expr *expr) {
    return !(expr->traits & (IS_HOSTS | MAY_FAIL)) && !expr_has(expr, EXPR_ORDER);
}

static inline const double *vector_reals(const Vector *vector, uint32_t word) {
    return vector->reals + (size_t)word * vector->word_step;
}

ALWAYS_INLINE Value vector_value(const Vector *vector, uint64_t row) {
    const Lanes *lanes = &vector->lanes[row / WORD_ROWS];
    uint64_t bit = bit_of(row);
    if (lanes->stored & bit) {
        assert(vector->values);
        return vector->values[row * vector->stride];
    }
    if (lanes->number & bit) {
        double real = vector_reals(vector, (uint32_t)(row / WORD_ROWS))[row % WORD_ROWS];
        Value number = lanes->whole & bit ? value_integer((int64_t)real) : value_real(real);
        number.tag |= (uint64_t)vector->measure << 32;
        return number;
    }
    return lanes->truth & bit ? value_boolean(lanes->yes & bit) : value_null();
}

/* The value for the evaluator's row, which may be one that a vector has already. */
ALWAYS_INLINE Value evaluate_or_recall(Evaluator *ev, const Vectors *vectors, const Expr *expr) {
    if (expr->count > 0 && vectors->batch) {
        const CachedVector *cached = &vectors->cache[expr->number];
        uint64_t row =
            ((uintptr_t)ev->event->head - (uintptr_t)vectors->batch->heads) / sizeof(EventHead);
        if (cached->expr == expr && cached->epoch == vectors->batch_epoch &&
            row < vectors->batch->count &&
            cached->vector.lanes[row / WORD_ROWS].done & bit_of(row)) {
            return vector_value(&cached->vector, row);
        }
    }
    return evaluate(ev, expr);
}

#endif
