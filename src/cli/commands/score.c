/* ensue score */
#include "cli/cli.h"

static EnsueStatus perform(CommandLine *line) {
    double start = seconds_now();
    Job job;
    EnsueStatus status = job_create(&job, line, NULL);
    status =
        status == ENSUE_OK ? job_checked(&job, ensue_score(job.engine, line->settings)) : status;
    status = status == ENSUE_OK ? read_history(&job) : status;
    status = write_conclusion(line, job.engine, status, start);
    job_close(&job);
    return status;
}

const Command score_command = {
    .name = "score",
    .id = ENSUE_SCORE,
    .run = perform,
    .takes_rules = true,
    .operands = INPUTS_OR_STDIN,
    .arguments = "RULES INPUT...",
    .needed = " (--target STREAM | --label EXPR)",
    .purpose = "measure rules against such a history",
    .about =
        "Runs the rules over a history with marks of when a situation occurred, and prints the\n"
        "precision, recall and F1 of all printed rules together. RULES is a file, or -e 'text'.\n",
    .examples =
        "  ensue score examples/learning/fire.ensue examples/learning/building.csv --target fire\n"
        "  ensue score -e \"FROM login WHERE result = 'fail'\" examples/learning/logins.csv \\\n"
        "      --label 'locked = 1'\n",
};
