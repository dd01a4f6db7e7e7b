/* Changes the rules: the old engine is saved to a file, and a new one is loaded from that, as after
 * a restart. The old one goes once the new rules are known to fit, before any state is loaded. */
#include "cli/service/service.h"
#include "connect/file/mapped_file.h"

#include <errno.h>
#include <sys/mman.h>

/* Why the inputs that are sorted cannot be read again, or null. */
static const char *hindrance_to_rereading(const Service *service) {
    for (size_t i = 0; i < service->job.source_count; i++) {
        const Source *source = service->job.sources[i];
        if (ensue_rereads(service->job.engine, i) && !source_is_regular(source)) {
            return "a pipe that is sorted cannot be read again";
        }
    }
    return service->line->report_path ? "--report is about one set of rules" : NULL;
}

/* In memory if there is ample room, so that most runs need no folder to write in. A ScratchFile
 * that is not opened here goes to TMPDIR. */
static int create_file(Service *service, const Ensue *old, ScratchFile *file) {
    size_t limit;
    size_t used = ensue_memory(old, &limit);
    if (used < limit / 4) {
        file->is_open = (file->descriptor = memfd_create("ensue", MFD_CLOEXEC)) >= 0;
        return file->is_open ? 0 : errno;
    }
    return service->line->state_path ? state_folder_create(&service->folder, file) : 0;
}

static EnsueStatus save_old(Service *service, Ensue *old, MappedFile *saved) {
    ScratchFile file = {0};
    int error = create_file(service, old, &file);
    if (!error) {
        save_to_file(old, (EnsueBytes){0}, &file, &error);
    }
    error = error || ensue_is_done(old) ? error : mapped_file_open(saved, file.descriptor);
    if (service->line->state_path) {
        state_folder_discard(&service->folder, &file);
    }
    scratch_file_close(&file);
    return error ? complain(ENSUE_FAILED, "cannot write the state to a temporary file: %s",
                            strerror(error))
           : ensue_is_done(old) ? ENSUE_FAILED
                                : ENSUE_OK;
}

static EnsueStatus replace(Service *service, Ensue **old) {
    Job *job = &service->job;
    MappedFile saved = {0};
    EnsueStatus status = job_start_engine(job);
    status = status == ENSUE_OK ? job_add_inputs(job) : status;
    status = status == ENSUE_OK ? save_old(service, *old, &saved) : status;
    if (status == ENSUE_OK) {
        ensue_replace(job->engine, old);
        status = job_checked(job, ensue_restore_mapped(job->engine,
                                                       (EnsueBytes){saved.bytes, saved.length},
                                                       true, mapped_file_evict, &saved));
    }
    mapped_file_close(&saved);
    return status;
}

EnsueStatus service_reload(Service *service) {
    Job *job = &service->job;
    const char *hindrance = hindrance_to_rereading(service);
    if (hindrance) {
        return complain(ENSUE_OK, "the rules are not reloaded: %s", hindrance);
    }
    EnsueStatus status = service_cancel_save(service);
    if (status != ENSUE_OK) {
        return status;
    }
    Ensue *old = job->engine;
    status = replace(service, &old);
    if (old) {
        ensue_destroy(job->engine);
        job->engine = old;
        return complain(ENSUE_OK, "the rules are not reloaded, and the old ones go on");
    }
    if (!is_done(status)) {
        return status;
    }
    for (size_t i = 0; i < job->source_count; i++) {
        if (ensue_rereads(job->engine, i)) {
            job_rewind(job, i, UINT64_MAX);
        }
    }
    bool has_changes;
    const char *changes = ensue_rule_changes(job->engine, &has_changes);
    service->has_read = true;
    return complain(ENSUE_OK, "the rules are reloaded%s%s", *changes ? "; " : "", changes);
}
