#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static int write_rows(void *user, const char *bytes, size_t length) {
    Output *output = user;
    BrokerFault fault;
    output->job->bytes_written += length;
    if (output->broker) {
        return broker_sink_write(output->broker, (Text){bytes, length}, &fault)
                   ? 0
                   : (complain_of(&fault), EIO);
    }
    if (!S_ISREG(output->file.identity.st_mode)) {
        progress_clear();
    }
    return file_sink_write(&output->file, bytes, length);
}

static int retract_rows(void *user) {
    return file_sink_empty(&((Output *)user)->file);
}

static Shown name_of(const char *path) {
    return is_broker_address(path) ? broker_address_shown(path)
                                   : text_shown(text_of(strcmp(path, "-") == 0 ? "stdout" : path));
}

EnsueStatus outputs_create(Job *job) {
    const CommandLine *line = job->line;
    job->outputs = calloc(line->output_count + 1, sizeof *job->outputs);
    if (!job->outputs) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    for (; job->output_count < line->output_count; job->output_count++) {
        NamedOutput named = line->outputs[job->output_count];
        job->outputs[job->output_count] = (Output){job, named, .shown = name_of(named.path)};
    }
    return ENSUE_OK;
}

/* Null leaves it to --to, which also overrides the extension of the only output. */
static const char *format_of(const Job *job, const Output *output) {
    const CommandLine *line = job->line;
    bool has_option = false;
    for (const Flag *flag = line->flags; flag < line->flags + line->flag_count; flag++) {
        has_option |= strcmp(flag->name, "to") == 0;
    }
    return has_option && job->output_count == 1 ? NULL : format_of_output(output->named.path);
}

static const char **put_setting(const char **at, bool is_wanted, const char *name,
                                const char *value) {
    at[0] = is_wanted ? name : NULL;
    at[1] = value;
    return is_wanted ? at + 2 : at;
}

static EnsueStatus add_output(Job *job, Output *output) {
    const NamedOutput *named = &output->named;
    const char *format = format_of(job, output);
    const char *settings[12] = {"name", output->shown.string};
    const char **at = put_setting(settings + 2, named->rules, "rules", named->rules);
    at = put_setting(at, named->takes_others, "others", NULL);
    at = put_setting(at, format, "to", format);
    put_setting(at, named->is_implied && isatty(STDOUT_FILENO), "terminal", NULL);
    bool is_run = job->line->command == &run_command;
    EnsueStatus status = job_checked(
        job, ensue_add_output(job->engine, settings, is_run ? write_rows : NULL, output));
    if (status == ENSUE_REFUSED && named->rules && !is_broker_address(named->path)) {
        complain(status, "if all of %s=%s is the file's name, put ./ before it",
                 SHOWN(text_of(named->rules)), SHOWN(text_of(named->path)));
    }
    return status;
}

EnsueStatus outputs_add(Job *job) {
    EnsueStatus status = ENSUE_OK;
    for (size_t i = 0; i < job->output_count && status == ENSUE_OK; i++) {
        status = add_output(job, &job->outputs[i]);
    }
    return status;
}

static EnsueStatus open_file(const Job *job, FileSink *sink, const char *path) {
    EnsueStatus status = output_open(sink, path);
    if (status != ENSUE_OK) {
        return status;
    }
    bool is_in_use = is_read_by(job->line, &sink->identity);
    for (size_t i = 0; i < job->output_count; i++) {
        const FileSink *other = &job->outputs[i].file;
        is_in_use |= other != sink && is_same_file(&sink->identity, &other->identity);
    }
    return is_in_use ? refuse_output_in_use(path) : ENSUE_OK;
}

static EnsueStatus open_output(const Job *job, Output *output, const BrokerSetup *common) {
    if (!is_broker_address(output->named.path)) {
        EnsueStatus status = open_file(job, &output->file, output->named.path);
        /* A file that standard output leads to may have other writers, and is never cut back. */
        return status == ENSUE_OK && output->file.has_old_contents && !job->line->is_service
                   ? job_checked(job, ensue_on_retract(job->engine, (size_t)(output - job->outputs),
                                                       retract_rows))
                   : status;
    }
    BrokerSetup setup = *common;
    BrokerFault fault = {0};
    setup.address = output->named.path;
    return (output->broker = broker_sink_open(&setup, &fault)) ? ENSUE_OK : complain_of(&fault);
}

EnsueStatus outputs_open(Job *job, const BrokerSetup *setup) {
    EnsueStatus status = ENSUE_OK;
    for (size_t i = 0; i < job->output_count && status == ENSUE_OK; i++) {
        status = open_output(job, &job->outputs[i], setup);
    }
    const char *rejects = job->line->rejects_path;
    return status == ENSUE_OK && rejects ? open_file(job, &job->rejects, rejects) : status;
}

EnsueStatus outputs_deliver(Job *job) {
    for (Output *output = job->outputs; output < job->outputs + job->output_count; output++) {
        BrokerFault fault;
        if (output->broker && !broker_sink_sync(output->broker, &fault)) {
            return complain(ENSUE_FAILED, "%s", fault.message);
        }
    }
    return ENSUE_OK;
}

EnsueStatus outputs_close(Job *job, EnsueStatus status) {
    status = is_done(status) && outputs_deliver(job) != ENSUE_OK ? ENSUE_FAILED : status;
    for (Output *output = job->outputs; output < job->outputs + job->output_count; output++) {
        if (!output->broker && !output->named.is_implied) {
            status = output_close(&output->file, output->named.path, status);
        }
    }
    return output_close(&job->rejects, job->line->rejects_path, status);
}

void outputs_free(Job *job) {
    for (size_t i = 0; i < job->output_count; i++) {
        broker_sink_close(job->outputs[i].broker);
    }
    free(job->outputs);
}
