/* An expression as it was written, for explanations. */
#ifndef IR_TERM_H
#define IR_TERM_H

#include "base/array.h"
#include "ir/expr.h"

typedef enum TermKind {
    TERM_OTHER,
    TERM_CONSTANT,
    TERM_NAME,
    TERM_IN,
    TERM_WINDOW, /* OVER or lag */
    TERM_ARITHMETIC,
    TERM_COMPARISON,
    TERM_DISTANCE, /* its parts are the trend and the reference */
    TERM_AND,
    TERM_OR,
} TermKind;

typedef struct Term Term;
typedef ARRAY(const Term *) Terms;

struct Term {
    TermKind kind;
    Comparison comparison;
    uint32_t offset, end; /* in the rule text */
    Text text;            /* on one line */
    const Expr *expr;     /* it can run wherever the whole expression can */
    Terms parts;
};

#endif
