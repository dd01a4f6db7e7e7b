/* Tests that hold for a list if they hold for any of its elements. */
#ifndef EXPR_FUNCTIONS_ANY_H
#define EXPR_FUNCTIONS_ANY_H

#include "expr/function.h"

/* Of two values that are not null. */
typedef Truth PairTest(const Call *call, Value subject, Value pattern);

/* Takes the subject apart, and the pattern too if it `has_patterns`. As with OR, the result is
 * unknown if nothing passes and some element is null. */
Truth test_elements(const Call *call, PairTest *test, Value subject, Value pattern,
                    bool has_patterns);

/* The test on a call's two arguments. */
ALWAYS_INLINE Value test_any(const Call *call, PairTest *test, bool has_patterns) {
    Value subject = call->arguments[0];
    Value pattern = call->arguments[1];
    bool has_list = subject.kind == VALUE_LIST || (has_patterns && pattern.kind == VALUE_LIST);
    return value_of_truth(has_list ? test_elements(call, test, subject, pattern, has_patterns)
                                   : test(call, subject, pattern));
}

#endif
