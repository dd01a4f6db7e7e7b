/* Events go in, and rows come out. */
#include "api_test.h"

#include <errno.h>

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
    /* Both are late. The first is still in its key's order. */
    feed(&run, 1, 11, integer(7));
    feed(&run, 1, 10, integer(7));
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

void test_feeding(void) {
    test_bytes_may_be_cut_anywhere();
    test_the_clock();
    test_rows_as_values();
    test_faults();
}
