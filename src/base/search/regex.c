#include "base/search/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_REGEX_STEPS = 10000000, MIN_REGEX_STACK = 32 << 10, MAX_REGEX_STACK = 16 << 20 };

struct RegexRunner {
    Context *cx;
    pcre2_match_context *matching;
    pcre2_match_data *groups;
    const size_t *bounds;
    uint32_t set_count; /* the groups from this one on took no part in the last match */
};

static void free_stack(void *stack) {
    pcre2_jit_stack_free(stack);
}

static void free_code(void *code) {
    pcre2_code_free(code);
}

static void require_memory(Context *cx, bool was_enough) {
    if (!was_enough) {
        fail(cx, FAILURE_MEMORY, "out of memory for a regular expression");
    }
}

static void *made(Context *cx, void *object) {
    require_memory(cx, object);
    return object;
}

static pcre2_general_context *memory_of(Context *cx) {
    return made(cx, pcre2_general_context_create(memory_lend, memory_take_back, cx));
}

RegexRunner *regex_runner_create(Context *cx, uint32_t last_group) {
    RegexRunner *runner = NEW(cx, RegexRunner);
    pcre2_general_context *memory = memory_of(cx);
    runner->cx = cx;
    runner->matching = made(cx, pcre2_match_context_create(memory));
    runner->groups = made(cx, pcre2_match_data_create(last_group + 1, memory));
    runner->bounds = pcre2_get_ovector_pointer(runner->groups);
    void **stack = context_on_destroy(cx, free_stack);
    *stack = pcre2_jit_stack_create(MIN_REGEX_STACK, MAX_REGEX_STACK, memory);
    pcre2_jit_stack_assign(runner->matching, NULL, *stack);
    pcre2_set_match_limit(runner->matching, MAX_REGEX_STEPS);
    pcre2_general_context_free(memory);
    return runner;
}

const Regex *regex_compile(Context *cx, Text pattern, RegexFlags flags, Arena *arena,
                           const char **fault) {
    pcre2_general_context *memory = memory_of(cx);
    pcre2_compile_context *compiling = made(cx, pcre2_compile_context_create(memory));
    void **code = context_on_destroy(cx, free_code);
    int error;
    size_t offset;
    *code = pcre2_compile((PCRE2_SPTR)pattern.bytes, pattern.length,
                          PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C |
                              (flags & REGEX_DOT_TAKES_LINES ? PCRE2_DOTALL : 0),
                          &error, &offset, compiling);
    pcre2_compile_context_free(compiling);
    pcre2_general_context_free(memory);
    if (!*code) {
        require_memory(cx, error != PCRE2_ERROR_HEAP_FAILED);
        PCRE2_UCHAR cause[160];
        pcre2_get_error_message(error, cause, sizeof cause);
        *fault = arena_format(arena, "bad regular expression: %s, after %zu character%s",
                              (const char *)cause, offset, plural(offset));
        return NULL;
    }
    pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE);
    return *code;
}

static uint32_t count_of(const Regex *regex, uint32_t what) {
    uint32_t count;
    pcre2_pattern_info((const pcre2_code *)regex, what, &count);
    return count;
}

uint32_t regex_group_count(const Regex *regex) {
    return count_of(regex, PCRE2_INFO_CAPTURECOUNT);
}

/* An entry of the table is a group's number in two bytes, and then its name. */
const char *regex_group_name(const Regex *regex, uint32_t group) {
    PCRE2_SPTR entry;
    pcre2_pattern_info((const pcre2_code *)regex, PCRE2_INFO_NAMETABLE, &entry);
    uint32_t size = count_of(regex, PCRE2_INFO_NAMEENTRYSIZE);
    for (uint32_t left = count_of(regex, PCRE2_INFO_NAMECOUNT); left > 0; left--, entry += size) {
        if ((uint32_t)(entry[0] << 8 | entry[1]) == group) {
            return (const char *)entry + 2;
        }
    }
    return NULL;
}

RegexOutcome regex_search(RegexRunner *runner, const Regex *regex, Text text) {
    int count = pcre2_match((const pcre2_code *)regex, (PCRE2_SPTR)text.bytes, text.length, 0,
                            PCRE2_NO_UTF_CHECK, runner->groups, runner->matching);
    require_memory(runner->cx, count != PCRE2_ERROR_NOMEMORY);
    runner->set_count = count > 0 ? (uint32_t)count : UINT32_MAX;
    return count >= 0                     ? REGEX_MATCHED
           : count == PCRE2_ERROR_NOMATCH ? REGEX_UNMATCHED
                                          : REGEX_PAST_LIMIT;
}

Text regex_group(const RegexRunner *runner, Text text, uint32_t group) {
    const size_t *bounds = runner->bounds + 2 * (size_t)group;
    if (group >= runner->set_count || bounds[0] == PCRE2_UNSET) {
        return (Text){0};
    }
    return text_between(text.bytes + bounds[0], text.bytes + bounds[1]);
}
