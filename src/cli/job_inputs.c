/* A job's inputs: opening them, and answering the engine's requests for their bytes. */
#include "cli/cli.h"

#include <poll.h>
#include <stdlib.h>

void print_notice(const char *message) {
    fprintf(stderr, "ensue: %s\n", message);
}

Inlet *job_add_inlet(Job *job) {
    if (job->inlet_count == job->inlet_capacity) {
        size_t capacity = 2 * job->inlet_capacity + 4;
        Inlet **inlets = (Inlet **)reallocarray((void *)job->inlets, capacity, sizeof *inlets);
        if (!inlets) {
            return NULL;
        }
        job->inlets = inlets;
        job->inlet_capacity = capacity;
    }
    Inlet *inlet = job->inlets[job->inlet_count] = calloc(1, sizeof *inlet);
    job->inlet_count += inlet != NULL;
    return inlet;
}

EnsueStatus job_open_input(Job *job, NamedInput input, bool is_lasting) {
    const CommandLine *line = job->line;
    FILE *messages = job_messages(job);
    if (is_broker_address(input.path)) {
        return complain_to(messages, ENSUE_REFUSED,
                           "only 'ensue run' reads a broker; give a file, or - for a pipe");
    }
    Inlet *inlet = job_add_inlet(job);
    if (!inlet) {
        return complain_to(messages, ENSUE_FAILED, "out of memory");
    }
    *inlet = (Inlet){input.stream, input_shown(input.path), .notice = print_notice};
    const char *fault = inlet_open_file(inlet, &job->files, input.path, is_lasting && line->follows,
                                        is_lasting && line->are_pipes_live);
    job->has_pipe |= !inlet_is_regular(inlet);
    if (fault && strstr(input.path, "://")) {
        return complain_to(
            messages, ENSUE_REFUSED,
            "an address starts with kafka://, nats:// or mqtt://; for others, use a pipe");
    }
    return fault ? complain_to(messages, ENSUE_FAILED, "cannot open %s: %s",
                               SHOWN(text_of(inlet->name)), fault)
                 : ENSUE_OK;
}

int job_rewind(void *user, size_t input) {
    Job *job = user;
    job->ended_count -= job->inlets[input]->has_ended;
    inlet_rewind(job->inlets[input]);
    return 0;
}

EnsueStatus job_add_inputs(Job *job) {
    EnsueStatus status = ENSUE_OK;
    for (size_t i = 0; i < job->inlet_count && status == ENSUE_OK; i++) {
        const Inlet *inlet = job->inlets[i];
        status =
            inlet->is_live ? ensue_add_live_input(job->engine, inlet->stream, inlet->name)
            : inlet_is_regular(inlet)
                ? ensue_add_file_input(job->engine, inlet->stream, inlet->name, job_rewind, job)
                : ensue_add_input(job->engine, inlet->stream, inlet->name);
    }
    return job_checked(job, status);
}

Arrival job_read(Job *job, EnsueRequest request, size_t *length, BrokerFault *fault) {
    Inlet *inlet = job->inlets[request.input];
    job->ended_count -= inlet->has_ended;
    *length = 0;
    Arrival arrival = inlet_read(inlet, request.room, request.size, length, fault);
    job->ended_count += inlet->has_ended;
    job->bytes_read += *length;
    return arrival;
}

void job_answer(Job *job, size_t input, Arrival arrival, size_t length) {
    if (arrival == ARRIVAL_LEFTOVER) {
        ensue_set_aside_leftover(job->engine, input, job->inlets[input]->file.unpacker);
    } else if (arrival == ARRIVAL_BYTES || arrival == ARRIVAL_END) {
        ensue_supply(job->engine, length);
    } else {
        ensue_next_file(job->engine, arrival == ARRIVAL_NEXT_AFTER_CUT);
    }
}

/* Files are measured as they lie on disk, packed or not. A pipe's size is unknown. */
void job_show_progress(const Job *job) {
    if (job->capture || !progress_is_due()) {
        return;
    }
    const FilePool *files = &job->files;
    if (job->spill.read_count > 0 && (job->has_pipe || files->done >= files->all)) {
        progress_measure("merging", job->spill.read_count, job->spill.written_count);
    } else {
        progress_measure("reading", job->has_pipe ? job->bytes_read : files->done,
                         job->has_pipe ? 0 : files->all);
    }
}

/* Waits for a pipe as long as it takes, once the rows so far are written. */
static EnsueStatus serve_request(Job *job, EnsueRequest request) {
    const Inlet *inlet = job->inlets[request.input];
    BrokerFault fault;
    size_t length;
    Arrival arrival;
    /* Someone may be typing there. */
    if (!S_ISCHR(inlet->file.identity.st_mode)) {
        job_show_progress(job);
    }
    while ((arrival = job_read(job, request, &length, &fault)) == ARRIVAL_SILENCE) {
        ensue_flush(job->engine);
        if (ensue_is_done(job->engine)) {
            return ENSUE_OK;
        }
        poll(&(struct pollfd){.fd = inlet_descriptor(inlet), .events = POLLIN}, 1, -1);
    }
    if (arrival == ARRIVAL_FAULT) {
        ensue_flush(job->engine);
        return complain_to(job_messages(job), ENSUE_FAILED, "%s", fault.message);
    }
    job_answer(job, request.input, arrival, length);
    if (!job->capture) {
        return ENSUE_OK;
    }
    job->capture->tracker->bytes_read += length;
    return job->capture->tracker->is_cancelled ? ENSUE_FAILED : ENSUE_OK;
}

EnsueStatus job_work(Job *job, JobStep *step, void *worker) {
    EnsueRequest request;
    EnsueStatus status;
    while ((status = step(worker, &request)) == ENSUE_NEEDS_INPUT) {
        if (serve_request(job, request) != ENSUE_OK) {
            return ENSUE_FAILED;
        }
    }
    if (!job->capture) {
        progress_clear();
    }
    return job_checked(job, status);
}

static EnsueStatus run_step(void *engine, EnsueRequest *request) {
    return ensue_run(engine, request);
}

EnsueStatus job_run(Job *job) {
    return job_work(job, run_step, job->engine);
}

void job_close_inputs(Job *job) {
    for (size_t i = 0; i < job->inlet_count; i++) {
        inlet_close(job->inlets[i]);
        free(job->inlets[i]);
    }
    free((void *)job->inlets);
    job->inlets = NULL;
    job->inlet_count = 0;
}
