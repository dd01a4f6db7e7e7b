/* The order is: sync the outputs, write the checkpoint, sync it, rename it, sync the folder. Its
 * note has a line for each output file, with its length, and one for each input, with its position.
 */
#include "cli/service/service.h"
#include "connect/file/fingerprint.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const output_labels[] = {"rows", "rejects"};

static EnsueStatus sync_outputs(Service *service, FILE *note) {
    BrokerFault fault;
    if (service->job.broker && !broker_sink_sync(service->job.broker, &fault)) {
        return complain(ENSUE_FAILED, "%s", fault.message);
    }
    for (int which = 0; which < OUTPUT_COUNT; which++) {
        FileSink *sink = service_output(service, which);
        if (service->written[which] < 0) {
            continue;
        }
        struct stat now;
        int error = file_sink_write(sink, "", 0);
        if (error || fdatasync(sink->descriptor) != 0 || fstat(sink->descriptor, &now) != 0) {
            return output_checked(service_output_path(service, which), error ? error : errno);
        }
        fprintf(note, "%s %" PRIu64 " %" PRIu64 "\n", output_labels[which], (uint64_t)now.st_size,
                fingerprint_of(service->written[which], (uint64_t)now.st_size));
    }
    return ENSUE_OK;
}

static bool note_positions(const Service *service, FILE *note) {
    for (size_t i = 0; i < service->job.source_count; i++) {
        Shown position;
        if (!source_position(service->job.sources[i], ensue_rereads(service->job.engine, i),
                             &position)) {
            return false;
        }
        fprintf(note, "%s %s\n", service->labels[i].string, position.string);
    }
    return true;
}

static EnsueStatus write_checkpoint(Service *service, EnsueBytes note) {
    EnsueBytes checkpoint;
    EnsueStatus status =
        job_checked(&service->job, ensue_save(service->job.engine, note, &checkpoint));
    int error = checkpoint.bytes ? state_folder_write(&service->folder,
                                                      (Text){checkpoint.bytes, checkpoint.length})
                                 : 0;
    return error             ? complain(ENSUE_FAILED, "cannot save the state in %s: %s",
                                        SHOWN(text_of(service->line->state_path)), strerror(error))
           : is_done(status) ? ENSUE_OK
                             : status;
}

EnsueStatus service_save(Service *service) {
    char *bytes = NULL;
    size_t length = 0;
    FILE *note = open_memstream(&bytes, &length);
    if (!note) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    bool is_placed = note_positions(service, note);
    EnsueStatus status = is_placed
                             ? job_checked(&service->job, ensue_write_finished(service->job.engine))
                             : ENSUE_OK;
    status = is_placed && status == ENSUE_OK ? sync_outputs(service, note) : status;
    status = fclose(note) != 0 ? complain(ENSUE_FAILED, "out of memory") : status;
    if (is_placed && status == ENSUE_OK && service->line->state_path) {
        status = write_checkpoint(service, (EnsueBytes){bytes, length});
        status =
            status == ENSUE_OK ? service_acknowledge(service, (EnsueBytes){bytes, length}) : status;
    }
    free(bytes);
    if (is_placed && status == ENSUE_OK) {
        service->saved_at = seconds_now();
        service->saved_output = service->job.bytes_written;
        service->has_read = false;
    }
    return status;
}

/* Leaves `*bytes` null only if the folder has never had a checkpoint. */
static EnsueStatus read_checkpoint(Service *service, Text *bytes, EnsueBytes *note) {
    Shown folder = text_shown(text_of(service->line->state_path));
    bool has_damage = false;
    for (Generation generation = CHECKPOINT_LAST; generation <= CHECKPOINT_BEFORE; generation++) {
        const char *name = checkpoint_names[generation];
        int error = state_folder_read(&service->folder, generation, bytes);
        if (error == ENOENT) {
            continue;
        }
        EnsueCheckpoint verdict =
            error ? ENSUE_DAMAGED : ensue_inspect((EnsueBytes){bytes->bytes, bytes->length}, note);
        if (error || verdict == ENSUE_TOO_NEW) {
            return complain(ENSUE_FAILED, "cannot read %s/%s: %s", folder.string, name,
                            error ? strerror(error) : "it is from a later version of ensue");
        }
        if (verdict == ENSUE_SOUND) {
            service->folder.is_last_damaged = generation == CHECKPOINT_BEFORE;
            return generation == CHECKPOINT_LAST
                       ? ENSUE_OK
                       : complain(ENSUE_OK,
                                  "warning: %s/checkpoint is %s, so the run goes on from the "
                                  "checkpoint before it",
                                  folder.string, has_damage ? "damaged" : "missing");
        }
        has_damage = true;
        free((void *)bytes->bytes);
        *bytes = (Text){0};
    }
    return has_damage ? complain(ENSUE_FAILED,
                                 "the checkpoint in %s is damaged, and there is no sound one "
                                 "before it; remove the folder to start afresh",
                                 folder.string)
                      : ENSUE_OK;
}

/* Gives the length that an output file goes on from, or -1 if it starts afresh. */
static EnsueStatus find_output_length(Service *service, int which, Note *note, off_t *length) {
    const char *entry = note_claim(note, output_labels[which]);
    char *rest;
    *length = -1;
    if (service->written[which] < 0 || !entry) {
        return ENSUE_OK;
    }
    Shown path = text_shown(text_of(service_output_path(service, which)));
    uint64_t saved = strtoull(entry, &rest, 10);
    if (fingerprint_of(service->written[which], saved) == strtoull(rest, NULL, 10)) {
        *length = (off_t)saved;
        return ENSUE_OK;
    }
    return service_output(service, which)->identity.st_size == 0
               ? complain(ENSUE_OK,
                          "warning: %s is empty, and gets only what follows the checkpoint",
                          path.string)
               : complain(
                     ENSUE_FAILED,
                     "%s is not as it was when the state was saved; restore it, or move it away",
                     path.string);
}

static EnsueStatus start_inputs(Service *service, Note *note) {
    const Job *job = &service->job;
    for (size_t i = 0; i < job->source_count; i++) {
        note_claim(note, service->labels[i].string);
    }
    note_gather_orphans(note);
    for (size_t i = 0; i < job->source_count; i++) {
        const char *position = note_claim(note, service->labels[i].string);
        if (!position && note_has_orphan_in(note, job->sources[i])) {
            return complain(ENSUE_REFUSED,
                            "%s had another name when the state was saved, and would be read "
                            "twice; name it as then",
                            SHOWN(text_of(job->sources[i]->name)));
        }
        BrokerFault fault = {0};
        if (!source_resume(job->sources[i], position, ensue_rereads(job->engine, i), &fault)) {
            return complain_of(&fault);
        }
    }
    return ENSUE_OK;
}

static EnsueStatus restore(Service *service, Text checkpoint, Note *note) {
    off_t lengths[OUTPUT_COUNT] = {0};
    EnsueStatus status = ENSUE_OK;
    for (int which = 0; which < OUTPUT_COUNT && status == ENSUE_OK; which++) {
        status = find_output_length(service, which, note, &lengths[which]);
    }
    Job *job = &service->job;
    if (status == ENSUE_OK) {
        status = job_checked(job, ensue_restore(job->engine,
                                                (EnsueBytes){checkpoint.bytes, checkpoint.length},
                                                lengths[OUTPUT_ROWS] >= 0 || job->broker));
    }
    status = is_done(status) ? start_inputs(service, note) : status;
    for (int which = 0; which < OUTPUT_COUNT && status == ENSUE_OK; which++) {
        FileSink *sink = service_output(service, which);
        sink->has_old_contents &= lengths[which] < 0;
        if (lengths[which] >= 0 && ftruncate(sink->descriptor, lengths[which]) != 0) {
            status = output_checked(service_output_path(service, which), errno);
        }
    }
    bool has_changes;
    const char *changes = ensue_rule_changes(job->engine, &has_changes);
    return status == ENSUE_OK && has_changes
               ? complain(ENSUE_OK, "the rules have changed since the state was saved; %s", changes)
               : status;
}

EnsueStatus service_resume(Service *service) {
    Text checkpoint = {0};
    EnsueBytes text = {0};
    Note note = {0};
    EnsueStatus status =
        service->line->state_path ? read_checkpoint(service, &checkpoint, &text) : ENSUE_OK;
    if (status == ENSUE_OK) {
        status = !note_read(&note, (Text){text.bytes, text.length})
                     ? complain(ENSUE_FAILED, "out of memory")
                 : checkpoint.bytes ? restore(service, checkpoint, &note)
                                    : start_inputs(service, &note);
    }
    note_free(&note);
    free((void *)checkpoint.bytes);
    service->saved_at = seconds_now();
    return status;
}
