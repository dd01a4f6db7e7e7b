/* Windows and trends that are divided among engines. */
#include "api_test.h"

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

void test_sharing(void) {
    test_sharing_windows_and_trends();
}
