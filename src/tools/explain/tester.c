/* A test's events go to its engine as JSON Lines, so they are read as any input would be. A test
 * that lacks a row is run a second time, under a profile that looks at that row's key and time. */
#include "tools/explain/tester.h"

#include "expr/convert.h"
#include "tools/explain/account.h"
#include "tools/explain/difference.h"
#include "value/collection.h"

/* A rule that gives this many rows too many is stopped. */
enum { MAX_EXTRA_ROWS = 100000 };

typedef struct Tester {
    Ensue *home;
    Context *cx;
    Program program;
    const RuleTest *test;
    Ensue *engine;
    Profile *profile;
    ARRAY(Difference) differences; /* for each EXPECT */
    ARRAY(Text) unread;            /* of each GIVEN */
    Arena arena;                   /* for one test */
    Buffer notices, out;
} Tester;

static void end_run(void *user) {
    Tester *t = user;
    ensue_destroy(t->engine);
    t->profile = NULL;
    t->engine = NULL;
}

static void *reallocate(void *user, void *block, size_t size) {
    const Context *cx = ((Tester *)user)->cx;
    return cx->reallocate(cx->user, block, size);
}

static int read_file(void *user, const char *path, void *sink,
                     int (*append)(void *sink, const char *bytes, size_t length)) {
    const Context *cx = ((Tester *)user)->cx;
    return cx->read_file(cx->user, path, sink, append);
}

/* Warnings about the rules have been given once already, and a test need not use every stream. */
static void take_notice(void *user, const char *message) {
    Tester *t = user;
    if ((t->engine->bindings.are_made || t->engine->is_done) && !t->profile &&
        !strstr(message, "' got no event")) {
        Text rest = text_of(message);
        for (Text line; text_split(&rest, '\n', &line);) {
            buffer_format(&t->notices, "  %.*s\n", (int)line.length, line.bytes);
        }
    }
}

static void take_row(void *user, const Stamp *stamp, Value record) {
    Tester *t = user;
    EACH (difference, t->differences) {
        if (text_equal(difference->rule, t->program.rules.items[stamp->rule].name)) {
            difference_add_row(difference, &t->engine->ev, stamp->time, record);
        }
    }
}

/* The other input options are about files, and a test has none. */
static bool is_about_values(Text option) {
    return text_is_word((Text){option.bytes, MIN(option.length, 4)}, "time") ||
           text_is_word(option, "tz") || text_is_word(option, "year") ||
           text_is_word(option, "text");
}

static void drop_file_settings(Program *program) {
    uint32_t kept = 0;
    EACH (setting, program->settings) {
        program->settings.items[kept] = *setting;
        kept += is_about_values(setting->option);
    }
    program->settings.count = kept;
}

static void set_options(Tester *t) {
    Ensue *engine = t->engine;
    uint64_t rows = MAX_EXTRA_ROWS;
    EACH (setting, t->home->options.compiling.settings) {
        ensue_option(engine, "set",
                     arena_format(&t->arena, "%.*s=%s", (int)setting->name.length,
                                  setting->name.bytes, setting->value.bytes));
    }
    EACH (flag, t->home->options.input_flags) {
        if (is_about_values(flag->name)) {
            ensue_option(engine, flag->name.bytes, flag->value.bytes);
        }
    }
    ensue_option(engine, "format", "jsonl");
    ensue_option(engine, "sort", NULL);
    ensue_option(engine, "strict", NULL);
    if (t->test->until) {
        ensue_option(engine, "until", t->test->until);
    }
    EACH (difference, t->differences) {
        ensue_option(engine, "emit", difference->rule.bytes);
        rows += difference->expected.length;
    }
    engine->options.row_limit = rows;
    engine->cx.limit = t->cx->limit;
}

static void add_inputs(Tester *t) {
    t->unread.count = 0;
    EACH (given, t->test->given) {
        const char *stream = t->program.stream_names.items[given->stream].bytes;
        Buffer lines = buffer_make(t->cx);
        for (uint64_t i = 0; i < (uint64_t)given->rows.length * given->repeats; i++) {
            print_json(&lines, given->rows.items[i % given->rows.length], &(TimeStyle){0});
            buffer_put(&lines, '\n');
        }
        ARRAY_PUSH(t->cx, t->unread, arena_copy(&t->arena, text_of(buffer_string(&lines))));
        buffer_destroy(&lines);
        uint32_t earlier = 0;
        for (const TestRows *other = t->test->given.items; other < given; other++) {
            earlier += other->stream == given->stream;
        }
        ensue_add_input(t->engine, stream,
                        earlier > 0 ? arena_format(&t->arena, "GIVEN %s (%u)", stream, earlier + 1)
                                    : arena_format(&t->arena, "GIVEN %s", stream));
    }
}

static void begin_run(Tester *t) {
    end_run(t);
    t->engine = ensue_create(&(EnsueHost){.user = t,
                                          .notice = take_notice,
                                          .read_file = t->cx->read_file ? read_file : NULL,
                                          .reallocate = reallocate});
    if (!t->engine) {
        fail(t->cx, FAILURE_MEMORY, "out of memory");
    }
    set_options(t);
}

static EnsueStatus finish_run(Tester *t) {
    const SourceText *source = &t->home->source;
    ensue_compile(t->engine, source->name, source->text.bytes, source->text.length);
    drop_file_settings(&t->engine->program);
    add_inputs(t);
    EnsueRequest request;
    EnsueStatus status;
    while ((status = ensue_run(t->engine, &request)) == ENSUE_NEEDS_INPUT) {
        Text *unread = &t->unread.items[request.input];
        size_t length = MIN(request.size, unread->length);
        memcpy(request.room, unread->bytes, length);
        *unread = text_after(*unread, length);
        ensue_supply(t->engine, length);
    }
    return status;
}

/* The key as --key takes it, if the row names all its parts. */
static const char *key_of_row(Tester *t, const Rule *rule, Value row) {
    const char *key = NULL;
    EACH (term, rule->key_terms) {
        const Value *part = pairs_find(row, value_text((*term)->text));
        if (!part) {
            return NULL;
        }
        Text text = as_text(&t->home->ev, *part);
        key = arena_format(&t->arena, "%s%s%.*s", key ? key : "", key ? "," : "", (int)text.length,
                           text.bytes);
    }
    return key;
}

typedef struct Findings {
    uint32_t rule;
    const char *text;
} Findings;

/* If the rule got nothing from one above it, the story is that one's. */
static void write_profile(Profile *profile, void *user) {
    Findings *findings = user;
    Buffer out = buffer_make(&profile->cx);
    for (uint32_t number = findings->rule; profile->runtime && number != NO_RULE;) {
        RuleProfile *rule = &profile->rules[number];
        Account account = account_of(rule);
        account.nearest_row = NULL;
        if (number != findings->rule) {
            buffer_format(&out, "  In %s:\n", SHOWN(rule->rule->name));
        }
        write_funnel(&out, &account);
        write_findings(&out, &account);
        number = NO_RULE;
        EACH (source, rule->rule->sources) {
            uint32_t maker = profile->program.streams.items[*source].rule;
            number = account.cause && maker != NO_RULE &&
                             runtime_event_count(profile->runtime, *source) == 0
                         ? maker
                         : number;
        }
    }
    findings->text = buffer_string(&out);
}

static void explain_difference(Tester *t, const Difference *difference, uint32_t rule) {
    begin_run(t);
    t->profile = profile_attach(t->engine, 0);
    if (!t->profile) {
        fail(t->cx, FAILURE_MEMORY, "out of memory");
    }
    t->profile->is_of_test = true;
    if (difference->row_count < difference->expected.length) {
        Value row = difference->expected.items[difference->first_wrong];
        const Value *time = pairs_find(row, value_text(text_of("_time")));
        t->profile->wanted_key = key_of_row(t, &t->program.rules.items[rule], row);
        t->profile->wanted_time =
            time ? arena_copy(&t->arena, as_text(&t->home->ev, *time)).bytes : NULL;
    }
    finish_run(t);
    Findings findings = {rule, ""};
    profile_call(t->profile, write_profile, &findings);
    say(&t->out, findings.text);
}

static void write_heading(Tester *t, const char *verdict) {
    const SourceText *source = &t->home->source;
    size_t line = 1;
    for (uint32_t i = 0; i < t->test->offset; i++) {
        line += source->text.bytes[i] == '\n';
    }
    buffer_format(&t->out, "%s:%zu: the test '%s' %s\n", SHOWN(text_of(source->name)), line,
                  SHOWN(t->test->title), verdict);
    buffer_append(&t->out, buffer_text(&t->notices));
}

static void write_differences(Tester *t, bool was_stopped) {
    for (uint32_t i = 0; i < t->differences.count; i++) {
        Difference *difference = &t->differences.items[i];
        if (difference->wrong_count == 0) {
            continue;
        }
        buffer_format(&t->out, "  %s gave %s%s row%s", SHOWN(difference->rule),
                      was_stopped ? "at least " : "", COUNT(difference->row_count),
                      plural(difference->row_count));
        if (difference->row_count != difference->expected.length) {
            buffer_format(&t->out, ", and should give %s", COUNT(difference->expected.length));
        }
        buffer_format(&t->out, "\n%s", buffer_string(&difference->lines));
        explain_difference(t, difference,
                           t->program.streams.items[t->test->expected.items[i].stream].rule);
    }
}

static bool run_test(Tester *t) {
    arena_reset(&t->arena);
    t->notices.length = 0;
    t->differences.count = 0;
    EACH (expected, t->test->expected) {
        ARRAY_PUSH(t->cx, t->differences,
                   (Difference){t->program.stream_names.items[expected->stream], expected->rows,
                                .lines = buffer_make(t->cx)});
    }
    begin_run(t);
    observers_add(&t->engine->cx, &t->engine->observers, (Observer){.user = t, .row = take_row});
    if (finish_run(t) != ENSUE_OK) {
        take_notice(t, ensue_message(t->engine));
        write_heading(t, "failed");
        return false;
    }
    bool has_passed = true;
    uint64_t rows = 0;
    EACH (difference, t->differences) {
        difference_end(difference, &t->home->ev);
        has_passed &= difference->wrong_count == 0;
        rows += difference->row_count;
    }
    if (!has_passed) {
        write_heading(t, "failed");
        write_differences(t, rows == t->engine->options.row_limit);
    } else if (text_find(buffer_text(&t->notices), text_of("did you mean"))) {
        /* A test need not give every field, but it can pass because one is misspelt. */
        write_heading(t, "passed, with a warning");
        say(&t->out, "\n");
    }
    return has_passed;
}

static void run_all(Ensue *home, TestOutcome *outcome) {
    Context *cx = &home->cx;
    Tester *t = NEW(cx, Tester);
    *t = (Tester){home, cx, .arena = arena_make(cx), .notices = buffer_make(cx),
                  .out = buffer_make(cx)};
    *context_on_destroy(cx, end_run) = t;
    CompileOptions options = home->options.compiling;
    options.keeps_tests = true;
    cx->notice = NULL;
    home->ev.program = &t->program;
    compile_again(&t->program, &home->program, &home->source, options, &home->ev);
    EACH (test, t->program.tests) {
        t->test = test;
        bool has_passed = run_test(t);
        ++*(has_passed ? &outcome->passed : &outcome->failed);
        say(&t->out, has_passed ? "" : "\n");
        end_run(t);
    }
    outcome->text = buffer_string(&t->out);
}

EnsueStatus run_tests(Ensue *engine, TestOutcome *outcome) {
    *outcome = (TestOutcome){.text = ""};
    ATTEMPT(&engine->cx, run_all(engine, outcome));
    return engine->cx.failure == FAILURE_NONE    ? ENSUE_OK
           : engine->cx.failure == FAILURE_USAGE ? ENSUE_REFUSED
                                                 : ENSUE_FAILED;
}
