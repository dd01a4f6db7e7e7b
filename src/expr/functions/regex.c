#include "base/search/regex.h"
#include "expr/functions/any.h"

typedef ARRAY(const Regex *) Regexes;

enum { TAKES_ONE, TAKES_LIST };

static Value patterns_in(const Value *constant, int variant) {
    return variant == TAKES_LIST && constant->kind == VALUE_LIST ? *constant
                                                                 : value_list(constant, 1);
}

static const void *prepare_regexes(Evaluator *ev, Value constant, int variant, const char **fault) {
    Regexes *regexes = NEW(ev->cx, Regexes);
    Value patterns = patterns_in(&constant, variant);
    for (uint32_t i = 0; i < patterns.length; i++) {
        Value pattern = patterns.items[i];
        if (pattern.kind >= VALUE_LIST ||
            (pattern.kind == VALUE_NULL && pattern.kind != constant.kind)) {
            *fault = "a regular expression must be constant text, in single quotes";
            return NULL;
        }
        const Regex *regex = regex_compile(ev->cx, as_text(ev, pattern), 0, &ev->arena, fault);
        if (!regex) {
            return NULL;
        }
        ARRAY_PUSH(ev->cx, *regexes, regex);
    }
    return regexes;
}

static bool search(const Call *call, uint32_t number, Text text) {
    Evaluator *ev = call->ev;
    const Regexes *regexes = call->prepared;
    if (!ev->regex_runner) {
        ev->regex_runner = regex_runner_create(ev->arena.cx, 1);
    }
    RegexOutcome outcome = (call->variant == TAKES_LIST ? regex_test : regex_search)(
        ev->regex_runner, regexes->items[number], text);
    if (outcome == REGEX_PAST_LIMIT) {
        Value pattern = patterns_in(&call->arguments[1], call->variant).items[number];
        evaluator_fault(
            ev, "the regular expression '%s' passed its work limit on '%s'; " REGEX_LIMIT_ADVICE,
            SHOWN(as_text(ev, pattern)), SHOWN(text));
    }
    return outcome == REGEX_MATCHED;
}

static Truth has_match(const Call *call, Value subject, Value patterns) {
    (void)patterns;
    Text text = as_text(call->ev, subject);
    for (uint32_t i = 0; i < ((const Regexes *)call->prepared)->count && !call->ev->has_fault;
         i++) {
        if (search(call, i, text)) {
            return TRUTH_TRUE;
        }
    }
    return TRUTH_FALSE;
}

static Value matches(const Call *call) {
    return test_any(call, has_match, false);
}

static Value extracted(const Call *call) {
    Text text = text_argument(call, 0);
    if (!search(call, 0, text)) {
        return value_null();
    }
    const Regex *regex = ((const Regexes *)call->prepared)->items[0];
    Text found = regex_group(call->ev->regex_runner, text, regex_group_count(regex) > 0);
    return found.bytes ? value_text(found) : value_null();
}

const Function regex_functions[] = {
    {"(matches)", 2, 2, matches, TAKES_LIST, NEEDS_CONSTANT | MAY_FAIL, prepare_regexes,
     TYPE_TRUTH},
    {"extract", 2, 2, extracted, TAKES_ONE, NEEDS_CONSTANT | MAY_FAIL, prepare_regexes, TYPE_TEXT},
    {0},
};
