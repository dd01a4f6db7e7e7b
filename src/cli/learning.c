#include "cli/learning.h"

#include <errno.h>
#include <stdlib.h>

static bool is_among(const char *option, const char *const *names) {
    while (*names && !text_is_word(text_of(option), *names)) {
        names++;
    }
    return *names;
}

/* An engine that has been given nothing else is the judge of which options there are. */
static bool engine_has_option(Flag flag) {
    Ensue *engine = ensue_create(&(EnsueHost){0});
    bool has_it = ensue_option_takes_value(flag.name) || !engine ||
                  ensue_option(engine, flag.name, NULL) == ENSUE_OK;
    ensue_destroy(engine);
    return has_it;
}

static EnsueStatus check_flag(Flag flag, LearnPurpose purpose) {
    static const char *const about_rows[] = {"to", "raw-csv", "count", "limit", NULL};
    static const char *const about_rules[] = {"set", "emit", "until", NULL};
    const char *command = purpose == PURPOSE_LEARN ? "learn" : "score";
    if (is_among(flag.name, about_rows) ||
        (purpose == PURPOSE_LEARN && is_among(flag.name, about_rules))) {
        return complain(ENSUE_REFUSED, "--%s has no use in %s; see 'ensue %s --help'", flag.name,
                        command, command);
    }
    const char *meant = learner_option_like(flag.name);
    if (meant && !engine_has_option(flag)) {
        return complain(ENSUE_REFUSED, "there is no option --%s; did you mean '%s'?",
                        SHOWN(text_of(flag.name)), meant);
    }
    return ENSUE_OK;
}

static EnsueStatus keep_engine_flags(Learning *learning, const CommandLine *line,
                                     LearnPurpose purpose) {
    CommandLine *kept = &learning->line;
    kept->flag_count = 0;
    kept->flags = calloc(line->flag_count + 1, sizeof(Flag));
    EnsueStatus status = kept->flags ? ENSUE_OK : complain(ENSUE_FAILED, "out of memory");
    for (size_t i = 0; kept->flags && i < line->flag_count && status == ENSUE_OK; i++) {
        if (!learner_has_option(line->flags[i].name)) {
            kept->flags[kept->flag_count++] = line->flags[i];
            status = check_flag(line->flags[i], purpose);
        }
    }
    return status;
}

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
    EnsueStatus status =
        line->rejects_path ? output_open(&job->rejects, line->rejects_path) : ENSUE_OK;
    return status == ENSUE_OK && is_in_use(job, line->output_path)
               ? refuse_output_in_use(line->output_path)
               : status;
}

static EnsueStatus read_step(void *learner, EnsueRequest *request) {
    return learner_read(learner, request);
}

EnsueStatus learning_read(Learning *learning, const CommandLine *line, LearnPurpose purpose) {
    *learning = (Learning){.line = *line};
    Job *job = &learning->job;
    EnsueStatus status = keep_engine_flags(learning, line, purpose);
    learning->line.report_path = NULL;
    status = status == ENSUE_OK ? job_open(job, &learning->line, NULL) : status;
    if (status != ENSUE_OK) {
        return status;
    }
    learning->learner = learner_create(job->engine, purpose);
    status = learning->learner ? ENSUE_OK : ENSUE_FAILED;
    for (size_t i = 0; i < line->flag_count && status == ENSUE_OK; i++) {
        if (learner_has_option(line->flags[i].name)) {
            status = learner_option(learning->learner, line->flags[i].name, line->flags[i].value);
        }
    }
    status = status == ENSUE_OK ? prepare_outputs(job) : learning_checked(learning, status);
    return status == ENSUE_OK ? output_close(&job->rejects, line->rejects_path,
                                             job_work(job, read_step, learning->learner))
                              : status;
}

EnsueStatus learning_checked(const Learning *learning, EnsueStatus status) {
    return is_done(status) ? status : complain(status, "%s", ensue_message(learning->job.engine));
}

EnsueStatus learning_write(const Learning *learning, const char *text) {
    return write_late_output(learning->line.output_path ? learning->line.output_path : "-", text);
}

void learning_close(Learning *learning) {
    job_close(&learning->job);
    free(learning->line.flags);
}
