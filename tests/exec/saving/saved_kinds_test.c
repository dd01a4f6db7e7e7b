/* Checkpoints as a build with other plans, or other operators, would have written them. */
#include "base/hash.h"
#include "engine/engine.h"
#include "exec/executor.h"

#include <stdio.h>
#include <stdlib.h>

enum { EVENT_COUNT = 40, VERSION_AT = 16, CHECKSUM_AT = 24, CHECKED_FROM = 32 };

#define CHECK(condition) check(condition, #condition, __LINE__)

static void check(bool holds, const char *shown, int line) {
    if (!holds) {
        fprintf(stderr, "saved_kinds_test.c:%d: failed: %s\n", line, shown);
        abort();
    }
}

typedef struct Output {
    char rows[1 << 14];
} Output;

static int write_rows(void *user, const char *bytes, size_t length) {
    Output *output = user;
    CHECK(strlen(output->rows) + length < sizeof output->rows);
    strncat(output->rows, bytes, length);
    return 0;
}

static Ensue *start(const char *rules, Output *output) {
    Ensue *engine = ensue_create(&(EnsueHost){.user = output, .write_rows = write_rows});
    ensue_option(engine, "resumable", NULL);
    ensue_compile(engine, "rules", rules, strlen(rules));
    CHECK(ensue_add_input(engine, "s", "s") == ENSUE_OK);
    return engine;
}

static void feed(Ensue *engine, int second, int key, int x) {
    EnsueValue pairs[] = {{ENSUE_TEXT, 2, {.text = "ts"}}, {ENSUE_INTEGER, 0, {second}},
                          {ENSUE_TEXT, 1, {.text = "k"}},  {ENSUE_INTEGER, 0, {key}},
                          {ENSUE_TEXT, 1, {.text = "x"}},  {ENSUE_INTEGER, 0, {x}}};
    EnsueValue event = {ENSUE_RECORD, 3, {.items = pairs}};
    CHECK(ensue_feed_events(engine, 0, &event, 1) == ENSUE_OK);
}

static void feed_between(Ensue *engine, uint64_t seed, int first, int end) {
    for (int i = first; i < end; i++) {
        uint64_t bits = hash_word((uint64_t)i + 1, seed) >> 8;
        feed(engine, i + 1, (int)(bits % 2), 1 + (int)(bits / 2 % 3));
    }
}

static void finish(Ensue *engine) {
    CHECK(ensue_finish(engine) == ENSUE_OK);
    ensue_destroy(engine);
}

static const char *matcher_name(const Ensue *engine) {
    return engine->runtime->pipelines->matcher->kind->name;
}

/* An event with no key brings the runtime about, with no state yet. */
static Ensue *start_with_method(const char *rules, Output *output, MatchMethod method) {
    Ensue *engine = start(rules, output);
    EnsueValue pairs[] = {{ENSUE_TEXT, 2, {.text = "ts"}}, {ENSUE_INTEGER, 0, {0}}};
    CHECK(ensue_feed_events(engine, 0, &(EnsueValue){ENSUE_RECORD, 1, {.items = pairs}}, 1) ==
          ENSUE_OK);
    Pipeline *pipeline = engine->runtime->pipelines;
    PatternPlan *plan = (PatternPlan *)engine->runtime->plan->rules->pattern;
    CHECK(plan->method != method && pipeline->totals.keys == 0);
    plan->method = method;
    pipeline_open(pipeline);
    return engine;
}

static const char *changes_of(Ensue *engine) {
    bool has_changes;
    return ensue_rule_changes(engine, &has_changes);
}

static void resume_everywhere(const char *rules, MatchMethod saving_method) {
    for (uint64_t seed = 1; seed <= 5; seed++) {
        Output whole = {0};
        Ensue *engine = start(rules, &whole);
        feed_between(engine, seed, 0, EVENT_COUNT);
        finish(engine);
        CHECK(whole.rows[0]);
        for (int cut = 1; cut < EVENT_COUNT; cut++) {
            Output parts = {0};
            EnsueBytes saved;
            Ensue *before = start_with_method(rules, &parts, saving_method);
            feed_between(before, seed, 0, cut);
            CHECK(ensue_save(before, (EnsueBytes){0}, &saved) == ENSUE_OK);
            Ensue *after = start(rules, &parts);
            CHECK(ensue_restore(after, saved, true) == ENSUE_OK);
            CHECK(strcmp(matcher_name(before), matcher_name(after)) != 0);
            CHECK(strcmp(changes_of(after), "kept: r") == 0);
            ensue_destroy(before);
            feed_between(after, seed, cut, EVENT_COUNT);
            CHECK(ensue_save(after, (EnsueBytes){0}, &saved) == ENSUE_OK);
            CHECK(memmem(saved.bytes, saved.length, matcher_name(after),
                         strlen(matcher_name(after))));
            finish(after);
            CHECK(strcmp(parts.rows, whole.rows) == 0);
        }
    }
}

static void test_a_state_of_another_matcher(void) {
    resume_everywhere("r = PATTERN SEQ(s(x = 1) a, s(x = 2) b, s(x = 3) c) BY k WITHIN 9 s "
                      "SELECT a.ts AS first, b.ts AS second",
                      METHOD_GRAPH);
    resume_everywhere("r = PATTERN SEQ(s(x = 1){2,} a[], s(x = 2) b) BY k WITHIN 14 s "
                      "SELECT a.ts AS times",
                      METHOD_GRAPH);
    resume_everywhere("r = PATTERN s(x > 1){2,} a[] BY k MATCH CONTIGUOUS SELECT a.ts AS times",
                      METHOD_CONTIGUOUS);
}

/* Changes a byte of the first tag of that name. The byte after the name is its version. */
static void change_tag(char *bytes, size_t length, const char *name, size_t offset) {
    char *tag = memmem(bytes + CHECKED_FROM, length - CHECKED_FROM, name, strlen(name));
    CHECK(tag);
    tag[offset] += 2;
    uint64_t checksum;
    memcpy(&checksum, bytes + VERSION_AT, sizeof checksum);
    checksum ^= hash_long_text((Text){bytes + CHECKED_FROM, length - CHECKED_FROM}, 0);
    memcpy(bytes + CHECKSUM_AT, &checksum, sizeof checksum);
}

/* The rule starts afresh, its timers are dropped, and the rule after it goes on. */
static void resume_with_unknown_tag(const char *rule, const char *name, size_t offset,
                                    bool gives_row_afresh) {
    char rules[256];
    snprintf(rules, sizeof rules, "r = %s; n = FROM s SELECT sum(x) OVER 1 h AS total", rule);
    Output first = {0};
    Output second = {0};
    EnsueBytes saved;
    Ensue *before = start(rules, &first);
    feed(before, 1, 0, 1);
    CHECK(ensue_save(before, (EnsueBytes){0}, &saved) == ENSUE_OK);
    change_tag((char *)saved.bytes, saved.length, name, offset);
    Ensue *after = start(rules, &second);
    CHECK(ensue_restore(after, saved, true) == ENSUE_OK);
    CHECK(strcmp(changes_of(after), "kept: n; reset: r") == 0);
    feed(after, 2, 0, 2);
    feed(after, 60, 0, 4);
    finish(after);
    ensue_destroy(before);
    CHECK(strstr(second.rows, "\"total\":7"));
    const char *row = strstr(second.rows, "\"r\"");
    CHECK(gives_row_afresh ? row != NULL : row == NULL);
}

static void test_a_state_of_an_unknown_operator(void) {
    static const struct {
        const char *rule, *tag;
        bool gives_row_afresh; /* with its state, each does the opposite */
    } cases[] = {
        {"PATTERN SEQ(s(x = 1) a, s(x = 2) b) WITHIN 9 s", "chain", false},
        {"PATTERN SEQ(s(x = 1) a, NOT s(x = 3) b) WITHIN 9 s", "graph", false},
        {"FROM s WHERE x < 3 THROTTLE 9 s SELECT x", "throttle", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *tag = cases[i].tag;
        resume_with_unknown_tag(cases[i].rule, tag, 0, cases[i].gives_row_afresh);
        resume_with_unknown_tag(cases[i].rule, tag, strlen(tag), cases[i].gives_row_afresh);
    }
}

int main(void) {
    test_a_state_of_another_matcher();
    test_a_state_of_an_unknown_operator();
    return 0;
}
