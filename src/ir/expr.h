/* Expressions, as typed trees in which names are fields and slots by now.
 *
 * A pool makes each distinct expression once. So two are equal if they are the same pointer, and
 * whatever is worked out for one, such as its values on a batch, serves every rule that has it. */
#ifndef IR_EXPR_H
#define IR_EXPR_H

#include "base/array.h"
#include "base/table.h"
#include "value/operators.h"
#include "value/value.h"

typedef enum ExprKind {
    EXPR_CONSTANT,
    EXPR_FIELD,      /* of the event */
    EXPR_RECORD,     /* the whole event */
    EXPR_RAW_RECORD, /* the same, left unparsed, to be handed on */
    EXPR_SLOT,       /* of the row */
    EXPR_BOUND,      /* a kept column of one of the events that a conjunct names */
    EXPR_TIME,
    EXPR_LINE,
    EXPR_STREAM,
    EXPR_SOURCE,
    EXPR_ORDER,
    /* These have arguments. */
    EXPR_COMPARE,
    EXPR_ARITHMETIC,
    EXPR_NOT,
    EXPR_IS_NULL,
    EXPR_AND, /* these three evaluate only the arguments that they need */
    EXPR_OR,
    EXPR_IF,
    EXPR_CALL,
    EXPR_LATE, /* whether the row is a second one for its key and window */
} ExprKind;

typedef uint32_t ExprKinds;

#define EXPR_BIT(kind) ((ExprKinds)1 << (kind))

/* What all of an expression's values are, apart from null. Events have no schema, so that of a
 * field is known only batch by batch. */
typedef enum Type {
    TYPE_ANY,
    TYPE_TRUTH,
    TYPE_NUMERIC,
    TYPE_TIME,
    TYPE_TEXT,
    TYPE_COLLECTION
} Type;

typedef struct Expr Expr;
typedef ARRAY(const Expr *) Exprs;

struct Expr {
    ExprKind kind;
    union {
        uint32_t variant;
        Comparison comparison;
        Arithmetic operation;
        uint32_t reference; /* of a bound column, among its conjunct's */
    };
    union {
        uint32_t index;
        uint32_t field, slot, column;
        uint32_t origin; /* of a constant: a hash of the names of the files that it is from, or 0 */
    };
    uint32_t count;
    const Expr *const *arguments;
    Value constant;
    const struct Function *function;
    const void *prepared; /* from the last argument, such as a compiled regular expression */

    /* The pool fills these in. */
    Type type;
    ExprKinds kinds; /* of itself and of all its parts */
    unsigned traits; /* of the functions that it and its parts call */
    uint32_t number; /* its place in the pool, which is after those of its parts */
};

typedef struct ExprPool {
    Exprs all;
    Table by_content;
} ExprPool;

/* The pool's expression that is like `model`, which is copied into `arena` if there is none yet.
 * The model of a call has its function's type and traits. */
Expr *expr_intern(ExprPool *pool, Arena *arena, Expr model);

/* Adds the index of each part that is of one of the kinds, once. */
void expr_collect(Context *cx, const Expr *expr, ExprKinds kinds, Indexes *indexes);

/* These take a null expression too. */
static inline bool expr_is(const Expr *expr, ExprKind kind) {
    return expr && expr->kind == kind;
}

static inline bool expr_has(const Expr *expr, ExprKind kind) {
    return expr && expr->kinds & EXPR_BIT(kind);
}

/* Whether it is `field <comparison> constant`. */
static inline bool expr_tests_field(const Expr *expr) {
    return expr->kind == EXPR_COMPARE && expr->arguments[0]->kind == EXPR_FIELD &&
           expr->arguments[1]->kind == EXPR_CONSTANT;
}

static inline bool exprs_contain(const Exprs *exprs, const Expr *expr) {
    EACH (each, *exprs) {
        if (*each == expr) {
            return true;
        }
    }
    return false;
}

#endif
