/* ensue explain */
#include "tools/explain/explain.h"
#include "cli/cli.h"

const char explain_help[] =
    "Usage: ensue explain RULES [INPUT...] [OPTION...]\n"
    "\n"
    "Prints each rule's plan in plain words. Given inputs, it also runs the rules and says where\n"
    "their events went, which came nearest to a row, and why a rule gave none.\n"
    "\n"
    "Examples:\n"
    "  ensue explain examples/break_in.ensue\n"
    "  ensue explain examples/break_in.ensue examples/auth.csv --key 192.0.2.15\n"
    "  ensue explain examples/unpaid.ensue examples/shop.jsonl --type type --at 2025-03-03T10:15Z\n"
    "\n"
    "Options:\n"
    "  --key VALUE   look only at this key; A,B for a key of several parts\n"
    "  --at TIME     tell of the miss that is nearest to this time\n"
    "  --emit A,B    explain only these rules\n"
    "  -o FILE       write there\n"
    "\n"
    "It also takes --set, --until, --max-memory and the input options of 'ensue run'.\n"
    "Standard input is read only if - is given.\n";

static EnsueStatus write_explanation(Profile *profile, const char *path, EnsueStatus status) {
    const char *text;
    EnsueStatus written = explain_text(profile, &text) == ENSUE_OK
                              ? write_late_output(path, text)
                              : complain(ENSUE_FAILED, "%s", text);
    return written == ENSUE_OK ? status : written;
}

EnsueStatus explain_command(CommandLine *line) {
    if ((line->key || line->at) && line->input_count == 0) {
        return complain(ENSUE_REFUSED,
                        "--%s needs an input to look in; give a file, or - for a pipe",
                        line->key ? "key" : "at");
    }
    const char *path = line->output_path ? line->output_path : "-";
    EnsueStatus status = check_late_output(line, path);
    if (status != ENSUE_OK) {
        return status;
    }
    /* No row is printed, so none need be built. The command's own name has left room for this. */
    line->flags[line->flag_count++] = (Flag){"count", NULL};
    line->rejects_path = NULL;
    Job job;
    status = job_open(&job, line, NULL);
    Profile *profile = status == ENSUE_OK ? explain_begin(job.engine, line->key, line->at) : NULL;
    if (profile) {
        status = line->input_count > 0 ? job_run(&job) : ENSUE_OK;
        status = status == ENSUE_REFUSED ? status : write_explanation(profile, path, status);
    } else if (status == ENSUE_OK) {
        status = complain(ENSUE_FAILED, "out of memory");
    }
    job_close(&job);
    return status;
}
