#include "expr/function.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MOST_REGEX_STEPS = 10000000, LEAST_REGEX_STACK = 32 << 10, MOST_REGEX_STACK = 16 << 20 };
enum { TEST_ONLY, FIRST_GROUP };

/* What one thread needs to run any expression. */
typedef struct RegexRunner {
    pcre2_general_context *memory;
    pcre2_compile_context *compiling;
    pcre2_match_context *matching;
    pcre2_match_data *groups;
} RegexRunner;

static void free_stack(void *stack) {
    pcre2_jit_stack_free(stack);
}

static void free_code(void *code) {
    pcre2_code_free(code);
}

static void *made(Context *cx, void *object) {
    if (!object) {
        fail(cx, FAILURE_MEMORY, "out of memory for a regular expression");
    }
    return object;
}

static RegexRunner *runner_of(Evaluator *ev) {
    if (!ev->regex_runner) {
        Context *cx = ev->cx;
        RegexRunner *runner = NEW(cx, RegexRunner);
        runner->memory = made(cx, pcre2_general_context_create(memory_lend, memory_take_back, cx));
        runner->compiling = made(cx, pcre2_compile_context_create(runner->memory));
        runner->matching = made(cx, pcre2_match_context_create(runner->memory));
        runner->groups = made(cx, pcre2_match_data_create(2, runner->memory));
        void **stack = context_on_destroy(cx, free_stack);
        *stack = pcre2_jit_stack_create(LEAST_REGEX_STACK, MOST_REGEX_STACK, runner->memory);
        pcre2_jit_stack_assign(runner->matching, NULL, *stack);
        pcre2_set_match_limit(runner->matching, MOST_REGEX_STEPS);
        ev->regex_runner = runner;
    }
    return ev->regex_runner;
}

static const void *prepare_regex(Evaluator *ev, Value constant, int variant, const char **fault) {
    (void)variant;
    Text pattern = as_text(ev, constant);
    RegexRunner *runner = runner_of(ev);
    void **code = context_on_destroy(ev->cx, free_code);
    int error;
    size_t offset;
    *code = pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.length,
                          PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &error, &offset, runner->compiling);
    if (!*code) {
        PCRE2_UCHAR cause[160];
        pcre2_get_error_message(error, cause, sizeof cause);
        *fault = arena_format(&ev->arena, "bad regular expression: %s, after %zu character%s",
                              (const char *)cause, offset, plural(offset));
        return NULL;
    }
    pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE);
    return *code;
}

static Value search(const Call *call) {
    Evaluator *ev = call->ev;
    RegexRunner *runner = runner_of(ev);
    Text text = text_argument(call, 0);
    int groups = pcre2_match(call->prepared, (PCRE2_SPTR)text.bytes, text.length, 0,
                             PCRE2_NO_UTF_CHECK, runner->groups, runner->matching);
    if (groups < 0 && groups != PCRE2_ERROR_NOMATCH) {
        fail(ev->cx, FAILURE_RUNNING,
             "%sthe regular expression '%s' passed its work limit on '%s'; nested repeats such as "
             "(a+)+ are the usual cause",
             evaluator_place(ev, ev->event ? ev->event->head : NULL).string,
             SHOWN(text_argument(call, 1)), SHOWN(text));
    }
    if (call->variant == TEST_ONLY || groups < 0) {
        return call->variant == TEST_ONLY ? value_boolean(groups >= 0) : value_null();
    }
    uint32_t declared;
    pcre2_pattern_info(call->prepared, PCRE2_INFO_CAPTURECOUNT, &declared);
    const size_t *bounds = pcre2_get_ovector_pointer(runner->groups) + (declared > 0 ? 2 : 0);
    if (bounds[0] == PCRE2_UNSET || (declared > 0 && groups == 1)) {
        return value_null();
    }
    return value_text(text_between(text.bytes + bounds[0], text.bytes + bounds[1]));
}

const Function regex_functions[] = {
    {"(matches)", 2, 2, search, TEST_ONLY, NEEDS_CONSTANT, prepare_regex},
    {"extract", 2, 2, search, FIRST_GROUP, NEEDS_CONSTANT, prepare_regex},
    {0},
};
