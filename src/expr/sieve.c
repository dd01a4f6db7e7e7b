#include "expr/sieve.h"

#include "expr/function.h"

enum { ROWS_AT_A_TIME = 128, MOST_OPERANDS = 8 };

typedef double Reals[ROWS_AT_A_TIME];

static bool is_absolute(const Instruction *instruction) {
    return instruction->op == OP_CALL &&
           strcmp(function_numbered(instruction->variant)->name, "abs") == 0;
}

bool sieve_can_run(Program condition) {
    int depth = 0;
    for (uint32_t i = 0; i + 1 < condition.length; i++) {
        const Instruction *at = &condition.code[i];
        if (at->op == OP_FIELD || at->op == OP_LOCAL ||
            (at->op == OP_CONSTANT && value_is_number(at->constant))) {
            depth++;
        } else if (at->op == OP_ARITHMETIC && at->variant != REMAINDER) {
            depth--;
        } else if (!is_absolute(at)) {
            return false;
        }
        if (depth > MOST_OPERANDS) {
            return false;
        }
    }
    /* With two fields alone, it may as well be text that they compare. */
    return condition.length > 3 && condition.code[condition.length - 1].op == OP_COMPARE;
}

ALWAYS_INLINE double exact_or_nan(double real) {
    return fabs(real) < 0x1p53 ? real : NAN;
}

ALWAYS_INLINE double real_of(const Value *value) {
    return LIKELY(value->kind == VALUE_REAL) ? value->real
           : value->kind == VALUE_INTEGER    ? exact_or_nan((double)value->integer)
                                             : NAN;
}

static void load(const Instruction *at, const SievedRows *rows, uint32_t first, uint32_t count,
                 double *into) {
    if (at->op == OP_CONSTANT) {
        for (uint32_t i = 0; i < count; i++) {
            into[i] = real_of(&at->constant);
        }
    } else if (at->op == OP_FIELD) {
        const Value *column = batch_column(rows->batch, at->operand);
        for (uint32_t i = 0; i < count; i++) {
            into[i] = real_of(&column[rows->rows[first + i]]);
        }
    } else {
        for (uint32_t i = 0; i < count; i++) {
            into[i] = real_of(&rows->slots[(size_t)(first + i) * rows->slot_count + at->operand]);
        }
    }
}

static void combine(Arithmetic operation, double *restrict a, const double *restrict b,
                    uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        a[i] = exact_or_nan(operation == ADD        ? a[i] + b[i]
                            : operation == SUBTRACT ? a[i] - b[i]
                            : operation == MULTIPLY ? a[i] * b[i]
                                                    : a[i] / b[i]);
    }
}

uint32_t sieve(Program condition, const SievedRows *rows, RowNumber *places) {
    const Instruction *last = &condition.code[condition.length - 1];
    unsigned failing = ~(unsigned)last->variant;
    Reals stack[MOST_OPERANDS + 2] = {{0}};
    uint32_t found = 0;
    for (uint32_t first = 0; first < rows->count; first += ROWS_AT_A_TIME) {
        uint32_t count = MIN(ROWS_AT_A_TIME, rows->count - first);
        Reals *top = stack;
        for (const Instruction *at = condition.code; at < last; at++) {
            if (at->op == OP_ARITHMETIC) {
                top--;
                combine(at->variant, top[0], top[1], count);
            } else if (at->op == OP_CALL) {
                for (uint32_t i = 0; i < count; i++) {
                    top[0][i] = fabs(top[0][i]);
                }
            } else {
                load(at, rows, first, count, *++top);
            }
        }
        for (uint32_t i = 0; i < count; i++) {
            double a = stack[1][i];
            double b = stack[2][i];
            places[found] = (RowNumber)(first + i);
            found += !(((a < b) * LESS | (a == b) * EQUAL | (a > b) * GREATER) & failing);
        }
    }
    return found;
}
