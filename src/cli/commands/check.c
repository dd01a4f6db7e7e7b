/* ensue check */
#include "cli/cli.h"

static EnsueStatus perform(CommandLine *line) {
    Job job;
    line->rejects_path = NULL;
    EnsueStatus status = job_open(&job, line, NULL);
    status = status == ENSUE_OK ? job_work(&job, ensue_check) : status;
    job_close(&job);
    return status;
}

const Command check_command = {
    .name = "check",
    .id = ENSUE_CHECK,
    .run = perform,
    .takes_rules = true,
    .operands = ANY_INPUTS,
    .arguments = "RULES [INPUT...]",
    .needed = "",
    .purpose = "compile the rules, and check their fields against the inputs",
    .about = "Compiles the rules and, given inputs, checks that they have the fields which the "
             "rules name.\n"
             "It prints only what is wrong.\n",
    .examples = "  ensue check examples/break_in.ensue\n"
                "  ensue check examples/break_in.ensue examples/auth.csv\n",
};
