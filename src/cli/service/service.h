/* A run that lasts: one with live inputs, a state, metrics, or a broker for its output.
 *
 *   service_open.c    its inputs and outputs, and the change of rules
 *   service_state.c   checkpoints, and going on from one
 *   service_brokers.c what brokers are told, and their new partitions
 *   service.c         the loop, and the signals */
#ifndef CLI_SERVICE_SERVICE_H
#define CLI_SERVICE_SERVICE_H

#include "cli/cli.h"
#include "cli/service/state_note.h"
#include "connect/file/state_folder.h"
#include "connect/http/metrics_server.h"

#include <poll.h>

enum { OUTPUT_ROWS, OUTPUT_REJECTS, OUTPUT_COUNT };

/* What the loop knows of a source. */
typedef struct Watch {
    struct pollfd *slot; /* null for a regular file */
    double behind_since; /* since when it has had nothing, without being silent; or 0 */
    bool is_closed;
    bool is_caught_up; /* the engine has been told so, and has had nothing since */
} Watch;

typedef struct Service {
    Job job;
    const CommandLine *line;
    bool has_live_source;
    MetricsServer *metrics; /* or null */

    StateFolder folder;
    Label *labels;             /* of the sources */
    int written[OUTPUT_COUNT]; /* to read each output file back; -1 if it is no file */
    double interval, saved_at;
    uint64_t saved_output; /* the job's count of bytes then */
    bool has_read;         /* since then */

    /* For the loop. */
    struct pollfd *watched; /* the signals, the metrics, and each source that had nothing */
    size_t watched_count;
    Watch *watches;
    bool has_unwatched;
    double flushed_at;
} Service;

bool is_stop_asked(void);
EnsueStatus complain_of(const BrokerFault *fault);

EnsueStatus service_open(Service *service);
void service_close(Service *service);
void service_reload(Service *service);

/* Loads the last checkpoint, if there is one, and puts each input and output where it then was. */
EnsueStatus service_resume(Service *service);

/* Does nothing if an input is between two places; `saved_at` then stays. */
EnsueStatus service_save(Service *service);

/* Once the checkpoint with this note is synced: tells the brokers that it covers their messages. */
EnsueStatus service_acknowledge(const Service *service, EnsueBytes text);

static inline FileSink *service_output(Service *service, int which) {
    return which == OUTPUT_ROWS ? &service->job.rows : &service->job.rejects;
}

static inline const char *service_output_path(const Service *service, int which) {
    return which == OUTPUT_ROWS ? service->line->output_path : service->line->rejects_path;
}

#endif
