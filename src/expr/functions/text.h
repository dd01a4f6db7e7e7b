/* The tests on text as plain functions, for evaluators that work on whole columns. */
#ifndef EXPR_FUNCTIONS_TEXT_H
#define EXPR_FUNCTIONS_TEXT_H

#include "expr/function.h"

typedef enum LetterCase { LOWER_CASE, UPPER_CASE } LetterCase;

typedef enum TextOperation {
    TEXT_OTHER,
    TEXT_CONTAINS,
    TEXT_STARTS_WITH,
    TEXT_ENDS_WITH,
    TEXT_LIKE,
    TEXT_ILIKE, /* LIKE, with both sides in lower case */
    TEXT_LOWER,
    TEXT_IN,
} TextOperation;

TextOperation text_operation_of(const Function *function);

/* The result lies in the evaluator's arena. */
Text text_in_case(Evaluator *ev, Text text, LetterCase wanted);

bool text_is_like(Text text, Text pattern);

/* For the first three operations. */
static inline bool text_has_part(Text text, Text part, TextOperation where) {
    return where == TEXT_STARTS_WITH ? text_starts_with(text, part)
           : where == TEXT_ENDS_WITH ? text_ends_with(text, part)
                                     : text_find(text, part) != NULL;
}

#endif
