/* ensue test */
#include "cli/cli.h"
#include "tools/explain/tester.h"

const char test_help[] =
    "Usage: ensue test RULES... [OPTION...]\n"
    "\n"
    "Runs the TEST statements in the rule files, each on a fresh engine. Of a test that fails, it\n"
    "shows how the rows differ, and the nearest miss.\n"
    "\n"
    "Examples:\n"
    "  ensue test examples/break_in.ensue examples/unpaid.ensue\n"
    "  ensue test examples/deviation/*.ensue\n"
    "\n"
    "It takes --set, --max-memory, and the options of 'ensue run' that say how times are read.\n"
    "\n"
    "Exit status: 0 all passed, 1 a test failed, 2 bad rules or options, or no test at all.\n";

typedef struct Tally {
    size_t passed, failed;
} Tally;

static EnsueStatus test_file(const CommandLine *line, Tally *tally) {
    Job job;
    EnsueStatus status = job_open(&job, line, NULL);
    TestOutcome outcome;
    if (status == ENSUE_OK && (status = run_tests(job.engine, &outcome)) != ENSUE_OK) {
        complain(status, "%s", ensue_message(job.engine));
    } else if (status == ENSUE_OK) {
        fputs(outcome.text, stdout);
        fflush(stdout);
        tally->passed += outcome.passed;
        tally->failed += outcome.failed;
    }
    job_close(&job);
    return status;
}

EnsueStatus test_command(CommandLine *line) {
    const char *unused = line->output_path ? "-o" : line->rejects_path ? "--rejects" : NULL;
    if (unused) {
        return complain(ENSUE_REFUSED, "%s has no use in test; see 'ensue test --help'", unused);
    }
    CommandLine one = *line;
    Tally tally = {0};
    EnsueStatus status = test_file(&one, &tally);
    one.rule_text = NULL;
    for (size_t i = 0; i < line->input_count; i++) {
        one.rule_path = line->inputs[i];
        EnsueStatus own = test_file(&one, &tally);
        status = MAX(status, own);
    }
    size_t count = tally.passed + tally.failed;
    if (count == 0) {
        return status != ENSUE_OK ? status
                                  : complain(ENSUE_REFUSED, "there is no TEST in these rules");
    }
    if (tally.failed > 0) {
        printf("%zu of %zu test%s failed\n", tally.failed, count, plural(count));
    } else {
        printf("%zu test%s passed\n", count, plural(count));
    }
    bool has_failed = fflush(stdout) != 0 || tally.failed > 0;
    return status == ENSUE_OK && has_failed ? ENSUE_FAILED : status;
}
