/* What the planner and the search for many texts know of the functions on text. */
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

#endif
