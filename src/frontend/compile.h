/* Rule text to a plan. A fault in the rules fails the context with FAILURE_USAGE. */
#ifndef FRONTEND_COMPILE_H
#define FRONTEND_COMPILE_H

#include "expr/evaluator.h"
#include "frontend/source.h"

/* A constant that is given from outside the rules. */
typedef struct Setting {
    Text name, value;
} Setting;

typedef struct CompileOptions {
    ARRAY(Setting) settings;
    Names emitted;    /* the rules to print; if none is named, all but those declared STREAM */
    bool only_counts; /* so that rows need not be built */
    bool keeps_tests; /* and prints every rule, since a test may expect the rows of any */
    /* For load(). `column` may be empty. Returns why it failed, or null. */
    const char *(*load)(void *loader, Text path, Text column, Value *value);
    void *loader;
    /* If not null, may be given a copy of the rules from before their rows and derived fields were
     * added. A pattern then keeps far less of each event. */
    const Rule **bare_rules;
} CompileOptions;

/* Fills a zeroed plan, which must be the evaluator's. The source must outlive it. */
void compile_rules(Program *program, const SourceText *source, const CompileOptions *options,
                   Evaluator *ev);

#endif
