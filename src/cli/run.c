/* ensue run */
#include "cli/cli.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

const char run_help[] =
    "Usage: ensue run RULES [INPUT...] [OPTION...]\n"
    "\n"
    "Runs the rules over the inputs, merged by time, and prints their rows.\n"
    "RULES is a file, or -e 'text'. An INPUT is [NAME=]PATH, or - for standard input.\n"
    "\n"
    "Examples:\n"
    "  ensue run examples/break_in.ensue examples/auth.csv\n"
    "  ensue run -e \"FROM auth WHERE result = 'fail'\" examples/auth.csv --count\n"
    "  ensue run examples/unpaid.ensue examples/shop.jsonl --type type --until end\n"
    "\n"
    "Rules:\n"
    "  --set NAME=VALUE   define a constant, or override a CONST\n"
    "  --until TIME|end   at the end, move the clock on, so that absences fall due\n"
    "\n"
    "Inputs:\n"
    "  --type FIELD       the field that names each event's stream\n"
    "  --format F         csv, tsv, jsonl or json; by default from the name or the contents\n"
    "  --delimiter C      by default read off the header\n"
    "  --columns A,B      the names of the columns, for a file with no header\n"
    "  --text A,B         fields that are never read as numbers\n"
    "  --time FIELD       or DATE,TIME for two fields, or row; by default ts, time and the like\n"
    "  --time-format F    a strptime format; ISO 8601 and numbers need none\n"
    "  --time-unit U      of numbers: ns, us, ms, s, min, h or d; by default from their size\n"
    "  --tz ZONE          of times without an offset, and of the output; by default UTC\n"
    "  --lateness D       hold events for this long, such as 30s, to put them in order\n"
    "  --sort             sort each input by time first\n"
    "  --rejects FILE     keep the records that are set aside, as JSON Lines\n"
    "  --strict           stop at the first such record\n"
    "\n"
    "Output:\n"
    "  -o FILE            write there; the extension picks the format\n"
    "  --to F             jsonl, csv, tsv or table; by default a table on a terminal\n"
    "  --raw-csv          do not guard text that a spreadsheet would take for a formula\n"
    "  --emit A,B         print only the rows of these rules\n"
    "  --count            print only how many rows each rule has\n"
    "  --limit N          stop after N rows\n"
    "  --stats            print a summary on standard error\n"
    "  --max-memory SIZE  stop rather than grow past it; by default half of what there is\n"
    "  --threads N        the most threads to use\n"
    "\n"
    "Exit status: 0 done, 1 failed, 2 bad rules or options, 3 done with records set aside.\n";

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static EnsueStatus open_sink(const Job *job, FileSink *sink, const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension &&
        (text_is_word(text_of(extension), ".gz") || text_is_word(text_of(extension), ".zst"))) {
        return complain(ENSUE_REFUSED,
                        "output is not compressed, as the name %s suggests; choose another, or "
                        "use a pipe",
                        SHOWN(text_of(path)));
    }
    int error = file_sink_open(sink, path);
    if (error) {
        return complain(ENSUE_FAILED, "cannot write %s: %s", SHOWN(text_of(path)), strerror(error));
    }
    struct stat rules;
    bool is_in_use = (sink != &job->rows && is_same_file(&sink->identity, &job->rows.identity)) ||
                     (job->line->rule_path && stat(job->line->rule_path, &rules) == 0 &&
                      is_same_file(&sink->identity, &rules));
    for (size_t i = 0; i < job->source_count; i++) {
        is_in_use |= is_same_file(&sink->identity, &job->sources[i].identity);
    }
    return is_in_use ? complain(ENSUE_REFUSED,
                                "the output %s is a file that this run also uses; choose another",
                                SHOWN(text_of(path)))
                     : ENSUE_OK;
}

static EnsueStatus close_sink(FileSink *sink, const char *path, EnsueStatus status) {
    int error =
        path && (status == ENSUE_OK || status == ENSUE_SET_ASIDE) ? file_sink_close(sink) : 0;
    return error ? complain(ENSUE_FAILED, "cannot write %s: %s", SHOWN(text_of(path)),
                            strerror(error))
                 : status;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

EnsueStatus run_command(CommandLine *line) {
    static char standard_input[] = "-";
    if (line->input_count == 0) {
        line->inputs[line->input_count++] = standard_input;
    }
    double start = seconds_now();
    Job job;
    EnsueStatus status = job_open(&job, line);
    if (status == ENSUE_OK) {
        status = open_sink(&job, &job.rows, line->output_path ? line->output_path : "-");
    }
    if (status == ENSUE_OK && line->rejects_path) {
        status = open_sink(&job, &job.rejects, line->rejects_path);
    }
    if (status == ENSUE_OK) {
        status = close_sink(&job.rows, line->output_path, job_work(&job, ensue_run));
        status = close_sink(&job.rejects, line->rejects_path, status);
    }
    if ((status == ENSUE_OK || status == ENSUE_SET_ASIDE) &&
        (line->wants_stats || isatty(STDERR_FILENO))) {
        fprintf(stderr, "%s, %.2f s\n", ensue_summary(job.engine), seconds_now() - start);
    }
    job_close(&job);
    return status;
}
