/* What learn, score and mine share. */
#include "cli/cli.h"
#include "cli/outputs/output_files.h"

static bool is_in_use(const Job *job, const char *path) {
    struct stat output;
    return path && stat(path, &output) == 0 &&
           (is_same_file(&output, &job->rejects.identity) || is_read_by(job->line, &output));
}

static EnsueStatus prepare_outputs(Job *job) {
    const CommandLine *line = job->line;
    if (is_in_use(job, line->rejects_path)) {
        return refuse_output_in_use(line->rejects_path);
    }
    protect_as_inputs(&job->rejects, line);
    EnsueStatus status =
        line->rejects_path ? output_open(&job->rejects, line->rejects_path) : ENSUE_OK;
    return status == ENSUE_OK && is_in_use(job, line->output_path)
               ? refuse_output_in_use(line->output_path)
               : status;
}

EnsueStatus read_history(Job *job) {
    EnsueStatus status = job_open_inputs(job);
    status = status == ENSUE_OK ? prepare_outputs(job) : status;
    return status == ENSUE_OK
               ? output_close(&job->rejects, job->line->rejects_path, job_work(job, ensue_run))
               : status;
}

/* The file is opened last, so that a failure leaves no empty one behind. */
EnsueStatus write_conclusion(const CommandLine *line, Ensue *engine, EnsueStatus status,
                             double start) {
    if (!is_done(status)) {
        return status;
    }
    const char *file;
    EnsueStatus written = ensue_conclude(engine, &file);
    progress_clear();
    written = written == ENSUE_OK
                  ? write_late_output(line->output_path ? line->output_path : "-", file)
                  : complain(written, "%s", ensue_message(engine));
    status = written == ENSUE_OK ? report_write(line, engine, status) : written;
    if (is_done(status)) {
        print_summary(line, ensue_summary(engine), start);
    }
    return status;
}
