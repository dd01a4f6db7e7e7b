/* Takes checkpoints. The note of one says where each output and each input is at that moment. */
#include "cli/service/service.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

static bool note_positions(const Service *service, FILE *note) {
    for (size_t i = 0; i < service->job.source_count; i++) {
        Shown position;
        if (!source_position(service->job.sources[i], ensue_rereads(service->job.engine, i),
                             &position)) {
            return false;
        }
        fprintf(note, "%s %s", service->labels[i].string, position.string);
        source_print_generations(service->job.sources[i], note);
        fputc('\n', note);
    }
    return true;
}

/* Also hands the finished rows to the outputs. */
static EnsueStatus make_note(Service *service, bool *is_placed) {
    FILE *note = open_memstream(&service->writer.note, &service->writer.note_length);
    if (!note) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    *is_placed = note_positions(service, note);
    EnsueStatus status = *is_placed
                             ? job_checked(&service->job, ensue_write_finished(service->job.engine))
                             : ENSUE_OK;
    status = *is_placed && status == ENSUE_OK ? service_note_outputs(service, note) : status;
    return fclose(note) != 0 ? complain(ENSUE_FAILED, "out of memory") : status;
}

/* Returns 0 or an errno value. */
static int open_files(Service *service) {
    CheckpointWriter *writer = &service->writer;
    writer->folder = &service->folder;
    if (!(writer->outputs = calloc(service->file_count, sizeof *writer->outputs))) {
        return ENOMEM;
    }
    for (const WrittenFile *file = service->files; file < service->files + service->file_count;
         file++) {
        if (!file->sink->log) {
            continue;
        }
        int descriptor = fcntl(file->sink->descriptor, F_DUPFD_CLOEXEC, 0);
        if (descriptor < 0) {
            return errno;
        }
        writer->outputs[writer->output_count++] = (SyncedOutput){descriptor, file->path};
    }
    return state_folder_create(&service->folder, &writer->file);
}

static EnsueStatus conclude(Service *service) {
    const CheckpointWriter *writer = &service->writer;
    if (writer->error) {
        assert(service->line->state_path);
        return writer->failed_output
                   ? output_checked(writer->failed_output, writer->error)
                   : complain(ENSUE_FAILED, "cannot save the state in %s: %s",
                              SHOWN(text_of(service->line->state_path)), strerror(writer->error));
    }
    service->saved_at = seconds_now();
    return writer->is_written
               ? service_acknowledge(service, (EnsueBytes){writer->note, writer->note_length})
               : ENSUE_OK;
}

static EnsueStatus save(Service *service, bool may_go_on) {
    CheckpointWriter *writer = &service->writer;
    Job *job = &service->job;
    bool is_placed = false;
    EnsueStatus status = make_note(service, &is_placed);
    if (is_placed && status == ENSUE_OK) {
        service->saved_output = job->bytes_written;
        service->has_read = false;
        if (service->line->state_path && !(writer->error = open_files(service))) {
            if (may_go_on && checkpoint_write_in_background(writer, job->engine)) {
                return ENSUE_OK;
            }
            status = job_checked(job, checkpoint_write(writer, job->engine));
        }
        status = is_done(status) ? conclude(service) : status;
    }
    checkpoint_writer_free(writer);
    return status;
}

static EnsueStatus await(Service *service, bool cancels, bool *is_written) {
    CheckpointWriter *writer = &service->writer;
    checkpoint_await(writer, cancels);
    *is_written = writer->is_written;
    service->has_read |= !writer->is_written;
    EnsueStatus status = writer->is_written || writer->error ? conclude(service) : ENSUE_OK;
    checkpoint_writer_free(writer);
    return status;
}

EnsueStatus service_cancel_save(Service *service) {
    bool is_written;
    double saved_at = service->saved_at;
    EnsueStatus status =
        service->writer.is_in_background ? await(service, true, &is_written) : ENSUE_OK;
    service->saved_at = saved_at;
    return status;
}

EnsueStatus service_save(Service *service) {
    EnsueStatus status = service_cancel_save(service);
    return status == ENSUE_OK ? save(service, false) : status;
}

EnsueStatus service_save_when_due(Service *service) {
    if (service->writer.is_in_background) {
        bool is_written = true;
        EnsueStatus status = checkpoint_must_be_awaited(&service->writer)
                                 ? await(service, false, &is_written)
                                 : ENSUE_OK;
        return status == ENSUE_OK && !is_written ? save(service, false) : status;
    }
    double now = seconds_now();
    if (now - service->saved_at < service->interval) {
        return ENSUE_OK;
    }
    if (service_has_unsaved_work(service)) {
        return save(service, true);
    }
    service->saved_at = now;
    return ENSUE_OK;
}
