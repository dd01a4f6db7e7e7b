/* The functions, distances and aggregates that the host has defined. They belong to a plan. */
#ifndef EXPR_DEFINITION_H
#define EXPR_DEFINITION_H

#include "ensue.h"
#include "expr/function.h"

typedef struct Definition {
    Function function;
    EnsueFunction *apply; /* of an aggregate, the merge */
    EnsueFunction *start, *finish;
    void *user;
} Definition;

/* The caller has set the host's members, and the function's name, arity and traits. */
void definition_add(Context *cx, Program *program, Definition definition);

/* One of the definition's callbacks; a null one gives its argument. The result is in the arena. */
Value definition_call(Evaluator *ev, const Definition *definition, EnsueFunction *callback,
                      const Value *arguments, uint32_t count);

static inline const Definition *definition_named(const Program *program, Text name) {
    return program->definitions.items[function_in_program(program, name) - FIRST_DEFINED_FUNCTION];
}

#endif
