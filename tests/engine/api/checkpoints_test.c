/* A run across a checkpoint: on many threads at once, and with each allocation failing. */
#include "api_test.h"

#include <pthread.h>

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

void test_checkpoints(void) {
    test_engines_on_threads();
    test_each_allocation_failing();
}
