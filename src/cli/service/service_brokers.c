/* What a run does for the brokers that it reads. */
#include "cli/service/service.h"

#include <stdlib.h>

EnsueStatus service_acknowledge(const Service *service, EnsueBytes text) {
    Note note;
    bool is_read = note_read(&note, (Text){text.bytes, text.length});
    for (size_t i = 0; is_read && i < service->job.source_count; i++) {
        BrokerSource *source = service->job.sources[i]->broker;
        const char *position = source ? note_claim(&note, service->labels[i].string) : NULL;
        if (position) {
            broker_source_acknowledge(source, position);
        }
    }
    note_free(&note);
    return is_read ? ENSUE_OK : complain(ENSUE_FAILED, "out of memory");
}

static EnsueStatus add_partition(Service *service, const char *stream, BrokerSource *partition) {
    Job *job = &service->job;
    Source *source = job_add_source(job);
    if (!source) {
        broker_source_close(partition);
        return complain(ENSUE_FAILED, "out of memory");
    }
    *source = (Source){stream, broker_source_name(partition), .is_live = true, .broker = partition};
    return job_checked(job, ensue_add_live_input(job->engine, stream, source->name));
}

EnsueStatus service_add_partitions(Service *service, size_t input) {
    Job *job = &service->job;
    const Source *sibling = job->sources[input];
    size_t first = job->source_count;
    EnsueStatus status = ENSUE_OK;
    for (BrokerSource *partition; status == ENSUE_OK && sibling->broker &&
                                  (partition = broker_source_open_next(sibling->broker));) {
        status = add_partition(service, sibling->stream, partition);
    }
    if (status != ENSUE_OK || job->source_count == first) {
        return status;
    }
    free(service->labels);
    service->labels = labels_of(job->sources, job->source_count);
    return service->labels ? service_watch_sources(service, first)
                           : complain(ENSUE_FAILED, "out of memory");
}
