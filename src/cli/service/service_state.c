/* The order is: sync the outputs, write the checkpoint, sync it, rename it, sync the folder. Its
 * note has a line for each output file, with its length, and one for each input, with its position.
 */
#include "cli/service/service.h"

#include <errno.h>
#include <stdlib.h>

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
    status = is_placed && status == ENSUE_OK ? service_sync_outputs(service, note) : status;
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
    EnsueStatus status = service_find_outputs(service, note);
    Job *job = &service->job;
    if (status == ENSUE_OK) {
        status = job_checked(
            job,
            ensue_restore(job->engine, (EnsueBytes){checkpoint.bytes, checkpoint.length}, true));
    }
    status = is_done(status) ? start_inputs(service, note) : status;
    status = status == ENSUE_OK ? service_cut_outputs(service) : status;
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
