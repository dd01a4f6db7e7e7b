/* ensue learn */
#include "cli/learning.h"
#include "tools/report/report.h"

const char learn_help[] =
    "Usage: ensue learn INPUT... (--target STREAM | --label EXPR) [OPTION...]\n"
    "\n"
    "Learns rules from a history with marks of when a situation occurred, and writes them as a\n"
    "file for 'ensue run'. The last quarter of the history is held out to measure them.\n"
    "\n"
    "Examples:\n"
    "  ensue learn examples/learning/building.csv --type type --target fire\n"
    "  ensue learn examples/learning/logins.csv --label 'locked = 1' --by user\n"
    "\n"
    "Marks:\n"
    "  --target STREAM    the events of this stream\n"
    "  --label EXPR       or those for which this is true; the rules may not use its fields\n"
    "  --by FIELD         the key, which a detection and its mark share; A,B for several\n"
    "  --lead D           a mark must follow a detection by at least this long; by default 0\n"
    "  --tolerance D      and by at most this long; by default 0\n"
    "\n"
    "Hints:\n"
    "  --within D         the window\n"
    "  --max-within D     the longest window to try\n"
    "  --streams A,B      the only streams to use\n"
    "  --fields A,B       the only fields to use\n"
    "  --without A,B      any of negation, sequence, predicates, aggregates and joins\n"
    "\n"
    "Output:\n"
    "  -o FILE            write the rules there\n"
    "  --report FILE      also write a page of HTML on the rules and how they were found\n"
    "  --stats            print a summary on standard error\n"
    "\n"
    "It also takes --max-memory, and the input options of 'ensue run'.\n"
    "\n"
    "Exit status: 0 done, 1 no rule or a failure, 2 bad options, 3 done with records set aside.\n";

static void show_progress(void *user, const char *line) {
    (void)user;
    progress_say(line);
}

EnsueStatus learn_command(CommandLine *line) {
    if (line->rule_text) {
        return complain(ENSUE_REFUSED, "learn takes no rules; to measure some, use 'ensue score'");
    }
    double start = seconds_now();
    line->rule_text = learner_reading_rules;
    line->rule_path = "learn";
    Learning learning;
    EnsueStatus read = learning_read(&learning, line, PURPOSE_LEARN);
    EnsueStatus status = read;
    if (is_done(read)) {
        LearnResult result;
        status = learner_learn(learning.learner, (LearnProgress){.say = show_progress}, &result);
        progress_clear();
        status = status == ENSUE_OK ? learning_write(&learning, result.file)
                                    : learning_checked(&learning, status);
        if (status == ENSUE_OK && line->report_path) {
            const char *page;
            status = learn_report_page(learning.job.engine, &result, &page);
            status = report_write(line->report_path, status, page);
        }
        if (status == ENSUE_OK) {
            print_summary(line, result.summary, start);
        }
    }
    learning_close(&learning);
    return status == ENSUE_OK ? read : status;
}
