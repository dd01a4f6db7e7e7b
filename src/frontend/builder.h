/* What all front ends share: the state of a compilation, and the calls that build the IR. */
#ifndef FRONTEND_BUILDER_H
#define FRONTEND_BUILDER_H

#include "expr/function.h"
#include "frontend/compile.h"

#define NO_OFFSET UINT32_MAX

typedef struct Constant {
    Value value;
    uint32_t origin; /* as that of an expression */
    bool is_used;
    bool is_in_weeks;
} Constant;

/* The term whose parts are being compiled, if any is. */
typedef struct Noting {
    const struct Site *site;
    Term *term;
    uint32_t depth;
} Noting;

typedef struct Compiler {
    Context *cx;
    const SourceText *source;
    Program *program;
    Evaluator *ev;
    const CompileOptions *options;
    Arena arena;               /* for all that the program points to */
    ARRAY(Constant) constants; /* in the order of the program's names for them */
    struct Scope *scopes;      /* for each rule, after the stages compiled so far */
    Exprs stack;               /* expressions that wait to be the arguments of another */
    Noting noting;
} Compiler;

/* builder.c. An expression is built on a stack: each of these takes its arguments off the top, and
 * puts the new one there. */
void emit_expr(Compiler *c, Expr model);
void emit_leaf(Compiler *c, ExprKind kind, uint32_t index);
void emit_operation(Compiler *c, ExprKind kind, uint32_t variant, uint32_t argument_count);
void emit_constant(Compiler *c, Value value);
void emit_call(Compiler *c, const char *function, uint32_t argument_count);
void emit_member(Compiler *c, Text path);
/* Returns why a constant last argument is unfit for the function, or null. */
const char *emit_function_call(Compiler *c, const Function *function, uint32_t argument_count);
const Expr *take_expr(Compiler *c);

/* Streams, the filters on them, and which rules print. */
Indexes compile_streams(Compiler *c, const NameList *names);
void declare_stream(Compiler *c, Rule *rule, uint32_t offset);
const Term *term_called(Compiler *c, const char *text, const Expr *expr);
void filters_add(Compiler *c, Exprs *filters, Terms *terms, const Term *term);
void choose_printed(Compiler *c);

/* fields.c. The event may come from any of the streams, which must then supply what is read. */
void emit_event_field(Compiler *c, const Indexes *streams, Text path, uint32_t offset);
void emit_record(Compiler *c, const Indexes *streams);
/* For a name that every event and every row has, such as _time. Returns whether it is one. */
bool emit_fact(Compiler *c, Text name);

/* columns.c: what a pattern keeps of its events, and what a match gives to its row. */
void emit_export(Compiler *c, Rule *rule, Export wanted);
uint32_t column_number(Compiler *c, Pattern *pattern, const Expr *expr, StepMask steps);
Indexes streams_of_steps(Compiler *c, const Pattern *pattern, StepMask steps);

/* qlmxs/query.c: returns false if the source is in ensue's own language. */
bool compile_if_qlmxs(Compiler *c);

#endif
