/* Holds the installed library to what ensue.h says. It sees nothing else of the engine. */
#include <ensue.h>

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SECOND INT64_C(1000000000)
#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_TEXT(got, wanted) check(strcmp(got, wanted) == 0, got, __LINE__)
#define CHECK_FAILS(run, call, status, words) \
    (CHECK((call) == (status)),               \
     check(strstr(ensue_message((run)->engine), words), ensue_message((run)->engine), __LINE__))

static void check(bool holds, const char *shown, int line) {
    if (!holds) {
        fprintf(stderr, "api_test.c:%d: failed: %s\n", line, shown);
        abort();
    }
}

typedef struct Run {
    Ensue *engine;
    char rows[4096];
    char joined[64];
    long blocks, allocations, failing_allocation;
    int released;
} Run;

static int write_rows(void *user, const char *bytes, size_t length) {
    Run *run = user;
    CHECK(strlen(run->rows) + length < sizeof run->rows);
    strncat(run->rows, bytes, length);
    return 0;
}

static void *reallocate(void *user, void *block, size_t size) {
    Run *run = user;
    if (size == 0) {
        run->blocks -= block != NULL;
        free(block);
        return NULL;
    }
    if (++run->allocations == run->failing_allocation) {
        return NULL;
    }
    run->blocks += block == NULL;
    return realloc(block, size);
}

static EnsueValue text(const char *string) {
    return (EnsueValue){ENSUE_TEXT, strlen(string), {.text = string}};
}

static EnsueValue integer(int64_t number) {
    return (EnsueValue){ENSUE_INTEGER, 0, {number}};
}

/* Associative and not commutative, so it shows the order of merging. */
static int join(void *user, const EnsueValue *parts, size_t count, EnsueValue *result) {
    Run *run = user;
    CHECK(count == 2);
    snprintf(run->joined, sizeof run->joined, "%.*s%.*s", (int)parts[0].length, parts[0].as.text,
             (int)parts[1].length, parts[1].as.text);
    *result = text(run->joined);
    return 0;
}

static int picky(void *user, const EnsueValue *arguments, size_t count, EnsueValue *result) {
    (void)user, (void)count;
    bool is_odd = arguments->as.integer % 2;
    *result = is_odd ? text("it is odd") : arguments[0];
    return is_odd ? EDOM : 0;
}

/* False if there is no memory for an engine. */
static bool create(Run *run) {
    run->engine =
        ensue_create(&(EnsueHost){.user = run, .write_rows = write_rows, .reallocate = reallocate});
    if (run->engine) {
        ensue_option(run->engine, "resumable", NULL);
        ensue_define_aggregate(run->engine, "joined", NULL, join, NULL, run);
        ensue_define_function(run->engine, "picky", 1, 1, picky, NULL);
    }
    return run->engine;
}

static void compile(Run *run, const char *rules, const char *first, const char *second) {
    ensue_compile(run->engine, "rules", rules, strlen(rules));
    for (int i = 0; i < 2; i++) {
        const char *stream = i == 0 ? first : second;
        if (stream) {
            ensue_add_input(run->engine, stream, stream);
        }
    }
}

static void start(Run *run, const char *rules, const char *first, const char *second) {
    *run = (Run){0};
    CHECK(create(run));
    compile(run, rules, first, second);
}

static void stop(Run *run) {
    ensue_destroy(run->engine);
    CHECK(run->blocks == 0);
}

static EnsueStatus feed(Run *run, size_t input, int64_t second, EnsueValue x) {
    EnsueValue pairs[] = {text("ts"), integer(second), text("x"), x};
    return ensue_feed_events(run->engine, input, &(EnsueValue){ENSUE_RECORD, 2, {.items = pairs}},
                             1);
}

static void release_schema(struct ArrowSchema *schema) {
    ++*(int *)schema->private_data;
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array) {
    ++*(int *)array->private_data;
    array->release = NULL;
}

/* The last three rows of: 0 "?", 2 "B", 4 null, 6 "F". */
static EnsueStatus feed_table(Run *run, size_t input) {
    static const int64_t times[] = {0, 2, 4, 6};
    static const int32_t offsets[] = {0, 1, 2, 2, 3};
    static const uint8_t validity[] = {0xB};
    static const char letters[] = {'?', 'B', 'F'};
    static const void *buffers[][3] = {{NULL}, {NULL, times}, {validity, offsets, letters}};
    static struct ArrowSchema fields[] = {{.format = "l", .name = "ts"},
                                          {.format = "u", .name = "x"}};
    static struct ArrowArray columns[] = {{4, 0, 0, 2, .buffers = buffers[1]},
                                          {4, 1, 0, 3, .buffers = buffers[2]}};
    static struct ArrowSchema *field_list[] = {fields, fields + 1};
    static struct ArrowArray *column_list[] = {columns, columns + 1};
    struct ArrowSchema schema = {"+s",          "", NULL, 0, 2, field_list, NULL, release_schema,
                                 &run->released};
    struct ArrowArray batch = {
        3, 0, 1, 1, 2, buffers[0], column_list, NULL, release_array, &run->released};
    EnsueStatus status = ensue_feed_arrow(run->engine, input, &schema, &batch);
    CHECK(!schema.release && !batch.release);
    return status;
}

static void test_bytes_may_be_cut_anywhere(void) {
    static const char csv[] = "ts,x\n1,a\n2,b\n3,c";
    Run run;
    start(&run, "r = FROM s SELECT joined(x) OVER 2 EVENTS AS j", "s", NULL);
    for (const char *at = csv; *at; at++) {
        CHECK(ensue_feed(run.engine, 0, at, 1) == ENSUE_OK);
    }
    CHECK(strstr(run.rows, "\"ab\"") && !strstr(run.rows, "\"bc\"") && !ensue_is_done(run.engine));
    CHECK(ensue_finish(run.engine) == ENSUE_OK && ensue_is_done(run.engine));
    CHECK(strstr(run.rows, "{\"_rule\":\"r\",\"_time\":3,\"j\":\"bc\"}\n"));
    stop(&run);
}

static void test_the_clock(void) {
    Run run;
    start(&run, "r = PATTERN SEQ(a p, NOT b q) BY x WITHIN 10 s SELECT x", "a", "b");
    ensue_advance(run.engine, 0);
    feed(&run, 0, 1, integer(7));
    CHECK(ensue_advance(run.engine, 11 * SECOND) == ENSUE_OK);
    CHECK_TEXT(run.rows, "");
    CHECK(ensue_advance(run.engine, 11 * SECOND + 1) == ENSUE_OK);
    CHECK_TEXT(run.rows, "{\"_rule\":\"r\",\"_time\":11,\"x\":7}\n");
    feed(&run, 1, 11, integer(7));
    CHECK(ensue_finish(run.engine) == ENSUE_SET_ASIDE);
    stop(&run);
}

static int take_row(void *user, const EnsueRow *row) {
    const EnsueValue *all = ensue_field(&row->fields, "all");
    const EnsueValue *big = ensue_field(&row->fields, "big");
    CHECK_TEXT(row->rule, "r");
    CHECK(row->time.kind == ENSUE_TIME && row->time.as.integer == 5 * SECOND);
    CHECK(all->kind == ENSUE_LIST && all->length == 3 && all->as.items[0].as.real == 1.5 &&
          all->as.items[1].kind == ENSUE_NULL &&
          ensue_field(&all->as.items[2], "k")->kind == ENSUE_BOOLEAN);
    CHECK(big->kind == ENSUE_DIGITS && big->length == 21 && !ensue_field(&row->fields, "x"));
    return ++*(int *)user == 2 ? EPIPE : 0;
}

static void test_rows_as_values(void) {
    Run run;
    int count = 0;
    start(&run, "r = FROM s SELECT [1.5, null, {'k': true}] AS \"all\", x AS big", "s", NULL);
    ensue_on_row(run.engine, take_row, &count);
    for (int i = 0; i < 3; i++) {
        EnsueValue big = {ENSUE_DIGITS, 21, {.text = "100000000000000000001"}};
        CHECK(feed(&run, 0, 5, big) == ENSUE_OK);
    }
    CHECK(count == 2 && ensue_is_done(run.engine));
    stop(&run);
}

static void test_faults(void) {
    Run run;
    start(&run, "FROM s SELECT picky(x)", "s", NULL);
    CHECK(feed(&run, 0, 1, integer(2)) == ENSUE_OK);
    CHECK_FAILS(&run, feed(&run, 0, 2, integer(3)), ENSUE_FAILED, "s:2: picky failed: it is odd");
    CHECK(feed_table(&run, 0) == ENSUE_FAILED && run.released == 2);
    stop(&run);

    start(&run, "FROM s", "s", NULL);
    CHECK_FAILS(&run, feed(&run, 1, 1, integer(2)), ENSUE_REFUSED, "there is no input 1");
    stop(&run);
    start(&run, "FROM s", "s", NULL);
    CHECK_FAILS(&run, feed(&run, 0, 1, text("\xFF")), ENSUE_REFUSED, "not UTF-8");
    stop(&run);
    start(&run, "FROM s", "s", NULL);
    ensue_feed(run.engine, 0, "{", 1);
    CHECK_FAILS(&run, feed_table(&run, 0), ENSUE_REFUSED, "takes no typed events");
    stop(&run);
    start(&run, "FROM s SELECT picky(x, x)", "s", NULL);
    CHECK_FAILS(&run, ensue_finish(run.engine), ENSUE_REFUSED, "picky takes 1 argument, not 2");
    stop(&run);
    CHECK(create(&run));
    CHECK_FAILS(&run, ensue_define_distance(run.engine, "Euclidean", join, NULL), ENSUE_REFUSED,
                "the language has that name");
    stop(&run);
}

/* The table is fed ahead of the other input, so the checkpoint holds events that were not read. */
static bool runs_across_a_checkpoint(Run *first, Run *second) {
    static const char rules[] = "r = FROM a, b SELECT joined(x) OVER 3 EVENTS AS j";
    if (!create(first)) {
        return false;
    }
    compile(first, rules, "a", "b");
    feed(first, 0, 1, text("A"));
    feed_table(first, 1);
    ensue_advance(first->engine, 3 * SECOND);
    feed(first, 1, 8, text("H"));
    EnsueBytes saved;
    bool is_saved = ensue_save(first->engine, (EnsueBytes){0}, &saved) == ENSUE_OK;
    bool has_run = is_saved && create(second);
    if (has_run) {
        compile(second, rules, "a", "b");
        ensue_restore(second->engine, saved, true);
        feed(second, 0, 3, text("C"));
        feed(second, 0, 7, text("G"));
        has_run = ensue_finish(second->engine) == ENSUE_OK;
        stop(second);
    }
    stop(first);
    CHECK(first->released == 2);
    return has_run;
}

static void *test_a_checkpoint(void *unused) {
    Run first = {0};
    Run second = {0};
    CHECK(runs_across_a_checkpoint(&first, &second));
    CHECK_TEXT(second.rows, "{\"_rule\":\"r\",\"_time\":3,\"j\":\"ABC\"}\n"
                            "{\"_rule\":\"r\",\"_time\":4,\"j\":\"BC\"}\n"
                            "{\"_rule\":\"r\",\"_time\":6,\"j\":\"CF\"}\n"
                            "{\"_rule\":\"r\",\"_time\":7,\"j\":\"FG\"}\n"
                            "{\"_rule\":\"r\",\"_time\":8,\"j\":\"FGH\"}\n");
    return unused;
}

static void test_engines_on_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        CHECK(pthread_create(&threads[i], NULL, test_a_checkpoint, NULL) == 0);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void test_each_allocation_failing(void) {
    for (int which = 0; which < 2; which++) {
        for (long failing = 1;; failing++) {
            Run runs[2] = {0};
            runs[which].failing_allocation = failing;
            bool has_run = runs_across_a_checkpoint(&runs[0], &runs[1]);
            CHECK(has_run == (runs[which].allocations < failing));
            if (has_run) {
                break;
            }
        }
    }
}

/* In stretches of three, each on the other engine. */
static int list_elsewhere(void *user, const char *graph, size_t length, uint64_t trends) {
    Run *lister = user;
    for (uint64_t first = 0; first < trends; first += 3) {
        CHECK(ensue_list_graph(lister->engine, graph, length, first, 3) == ENSUE_OK);
    }
    return 0;
}

static void feed_prices(Run *run) {
    static const int prices[] = {1, 2, 3, 4, 5, 9, 8, 7};
    for (int i = 0; i < 8; i++) {
        feed(run, 0, i, integer(prices[i]));
    }
    CHECK(ensue_finish(run->engine) == ENSUE_OK);
}

static void test_sharing_windows_and_trends(void) {
    static const char rules[] = "r = PATTERN s+ e[] WHERE e[i].x > e[i-1].x WITHIN 5 s SLIDE 5 s "
                                "MATCH ALL SELECT e.x";
    Run whole;
    Run part;
    Run lister;
    start(&whole, rules, "s", NULL);
    feed_prices(&whole);

    start(&lister, rules, NULL, NULL);
    start(&part, rules, "s", NULL);
    ensue_on_graph(part.engine, list_elsewhere, &lister);
    feed_prices(&part);
    CHECK_TEXT(part.rows, "");
    CHECK_TEXT(lister.rows, whole.rows);
    CHECK_FAILS(&lister, ensue_list_graph(lister.engine, rules, 20, 0, 1), ENSUE_FAILED, "damaged");
    stop(&part);
    stop(&lister);

    start(&part, rules, "s", NULL);
    ensue_keep_windows(part.engine, 5 * SECOND, 10 * SECOND);
    feed_prices(&part);
    CHECK_TEXT(part.rows, strstr(whole.rows, "{\"_rule\":\"r\",\"_time\":10"));
    stop(&part);
    stop(&whole);

    start(&part, "FROM s THROTTLE 1 s", "s", NULL);
    ensue_keep_windows(part.engine, 0, 1);
    CHECK_FAILS(&part, ensue_finish(part.engine), ENSUE_REFUSED, "is no pattern with SLIDE");
    stop(&part);
}

static void test_mining(void) {
    Run miner = {0};
    CHECK(create(&miner));
    ensue_mine(miner.engine, (const char *[]){"trend", "avg(x)", "using", "mean", NULL});
    for (int log = 1; log <= 2; log++) {
        Run reader = {0};
        CHECK(create(&reader));
        ensue_mine_into(reader.engine, miner.engine);
        ensue_add_input(reader.engine, NULL, "log");
        feed(&reader, 0, 1, integer(10 * log));
        CHECK(ensue_finish(reader.engine) == ENSUE_OK);
        stop(&reader);
    }
    const char *file;
    CHECK(ensue_conclude(miner.engine, &file) == ENSUE_OK);
    check(strstr(file, "[\n    15"), file, __LINE__);
    stop(&miner);
}

typedef struct PackedFile {
    EnsueBytes bytes;
    size_t position;
    EnsueUnpacker *unpacker;
    bool is_at_leftover;
} PackedFile;

static int rewind_file(void *user, size_t input) {
    PackedFile *file = user;
    CHECK(input == 0);
    ensue_unpacker_destroy(file->unpacker);
    *file = (PackedFile){.bytes = file->bytes, .unpacker = ensue_unpacker_create()};
    return 0;
}

/* A byte at a time, in and out. */
static EnsueStatus unpack_byte(PackedFile *file, char *room, size_t *length) {
    EnsueRequest packed;
    EnsueStatus status;
    while ((status = ensue_unpack(file->unpacker, room, 1, length, &packed)) == ENSUE_NEEDS_INPUT) {
        size_t count = file->position < file->bytes.length;
        memcpy(packed.room, file->bytes.bytes + file->position, count);
        file->position += count;
        ensue_unpacker_supply(file->unpacker, count);
    }
    return status;
}

static EnsueStatus pull_packed(Run *run, EnsueBytes bytes) {
    PackedFile file = {.bytes = bytes, .unpacker = ensue_unpacker_create()};
    start(run, "FROM s SELECT x", NULL, NULL);
    ensue_add_file_input(run->engine, NULL, "s.csv.gz", rewind_file, &file);
    EnsueRequest request;
    EnsueStatus status;
    while ((status = ensue_run(run->engine, &request)) == ENSUE_NEEDS_INPUT) {
        size_t length;
        status = unpack_byte(&file, request.room, &length);
        if (status == ENSUE_FAILED) {
            CHECK_TEXT(ensue_unpacker_message(file.unpacker), "the gzip data is cut short");
            break;
        }
        if (status == ENSUE_SET_ASIDE && !file.is_at_leftover) {
            file.is_at_leftover = true;
            ensue_next_file(run->engine, false);
            continue;
        }
        ensue_set_aside_leftover(run->engine, request.input, file.unpacker);
        ensue_supply(run->engine, length);
    }
    ensue_unpacker_destroy(file.unpacker);
    stop(run);
    return status;
}

static void test_unpacking(void) {
    static const char row[] = "{\"_rule\":\"rule1\",\"_time\":1,\"x\":2}\n";
    /* The plain text in gzip, then two zeros, then something else. */
    static const char plain[] = "ts,x\n1,2\n";
    static const char packed[] = "\x1F\x8B\x08\x00\x00\x00\x00\x00\x02\x03\x2B\x29\xD6\xA9\xE0"
                                 "\x32\xD4\x31\xE2\x02\x00\xCE\x49\x20\xB8\x09\x00\x00\x00"
                                 "\0\0more";
    size_t all = sizeof packed - 1;
    Run run;
    CHECK(pull_packed(&run, (EnsueBytes){plain, sizeof plain - 1}) == ENSUE_OK);
    CHECK_TEXT(run.rows, row);
    CHECK(pull_packed(&run, (EnsueBytes){packed, all - 4}) == ENSUE_OK);
    CHECK_TEXT(run.rows, row);
    CHECK(pull_packed(&run, (EnsueBytes){packed, all}) == ENSUE_SET_ASIDE);
    CHECK_TEXT(run.rows, row);
    CHECK(pull_packed(&run, (EnsueBytes){packed, all - 7}) == ENSUE_FAILED);
}

static int count_row(void *user, const EnsueRow *row) {
    *(int *)user += ensue_field(&row->fields, "x") != NULL;
    return 0;
}

#define CHECK_HAS(text, words) check((text) && strstr(text, words), words, __LINE__)

static const char *const no_settings[] = {NULL};

static EnsueStatus feed_all(Run *run, const char *bytes) {
    ensue_feed(run->engine, 0, bytes, strlen(bytes));
    return ensue_finish(run->engine);
}

static void test_one_run_for_several_observers(void) {
    Run run;
    int rows = 0;
    const char *text;
    start(&run, "big = FROM s BY k WHERE x > 5", "s", NULL);
    CHECK_FAILS(&run, ensue_explanation(run.engine, &text), ENSUE_REFUSED, "after ensue_explain");
    CHECK_FAILS(&run, ensue_report(run.engine, &text), ENSUE_REFUSED, "ensue_prepare_report");
    CHECK(ensue_explain(run.engine, (const char *[]){"key", "a", NULL}) == ENSUE_OK);
    CHECK(ensue_prepare_report(run.engine) == ENSUE_OK);
    CHECK(ensue_on_row(run.engine, count_row, &rows) == ENSUE_OK);
    CHECK(ensue_explanation(run.engine, &text) == ENSUE_OK);
    CHECK(strstr(text, "Plan") && !strstr(text, "Funnel"));
    CHECK(feed_all(&run, "ts,k,x\n1,a,4\n2,b,777\n") == ENSUE_OK);
    CHECK(rows == 1);
    CHECK_HAS(run.rows, "777");
    CHECK(ensue_explanation(run.engine, &text) == ENSUE_OK);
    CHECK_HAS(text, "x = 4");
    CHECK(ensue_report(run.engine, &text) == ENSUE_OK);
    CHECK_HAS(text, ">777<");
    stop(&run);

    start(&run, "FROM s", "s", NULL);
    CHECK_FAILS(&run, ensue_explain(run.engine, (const char *[]){"kye", "a", NULL}), ENSUE_REFUSED,
                "did you mean 'key'");
    stop(&run);
    start(&run, "FROM s", "s", NULL);
    ensue_feed(run.engine, 0, "x\n1\n", 4);
    CHECK_FAILS(&run, ensue_prepare_report(run.engine), ENSUE_REFUSED, "the order of calls");
    stop(&run);
}

static bool runs_tests(Run *run) {
    static const char rules[] = "STREAM even = FROM s SELECT picky(x) AS x; all = FROM even;"
                                "TEST 'good' GIVEN s [{'x': 2}] EXPECT even [{'x': 2}];"
                                "TEST 'bad' GIVEN s [{'x': 2}] EXPECT all [{'x': 4}]";
    EnsueTests tests;
    if (!create(run) ||
        ensue_test(run->engine, "rules", rules, strlen(rules), &tests) != ENSUE_OK) {
        return false;
    }
    if (strstr(tests.text, "out of memory")) {
        return false;
    }
    CHECK(ensue_is_done(run->engine) && tests.passed == 1 && tests.failed == 1);
    CHECK_HAS(tests.text, "the test 'bad' failed");
    return true;
}

static bool scores(Run *run) {
    const char *file;
    if (!create(run)) {
        return false;
    }
    compile(run, "FROM s WHERE x > 5", "s", NULL);
    ensue_score(run->engine, (const char *[]){"label", "bad = 1", NULL});
    feed_all(run, "ts,x,bad\n1,9,1\n2,9,0\n3,1,0\n");
    if (ensue_conclude(run->engine, &file) != ENSUE_OK) {
        return false;
    }
    CHECK_HAS(file, "{\"precision\":0.5,\"recall\":1");
    CHECK_TEXT(ensue_summary(run->engine), "1 of 2 detections were right, and 1 of 1 marks found");
    CHECK_TEXT(run->rows, "");
    return true;
}

static bool explains(Run *run) {
    const char *text;
    if (!create(run)) {
        return false;
    }
    compile(run, "PATTERN SEQ(s a, s(x > 5) b) WITHIN 1 min", "s", NULL);
    ensue_explain(run->engine, no_settings);
    if (feed_all(run, "ts,x\n1,1\n2,2\n") != ENSUE_OK ||
        ensue_explanation(run->engine, &text) != ENSUE_OK) {
        return false;
    }
    CHECK(strstr(text, "Nothing passed x > 5") || strstr(text, "The figures stop"));
    return true;
}

/* Whichever allocation fails, the answer is right or there is none, and nothing leaks. */
static void test_tool(bool (*use)(Run *run)) {
    for (long failing = 1;; failing++) {
        Run run = {.failing_allocation = failing};
        bool has_worked = use(&run);
        stop(&run);
        if (run.allocations < failing) {
            CHECK(has_worked);
            break;
        }
    }
}

static void count_line(void *user, const char *line) {
    *(int *)user += *line != '\0';
}

static void test_learning(void) {
    Run run = {0};
    int lines = 0;
    const char *text;
    CHECK(create(&run));
    ensue_option(run.engine, "type", "type");
    ensue_on_progress(run.engine, count_line, &lines);
    ensue_learn(run.engine, (const char *[]){"target", "fire", "tolerance", "1s", NULL});
    ensue_add_input(run.engine, NULL, "history.csv");
    ensue_feed(run.engine, 0, "ts,type\n", 8);
    for (int time = 0; time < 400; time++) {
        char line[32];
        snprintf(line, sizeof line, "%d,%s\n", time,
                 time % 10 == 3   ? "smoke"
                 : time % 10 == 4 ? "fire"
                                  : "calm");
        ensue_feed(run.engine, 0, line, strlen(line));
    }
    CHECK(ensue_finish(run.engine) == ENSUE_OK);
    CHECK(ensue_conclude(run.engine, &text) == ENSUE_OK && lines > 0);
    CHECK_HAS(text, "smoke");
    CHECK(ensue_report(run.engine, &text) == ENSUE_OK);
    CHECK_HAS(text, "</html>");
    stop(&run);

    start(&run, "FROM s", "s", NULL);
    ensue_score(run.engine, (const char *[]){"target", "s", NULL});
    CHECK_FAILS(&run, ensue_conclude(run.engine, &text), ENSUE_REFUSED, "all inputs have ended");
    stop(&run);
}

static void test_mining_rows(void) {
    Run miner = {0};
    Run reader;
    const char *text;
    CHECK(create(&miner));
    ensue_mine(miner.engine, (const char *[]){"trend", "avg(x)", "using", "mean", NULL});
    CHECK(ensue_mining_rules(miner.engine, &text) == ENSUE_OK);
    start(&reader, text, NULL, NULL);
    ensue_add_input(reader.engine, NULL, "log.csv");
    CHECK(feed_all(&reader, "ts,x\n1,10\n2,20\n") == ENSUE_OK);
    CHECK(ensue_mine_rows(miner.engine, "log.csv", reader.rows, strlen(reader.rows)) == ENSUE_OK);
    CHECK(ensue_conclude(miner.engine, &text) == ENSUE_OK);
    CHECK_HAS(text, "[\n    15");
    CHECK(ensue_report(miner.engine, &text) == ENSUE_OK);
    CHECK_HAS(text, "avg(x)");
    CHECK_FAILS(&miner, ensue_mine_rows(miner.engine, "late", "", 0), ENSUE_REFUSED,
                "before its end");
    stop(&reader);
    stop(&miner);
}

static void test_the_table_of_options(void) {
    const EnsueOption *option;
    for (size_t i = 0; (option = ensue_option_at(i)); i++) {
        const EnsueOption *first = ensue_option_named(option->name, ~0U);
        check(first->kind == option->kind && !first->value == !option->value, option->name,
              __LINE__);
        check(!(option->shown_by & ~option->taken_by) && !option->shown_by == !option->help,
              option->name, __LINE__);
        Run run = {0};
        CHECK(create(&run));
        ensue_option(run.engine, option->name, option->value ? "1" : NULL);
        bool is_known = !strstr(ensue_message(run.engine), "there is no option");
        check(is_known == (option->kind <= ENSUE_RUN_OPTION), option->name, __LINE__);
        stop(&run);
    }
    CHECK(ensue_option_named("max_within", ENSUE_LEARN) &&
          !ensue_option_named("max-within", ENSUE_SCORE));
    CHECK(ensue_time_unit("min") == 60 * SECOND && !ensue_time_unit("moon"));
}

int main(void) {
    test_bytes_may_be_cut_anywhere();
    test_the_clock();
    test_rows_as_values();
    test_faults();
    test_engines_on_threads();
    test_each_allocation_failing();
    test_sharing_windows_and_trends();
    test_mining();
    test_unpacking();
    test_one_run_for_several_observers();
    test_tool(runs_tests);
    test_tool(scores);
    test_tool(explains);
    test_learning();
    test_mining_rows();
    test_the_table_of_options();
    return 0;
}
