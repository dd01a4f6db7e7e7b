/* What a run does for the brokers that it reads. */
#include "cli/service/service.h"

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
