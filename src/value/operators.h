/* The operators that rules and XML paths have in common. */
#ifndef VALUE_OPERATORS_H
#define VALUE_OPERATORS_H

/* A bit for each outcome that passes. */
typedef enum Comparison {
    LESS = 1,
    EQUAL = 2,
    LESS_OR_EQUAL = LESS | EQUAL,
    GREATER = 4,
    UNEQUAL = LESS | GREATER,
    GREATER_OR_EQUAL = GREATER | EQUAL,
} Comparison;

typedef enum Arithmetic { ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER } Arithmetic;

/* The comparison with its sides exchanged. */
static inline Comparison comparison_mirrored(Comparison comparison) {
    return (comparison & EQUAL) | (comparison & LESS) << 2 | (comparison & GREATER) >> 2;
}

#endif
