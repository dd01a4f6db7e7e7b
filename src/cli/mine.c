/* ensue mine */
#include "cli/crew.h"
#include "tools/mine/miner.h"
#include "tools/report/report.h"

#include <stdlib.h>

const char mine_help[] =
    "Usage: ensue mine INPUT... --trend EXPR --using METHOD [OPTION...]\n"
    "\n"
    "Works out a trend for each recorded log, and combines them into a reference for load().\n"
    "A log is a file, given alone or in a folder, or a value of --by, or a --window of those.\n"
    "\n"
    "Examples:\n"
    "  ensue mine examples/deviation/history.csv --by log --trend 'distribution(symbol)' \\\n"
    "      --using kmeans\n"
    "  ensue mine examples/deviation/history.csv --window '100 EVENTS' \\\n"
    "      --trend 'distribution(symbol)' --using dbscan --eps 0.1 --metric manhattan\n"
    "  ensue mine examples/auth.csv --by ip --trend 'distinct(user)' --using union\n"
    "\n"
    "Logs:\n"
    "  --trend EXPR       an aggregate, or an expression of several: '[avg(x), stddev(x)]'\n"
    "  --by FIELD         one log for each value, over all inputs; A,B for several fields\n"
    "  --window SIZE      one log for each window: a duration such as 1h, or '200 EVENTS'\n"
    "\n"
    "Methods:\n"
    "  --using mean       the mean, weighted by the logs' lengths\n"
    "  --using union      the union of sets\n"
    "  --using kmeans     the centroids of k clusters\n"
    "    --k N            by default from 2 to 10, chosen by silhouette\n"
    "  --using dbscan     the centroids of the dense clusters\n"
    "    --eps D          how near neighbours are; by default estimated from the logs\n"
    "    --min-points N   how many make a place dense; by default 5\n"
    "  --metric M         euclidean (the default), manhattan, chebyshev or jensen_shannon;\n"
    "                     a union has jaccard\n"
    "  --seed N           for the random choices; by default 1\n"
    "\n"
    "Output:\n"
    "  -o FILE            write the reference there, as JSON\n"
    "  --report FILE      also write a page of HTML with the logs and their centroids\n"
    "  --stats            print a summary on standard error\n"
    "  --threads N        how many inputs to read at once; by default one for each core\n"
    "\n"
    "It also takes --set, --max-memory, and the input options of 'ensue run' but for --type.\n";

typedef struct Mining {
    CommandLine *line;
    Miner *miner;
    size_t threads;
    FileSink rejects;
} Mining;

static void notice(void *user, const char *message) {
    (void)user;
    complain(ENSUE_OK, "%s", message);
}

static EnsueStatus checked(const Mining *mining, EnsueStatus status) {
    return status == ENSUE_OK ? status : complain(status, "%s", miner_message(mining->miner));
}

static bool is_about_rows(const char *option) {
    static const char *const names[] = {"to", "raw-csv", "emit", "count", "limit", "until", "type"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_is_word(text_of(option), names[i])) {
            return true;
        }
    }
    return false;
}

/* Leaves the flags that are for the engines. */
static EnsueStatus set_options(Mining *mining) {
    CommandLine *line = mining->line;
    if (line->rule_text) {
        return complain(ENSUE_REFUSED, "mine takes no rules; give an aggregate with --trend");
    }
    EnsueStatus status = miner_option(mining->miner, "max-memory", default_memory_limit().string);
    size_t kept = 0;
    for (size_t i = 0; i < line->flag_count && status == ENSUE_OK; i++) {
        Flag flag = line->flags[i];
        if (is_about_rows(flag.name)) {
            return complain(ENSUE_REFUSED, "--%s has no use in mine; see 'ensue mine --help'",
                            flag.name);
        }
        status = miner_option(mining->miner, flag.name, flag.value);
        if (status == ENSUE_OK && strcmp(flag.name, "threads") == 0) {
            mining->threads = strtoull(flag.value, NULL, 10);
        }
        line->flags[kept] = flag;
        kept += !miner_has_option(flag.name);
    }
    line->flag_count = kept;
    return checked(mining, status);
}

static bool is_same_path(const char *output, const char *other) {
    struct stat a;
    struct stat b;
    return output && other && stat(output, &a) == 0 && stat(other, &b) == 0 && is_same_file(&a, &b);
}

static EnsueStatus check_output(const CommandLine *line, const char *path) {
    struct stat output;
    return path && stat(path, &output) == 0 && is_read_by(line, &output)
               ? refuse_output_in_use(path)
               : ENSUE_OK;
}

/* All events are of one stream, so the inputs' names are dropped. */
static EnsueStatus check_files(CommandLine *line) {
    for (size_t i = 0; i < line->source_count; i++) {
        line->sources[i].stream = NULL;
    }
    EnsueStatus status = check_output(line, line->output_path);
    return status == ENSUE_OK ? check_output(line, line->rejects_path) : status;
}

static EnsueStatus take_outcome(void *user, const Outcome *outcome) {
    Mining *mining = user;
    if (outcome->messages.length > 0) {
        progress_clear();
        fputs(outcome->messages.bytes, stderr);
    }
    if (outcome->rejects.length > 0) {
        int error =
            file_sink_write(&mining->rejects, outcome->rejects.bytes, outcome->rejects.length);
        if (error) {
            return output_checked(mining->line->rejects_path, error);
        }
    }
    if (!is_done(outcome->status)) {
        return outcome->status;
    }
    EnsueStatus status =
        miner_add(mining->miner, outcome->source, outcome->rows.bytes, outcome->rows.length);
    return status == ENSUE_OK ? outcome->status : checked(mining, status);
}

static EnsueStatus read_logs(Mining *mining, const MinePlan *plan) {
    CommandLine line = *mining->line;
    line.rule_text = plan->rules;
    line.rule_path = "mine";
    EnsueStatus status =
        line.rejects_path ? output_open(&mining->rejects, line.rejects_path) : ENSUE_OK;
    if (status != ENSUE_OK || is_same_path(line.output_path, line.rejects_path)) {
        return status != ENSUE_OK ? status : refuse_output_in_use(line.output_path);
    }
    CrewOrders orders = {&line, plan->merges_inputs ? line.source_count : 1, mining->threads,
                         take_outcome, mining};
    return output_close(&mining->rejects, line.rejects_path, crew_work(&orders));
}

/* The file is opened last, so that a failure leaves no empty reference behind. */
static EnsueStatus write_reference(const Mining *mining, double start) {
    MineResult result;
    progress_say("combining the trends");
    EnsueStatus status = checked(mining, miner_finish(mining->miner, &result));
    progress_clear();
    const char *path = mining->line->output_path ? mining->line->output_path : "-";
    status = status == ENSUE_OK ? write_late_output(path, result.json) : status;
    if (status == ENSUE_OK && mining->line->report_path) {
        const char *page;
        status = mine_report_page(&result, &page);
        status = report_write(mining->line->report_path, status, page);
    }
    if (status == ENSUE_OK) {
        print_summary(mining->line, result.summary, start);
    }
    return status;
}

EnsueStatus mine_command(CommandLine *line) {
    double start = seconds_now();
    Mining mining = {line,
                     miner_create(&(EnsueHost){.notice = notice, .read_file = file_read_whole}),
                     .threads = cores_available()};
    if (!mining.miner) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    MinePlan plan;
    EnsueStatus status = set_options(&mining);
    status = status == ENSUE_OK ? checked(&mining, miner_plan(mining.miner, &plan)) : status;
    status = status == ENSUE_OK ? check_files(line) : status;
    status = status == ENSUE_OK ? read_logs(&mining, &plan) : status;
    if (is_done(status)) {
        EnsueStatus written = write_reference(&mining, start);
        status = written == ENSUE_OK ? status : written;
    }
    miner_destroy(mining.miner);
    return status;
}
