/* A broker's messages, its silence, and partitions that it gains. */
#include "api_test.h"

static void start_live(Run *run, const char *rules) {
    *run = (Run){0};
    CHECK(create(run));
    ensue_option(run->engine, "resumable", NULL);
    ensue_option(run->engine, "idle", "0");
    ensue_option(run->engine, "lateness", "0");
    compile(run, rules, NULL, NULL);
    CHECK(ensue_add_live_input(run->engine, NULL, "first") == ENSUE_OK);
}

static EnsueStatus supply(Run *run, const char *payload, const char *key, int64_t second) {
    EnsueMessage message = {.payload = {payload, strlen(payload)},
                            .key = {key, strlen(key)},
                            .timestamp = second * SECOND,
                            .timestamp_kind = ENSUE_CREATED};
    return ensue_supply_message(run->engine, &message);
}

/* Until the engine waits, with so much more silence from each input. */
static void keep_silent(Run *run, int64_t nanoseconds) {
    EnsueRequest request;
    for (int turn = 0; turn < 3; turn++) {
        while (ensue_run(run->engine, &request) == ENSUE_NEEDS_INPUT) {
            ensue_supply_silence(run->engine, nanoseconds);
            nanoseconds = 0;
        }
    }
    ensue_flush(run->engine);
}

static void test_messages_in_a_checkpoint(void) {
    static const char rules[] = "r = FROM s SELECT x, _key";
    Run old;
    Run run;
    EnsueRequest request;
    EnsueBytes checkpoint;
    start_live(&old, rules);
    CHECK(ensue_run(old.engine, &request) == ENSUE_NEEDS_INPUT);
    supply(&old, "{\"x\":1}\n{\"x\":2}", "a", 5);
    supply(&old, "{\"x\":3}\n", "b", 6);
    CHECK(ensue_save(old.engine, (EnsueBytes){0}, &checkpoint) == ENSUE_OK);
    start_live(&run, rules);
    CHECK(ensue_restore(run.engine, checkpoint, false) == ENSUE_OK);
    keep_silent(&run, 0);
    CHECK_TEXT(run.rows,
               "{\"_rule\":\"r\",\"_time\":\"1970-01-01T00:00:05Z\",\"x\":1,\"_key\":\"a\"}\n"
               "{\"_rule\":\"r\",\"_time\":\"1970-01-01T00:00:05Z\",\"x\":2,\"_key\":\"a\"}\n"
               "{\"_rule\":\"r\",\"_time\":\"1970-01-01T00:00:06Z\",\"x\":3,\"_key\":\"b\"}\n");
    stop(&old);
    stop(&run);
}

static void test_counted_silence_and_a_late_input(void) {
    Run run;
    EnsueRequest request;
    start_live(&run, "r = PATTERN SEQ(s a, NOT s b) BY _key WITHIN 1 h SELECT a._source AS source");
    CHECK(ensue_run(run.engine, &request) == ENSUE_NEEDS_INPUT);
    supply(&run, "{}", "a", 0);
    keep_silent(&run, 0);
    keep_silent(&run, 3599 * SECOND);
    CHECK_TEXT(run.rows, "");
    keep_silent(&run, 2 * SECOND);
    CHECK_HAS(run.rows, "first");

    CHECK(ensue_add_live_input(run.engine, NULL, "second") == ENSUE_OK);
    while (ensue_run(run.engine, &request) != ENSUE_NEEDS_INPUT || request.input == 0) {
        ensue_supply_silence(run.engine, 0);
    }
    supply(&run, "{}", "b", 4000);
    supply(&run, "{}", "c", 8000);
    keep_silent(&run, 0);
    CHECK_HAS(run.rows, "second");
    CHECK_FAILS(&run, supply(&run, "{}", "d", 0), ENSUE_REFUSED, "answers the request");
    stop(&run);
}

void test_messages(void) {
    test_messages_in_a_checkpoint();
    test_counted_silence_and_a_late_input();
}
