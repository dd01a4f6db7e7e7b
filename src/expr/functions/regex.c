#include "base/regex.h"
#include "expr/function.h"

enum { TEST_ONLY, FIRST_GROUP };

static const void *prepare_regex(Evaluator *ev, Value constant, int variant, const char **fault) {
    (void)variant;
    return regex_compile(ev->cx, as_text(ev, constant), 0, &ev->arena, fault);
}

static Value search(const Call *call) {
    Evaluator *ev = call->ev;
    if (!ev->regex_runner) {
        ev->regex_runner = regex_runner_create(ev->cx, 1);
    }
    Text text = text_argument(call, 0);
    RegexOutcome outcome = regex_search(ev->regex_runner, call->prepared, text);
    if (outcome == REGEX_PAST_LIMIT) {
        fail(ev->cx, FAILURE_RUNNING,
             "%sthe regular expression '%s' passed its work limit on '%s'; " REGEX_LIMIT_ADVICE,
             evaluator_place(ev, ev->event ? ev->event->head : NULL).string,
             SHOWN(text_argument(call, 1)), SHOWN(text));
    }
    if (call->variant == TEST_ONLY) {
        return value_boolean(outcome == REGEX_MATCHED);
    }
    Text found = outcome == REGEX_MATCHED
                     ? regex_group(ev->regex_runner, text, regex_group_count(call->prepared) > 0)
                     : (Text){0};
    return found.bytes ? value_text(found) : value_null();
}

const Function regex_functions[] = {
    {"(matches)", 2, 2, search, TEST_ONLY, NEEDS_CONSTANT, .prepare = prepare_regex},
    {"extract", 2, 2, search, FIRST_GROUP, NEEDS_CONSTANT, .prepare = prepare_regex},
    {0},
};
