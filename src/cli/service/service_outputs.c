/* The outputs in a checkpoint's note. Each has a line that says which it is, and how many rows it
 * has refused. One that is a file has another with its position, and so has
 * --rejects. */
#include "base/hash.h"
#include "cli/outputs/output_files.h"
#include "cli/service/service.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define NO_FORMER SIZE_MAX

static Label label_of(const char *kind, size_t number) {
    Label label;
    snprintf(label.string, sizeof label.string, number > 0 ? "%s-%u" : "%s", kind,
             (unsigned)number);
    return label;
}

/* It is of the name that messages give, so that nothing of a secret is saved. */
static uint64_t hash_of(const Output *output) {
    return hash_long_text(text_of(output->broker ? output->shown.string : output->named.path), 0);
}

static bool is_rejects(const Service *service, const WrittenFile *file) {
    return file->sink == &service->job.rejects;
}

static EnsueStatus prepare_file(const Service *service, const WrittenFile *file) {
    if (!file->sink->log || !service->line->state_path) {
        return ENSUE_OK;
    }
    /* It may be the only record of an earlier run. */
    file->sink->has_old_contents = false;
    return output_checked(file->path, sync_parent_of(file->path));
}

EnsueStatus service_open_outputs(Service *service) {
    Job *job = &service->job;
    service->files = calloc(job->output_count + 1, sizeof *service->files);
    if (!service->files) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    EnsueStatus status = output_files_open(job, service->has_live_source);
    for (size_t i = 0; i <= job->output_count && status == ENSUE_OK; i++) {
        Output *output = &job->outputs[i];
        WrittenFile *file = &service->files[service->file_count++];
        *file = i < job->output_count
                    ? (WrittenFile){&output->file, .path = output->named.path}
                    : (WrittenFile){&job->rejects, .path = service->line->rejects_path};
        status = prepare_file(service, file);
    }
    return status;
}

void service_close_outputs(Service *service) {
    output_files_free(&service->job);
    free(service->files);
}

static EnsueStatus note_file(const WrittenFile *file, const char *label, FILE *note) {
    fputs(label, note);
    int error = output_log_save(file->sink->log, note);
    fputc('\n', note);
    return output_checked(file->path, error);
}

EnsueStatus service_note_outputs(Service *service, FILE *note) {
    Job *job = &service->job;
    EnsueStatus status = outputs_deliver(job, WAIT_NEVER);
    status = status == ENSUE_OK && service->line->state_path ? service_note_pending(service, note)
                                                             : status;
    for (size_t i = 0; i < job->output_count; i++) {
        fprintf(note, "%s %" PRIu64 " %" PRIu64 "\n", label_of("output", i).string,
                hash_of(&job->outputs[i]), job->outputs[i].refused_count);
    }
    for (size_t i = 0; i < service->file_count && status == ENSUE_OK; i++) {
        const WrittenFile *file = &service->files[i];
        Label label = is_rejects(service, file) ? label_of("rejects", 0) : label_of("rows", i);
        status = file->sink->log && service->line->state_path ? note_file(file, label.string, note)
                                                              : ENSUE_OK;
    }
    return status;
}

static bool has_name(const Service *service, Note *note, size_t number, size_t former) {
    const char *entry = note_claim(note, label_of("output", former).string);
    return entry && strtoull(entry, NULL, 10) == hash_of(&service->job.outputs[number]);
}

static bool has_contents(const Service *service, Note *note, size_t number, size_t former) {
    const char *entry = note_claim(note, label_of("rows", former).string);
    const WrittenFile *file = &service->files[number];
    return entry && file->sink->log && *entry != '0' && output_log_holds(file->sink->log, entry);
}

static bool is_claimed(const Service *service, size_t former) {
    for (size_t i = 0; i < service->job.output_count; i++) {
        if (service->files[i].former == former) {
            return true;
        }
    }
    return false;
}

/* Outputs may have been added, removed, reordered or renamed since the state was saved. */
static void find_formers(Service *service, Note *note) {
    static bool (*const tests[])(const Service *, Note *, size_t, size_t) = {has_name,
                                                                             has_contents};
    size_t count = service->job.output_count;
    size_t former_count = 1;
    while (note_claim(note, label_of("output", former_count).string)) {
        former_count++;
    }
    for (size_t i = 0; i < count; i++) {
        service->files[i].former = count == 1 && former_count == 1 ? 0 : NO_FORMER;
    }
    for (size_t test = 0; test < COUNT_OF(tests); test++) {
        for (size_t i = 0; i < count; i++) {
            WrittenFile *file = &service->files[i];
            for (size_t former = 0; former < former_count && file->former == NO_FORMER; former++) {
                if (!is_claimed(service, former) && tests[test](service, note, i, former)) {
                    file->former = former;
                }
            }
        }
    }
}

/* A live run may have gone on in a file that was truncated with no copy left, so it must start. */
static EnsueStatus find_place(const Service *service, WrittenFile *file, const char *entry) {
    file->position = file->sink->log ? entry : NULL;
    int error = file->position ? output_log_find(file->sink->log, entry, &file->fate) : 0;
    if (error || !file->position) {
        return output_checked(file->path, error);
    }
    Shown path = text_shown(text_of(file->path));
    if (file->fate == OUTPUT_IS_EDITED ||
        (file->fate == OUTPUT_IS_REPLACED && !service->has_live_source)) {
        return complain(ENSUE_FAILED,
                        "%s is not as it was when the state was saved; restore it, or move it away",
                        path.string);
    }
    return file->fate == OUTPUT_IS_GONE || file->fate == OUTPUT_IS_REPLACED
               ? complain(ENSUE_OK, "warning: %s is %s, and gets only what follows the checkpoint",
                          path.string, file->fate == OUTPUT_IS_GONE ? "empty" : "another file")
               : ENSUE_OK;
}

EnsueStatus service_find_outputs(Service *service, Note *note) {
    Job *job = &service->job;
    find_formers(service, note);
    EnsueStatus status = ENSUE_OK;
    for (size_t i = 0; i < job->output_count && status == ENSUE_OK; i++) {
        WrittenFile *file = &service->files[i];
        bool is_known = file->former != NO_FORMER;
        status =
            find_place(service, file,
                       is_known ? note_claim(note, label_of("rows", file->former).string) : NULL);
        const char *entry =
            is_known ? note_claim(note, label_of("output", file->former).string) : NULL;
        const char *count = entry ? strchr(entry, ' ') : NULL;
        job->outputs[i].refused_count = count ? strtoull(count, NULL, 10) : 0;
        ensue_resume_output(job->engine, i, file->former,
                            (file->position && file->fate == OUTPUT_GOES_ON) ||
                                job->outputs[i].broker);
    }
    return status == ENSUE_OK ? find_place(service, &service->files[job->output_count],
                                           note_claim(note, "rejects"))
                              : status;
}

EnsueStatus service_cut_outputs(Service *service) {
    for (WrittenFile *file = service->files; file < service->files + service->file_count; file++) {
        int error =
            file->position ? output_log_resume(file->sink->log, file->position, file->fate) : 0;
        if (error) {
            return output_checked(file->path, error);
        }
    }
    return ENSUE_OK;
}

EnsueStatus service_tend_files(Service *service, bool *is_busy) {
    for (WrittenFile *file = service->files; file < service->files + service->file_count; file++) {
        OutputLog *log = file->sink->log;
        int error = log ? output_log_tend(log) : 0;
        if (error) {
            return output_checked(file->path, error);
        }
        *is_busy |= log && byte_queue_length(&log->unsettled) > 0;
    }
    return ENSUE_OK;
}
