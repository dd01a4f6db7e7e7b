#include "expr/functions/any.h"

Truth test_elements(const Call *call, PairTest *test, Value subject, Value pattern,
                    bool has_patterns) {
    if (subject.kind == VALUE_NULL || pattern.kind == VALUE_NULL) {
        return TRUTH_UNKNOWN;
    }
    Value *list = subject.kind == VALUE_LIST                   ? &subject
                  : has_patterns && pattern.kind == VALUE_LIST ? &pattern
                                                               : NULL;
    if (!list) {
        ArenaMark mark = arena_mark(&call->ev->arena);
        Truth truth = test(call, subject, pattern);
        arena_rewind(&call->ev->arena, mark);
        return truth;
    }
    Value whole = *list;
    Truth truth = TRUTH_FALSE;
    for (uint32_t i = 0; i < whole.length && truth != TRUTH_TRUE; i++) {
        *list = whole.items[i];
        truth = truth_either(truth, test_elements(call, test, subject, pattern, has_patterns));
    }
    return truth;
}
