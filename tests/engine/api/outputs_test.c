/* Several outputs, across a checkpoint and with each allocation failing. */
#include "api_test.h"

#include <stdio.h>

typedef struct Written {
    char low[256], messages[256];
} Written;

static int write_low(void *user, const char *bytes, size_t length) {
    Written *written = user;
    size_t used = strlen(written->low);
    snprintf(written->low + used, sizeof written->low - used, "%.*s", (int)length, bytes);
    return 0;
}

static int take_message(void *user, EnsueBytes row, const EnsueCell *cells) {
    Written *written = user;
    size_t used = strlen(written->messages);
    snprintf(written->messages + used, sizeof written->messages - used, "%.*s|%.*s|%.*s|%.*s;",
             (int)cells[0].text.length, cells[0].text.bytes, (int)cells[1].json.length,
             cells[1].json.bytes, (int)cells[1].text.length, cells[1].text.bytes, (int)row.length,
             row.bytes);
    return 0;
}

static const char rules[] = "low = FROM a WHERE x < 'M' SELECT x; high = FROM a WHERE x > 'M' "
                            "SELECT x AS y";
static const char *const low[] = {"rules", "low", "to", "csv", NULL};
static const char *const high[] = {"rules", "high", "field", "_rule", "field", "y", NULL};

static bool runs_across_a_checkpoint(Run *first, Run *second, Written *written) {
    if (!create(first)) {
        return false;
    }
    compile(first, rules, "a", NULL);
    ensue_add_output(first->engine, low, write_low, written);
    feed(first, 0, 1, text("A"));
    EnsueBytes saved;
    bool has_run = ensue_save(first->engine, (EnsueBytes){0}, &saved) == ENSUE_OK && create(second);
    if (has_run) {
        compile(second, rules, "a", NULL);
        ensue_add_message_output(second->engine, high, take_message, written);
        ensue_add_output(second->engine, low, write_low, written);
        ensue_resume_output(second->engine, 1, SIZE_MAX, false);
        ensue_resume_output(second->engine, 2, 1, true);
        ensue_restore(second->engine, saved, true);
        feed(second, 0, 2, text("Z\""));
        feed(second, 0, 3, text("B"));
        has_run = ensue_finish(second->engine) == ENSUE_OK;
        stop(second);
    }
    stop(first);
    return has_run;
}

static void test_each_gets_its_own_rows(void) {
    Run first = {0};
    Run second = {0};
    Written written = {0};
    CHECK(runs_across_a_checkpoint(&first, &second, &written));
    CHECK_TEXT(written.low, "_rule,_time,x\nlow,1,A\nlow,3,B\n");
    CHECK_TEXT(written.messages,
               "high|\"Z\\\"\"|Z\"|{\"_rule\":\"high\",\"_time\":2,\"y\":\"Z\\\"\"};");
    CHECK_TEXT(second.rows, "{\"_rule\":\"high\",\"_time\":2,\"y\":\"Z\\\"\"}\n"
                            "{\"_rule\":\"low\",\"_time\":3,\"x\":\"B\"}\n");
    for (long nth = 1; nth <= second.allocations; nth++) {
        runs_across_a_checkpoint(&(Run){0}, &(Run){.failing_allocation = nth}, &(Written){0});
    }
}

static void test_refusals(void) {
    static const char *const wrong[][4] = {{"rules", "lo", NULL, "there is no rule 'lo'"},
                                           {"to", "pdf", NULL, "no setting 'to' with the value"},
                                           {"field", "x", NULL, "no setting 'field'"}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        Run run = {0};
        start(&run, rules, "a", NULL);
        CHECK_FAILS(&run, ensue_add_output(run.engine, wrong[i], write_low, NULL), ENSUE_REFUSED,
                    wrong[i][3]);
        stop(&run);
    }
    Run run = {0};
    start(&run, rules, "a", NULL);
    feed(&run, 0, 1, text("A"));
    CHECK_FAILS(&run, ensue_add_output(run.engine, NULL, write_low, NULL), ENSUE_REFUSED,
                "the order of calls");
    stop(&run);
}

void test_outputs(void) {
    test_each_gets_its_own_rows();
    test_refusals();
}
