/* A host that keeps its rows, counts its blocks, and can fail an allocation. */
#include "api_test.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void check(bool holds, const char *shown, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, shown);
        abort();
    }
}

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

EnsueValue text(const char *string) {
    return (EnsueValue){ENSUE_TEXT, strlen(string), {.text = string}};
}

EnsueValue integer(int64_t number) {
    return (EnsueValue){ENSUE_INTEGER, 0, {number}};
}

int join(void *user, const EnsueValue *parts, size_t count, EnsueValue *result) {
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

bool create_plain(Run *run) {
    run->engine =
        ensue_create(&(EnsueHost){.user = run, .write_rows = write_rows, .reallocate = reallocate});
    return run->engine;
}

bool create(Run *run) {
    if (create_plain(run)) {
        ensue_option(run->engine, "resumable", NULL);
        ensue_define_aggregate(run->engine, "joined", NULL, join, NULL, run);
        ensue_define_function(run->engine, "picky", 1, 1, picky, NULL);
    }
    return run->engine;
}

void compile(Run *run, const char *rules, const char *first, const char *second) {
    ensue_compile(run->engine, "rules", rules, strlen(rules));
    for (int i = 0; i < 2; i++) {
        const char *stream = i == 0 ? first : second;
        if (stream) {
            ensue_add_input(run->engine, stream, stream);
        }
    }
}

void start(Run *run, const char *rules, const char *first, const char *second) {
    *run = (Run){0};
    CHECK(create(run));
    compile(run, rules, first, second);
}

void stop(Run *run) {
    ensue_destroy(run->engine);
    CHECK(run->blocks == 0);
}

EnsueStatus feed(Run *run, size_t input, int64_t second, EnsueValue x) {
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

EnsueStatus feed_table(Run *run, size_t input) {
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

EnsueStatus feed_all(Run *run, const char *bytes) {
    ensue_feed(run->engine, 0, bytes, strlen(bytes));
    return ensue_finish(run->engine);
}
