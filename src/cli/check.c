/* ensue check */
#include "cli/cli.h"

const char check_help[] =
    "Usage: ensue check RULES [INPUT...] [OPTION...]\n"
    "\n"
    "Compiles the rules and, given inputs, checks that they have the fields which the rules name.\n"
    "It prints only what is wrong, and takes the options of 'ensue run'.\n"
    "\n"
    "Examples:\n"
    "  ensue check examples/break_in.ensue\n"
    "  ensue check examples/break_in.ensue examples/auth.csv\n";

static EnsueStatus check_step(void *engine, EnsueRequest *request) {
    return ensue_check(engine, request);
}

EnsueStatus check_command(CommandLine *line) {
    Job job;
    line->rejects_path = NULL;
    EnsueStatus status = job_open(&job, line, NULL);
    status = status == ENSUE_OK ? job_work(&job, check_step, job.engine) : status;
    job_close(&job);
    return status;
}
