/* Goes on from a checkpoint. Its note says where each output and each input then was. */
#include "cli/service/service.h"

#include <errno.h>
#include <stdlib.h>

/* Leaves the file empty only if the folder has never had a checkpoint. */
static EnsueStatus read_checkpoint(Service *service, MappedFile *file, EnsueBytes *note) {
    Shown folder = text_shown(text_of(service->line->state_path));
    bool has_damage = false;
    for (Generation generation = CHECKPOINT_LAST; generation <= CHECKPOINT_BEFORE; generation++) {
        const char *name = checkpoint_names[generation];
        int error = state_folder_map(&service->folder, generation, file);
        if (error == ENOENT) {
            continue;
        }
        EnsueCheckpoint verdict =
            error ? ENSUE_DAMAGED
                  : ensue_inspect_mapped((EnsueBytes){file->bytes, file->length}, note,
                                         mapped_file_evict, file);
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
        mapped_file_close(file);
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

static EnsueStatus restore(Service *service, MappedFile *checkpoint, Note *note) {
    EnsueStatus status = service_find_outputs(service, note);
    Job *job = &service->job;
    if (status == ENSUE_OK) {
        status = job_checked(
            job,
            ensue_restore_mapped(job->engine, (EnsueBytes){checkpoint->bytes, checkpoint->length},
                                 true, mapped_file_evict, checkpoint));
    }
    status = is_done(status) ? start_inputs(service, note) : status;
    status = status == ENSUE_OK ? service_cut_outputs(service) : status;
    status = status == ENSUE_OK ? service_resume_pending(service, note) : status;
    bool has_changes;
    const char *changes = ensue_rule_changes(job->engine, &has_changes);
    return status == ENSUE_OK && has_changes
               ? complain(ENSUE_OK, "the rules have changed since the state was saved; %s", changes)
               : status;
}

EnsueStatus service_resume(Service *service) {
    MappedFile checkpoint = {0};
    EnsueBytes text = {0};
    Note note = {0};
    EnsueStatus status =
        service->line->state_path ? read_checkpoint(service, &checkpoint, &text) : ENSUE_OK;
    if (status == ENSUE_OK) {
        status = !note_read(&note, (Text){text.bytes, text.length})
                     ? complain(ENSUE_FAILED, "out of memory")
                 : checkpoint.bytes ? restore(service, &checkpoint, &note)
                                    : start_inputs(service, &note);
    }
    note_free(&note);
    mapped_file_close(&checkpoint);
    service->saved_at = seconds_now();
    return status;
}
