/* A rule that fails costs the others nothing. */
#include "api_test.h"

#include <stdio.h>

static void test_one_event(void) {
    Run run;
    start(&run, "far = FROM e SELECT euclidean(p, [0, 0]) AS n; size = FROM e SELECT len(p) AS n",
          "e", NULL);
    CHECK(feed_all(&run, "{\"p\":[1]}\n{\"p\":[3,4]}\n") == ENSUE_SET_ASIDE);
    CHECK_TEXT(run.rows, "{\"_rule\":\"size\",\"n\":1}\n{\"_rule\":\"far\",\"n\":5}\n"
                         "{\"_rule\":\"size\",\"n\":2}\n");
    CHECK_HAS(ensue_metrics(run.engine), "ensue_rule_set_aside_total{rule=\"far\"} 1\n");
    CHECK(!ensue_trouble(run.engine));
    stop(&run);
}

static void test_memory(void) {
    Run run = {0};
    CHECK(create(&run));
    ensue_option(run.engine, "max-memory", "4MB");
    compile(&run,
            "hog = FROM e BY x AGGREGATE count(*) AS n; tail = FROM e WHERE ts = 2999 SELECT ts",
            "e", NULL);
    for (int i = 0; i < 3000; i++) {
        char key[2048];
        snprintf(key, sizeof key, "k%02000d", i);
        CHECK(feed(&run, 0, i, text(key)) == ENSUE_OK);
    }
    CHECK_HAS(ensue_trouble(run.engine), "hog");
    CHECK_FAILS(&run, ensue_finish(run.engine), ENSUE_FAILED, "lack of memory: hog");
    CHECK_TEXT(run.rows, "{\"_rule\":\"tail\",\"_time\":2999,\"ts\":2999}\n");
    stop(&run);
}

void test_failures(void) {
    test_one_event();
    test_memory();
}
