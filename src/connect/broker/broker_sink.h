/* A broker or a webhook as a sink of rows. All calls come from one thread, in the order
 *
 *   broker_sink_create; broker_sink_start; the others in any order; broker_sink_close. */
#ifndef CONNECT_BROKER_BROKER_SINK_H
#define CONNECT_BROKER_BROKER_SINK_H

#include "connect/broker/broker.h"

#include <stdio.h>

enum { MAX_MESSAGE_FIELDS = 100 };

/* A field of a row in JSON, and as plain text. */
typedef struct RowCell {
    Text json, text;
} RowCell;

/* The first only reads the address and the settings. The second waits for a broker's first try to
 * connect, so that a refusal comes before any row does. In a live run, it never gives up. */
BrokerSink *broker_sink_create(const BrokerSetup *setup, BrokerFault *fault);
bool broker_sink_start(BrokerSink *sink, bool is_live, bool has_state, BrokerFault *fault);
void broker_sink_close(BrokerSink *sink);

/* Whether its topic, key or body is a template, and the fields that those name. */
bool broker_sink_needs_cells(const BrokerSink *sink);
const char *const *broker_sink_fields(const BrokerSink *sink, size_t *count);

/* The first sends each line as a message. The second sends one, and takes cells. Both wait
 * while too many rows are not yet acknowledged. */
bool broker_sink_write(BrokerSink *sink, Text rows, BrokerFault *fault);
bool broker_sink_put(BrokerSink *sink, Text row, const RowCell *cells, BrokerFault *fault);

typedef enum SinkWait {
    WAIT_FULLY,
    WAIT_BRIEFLY,     /* and then fail, as when the run is stopping */
    WAIT_BEFORE_SAVE, /* as the first, but rows that are left are no fault */
    WAIT_NEVER
} SinkWait;

/* Waits until all that was written is acknowledged. False after a fault. */
bool broker_sink_sync(BrokerSink *sink, SinkWait how, BrokerFault *fault);

typedef struct SinkStatus {
    uint64_t pending_count;
    bool is_in_trouble; /* rows have waited past the time-out, or the address itself is refused */
} SinkStatus;

SinkStatus broker_sink_status(BrokerSink *sink);

/* A row that was refused for good. It counts as acknowledged. */
typedef struct Refusal {
    const char *cause;
    Text row;
} Refusal;

/* Takes the oldest, which lasts until the next call. */
bool broker_sink_next_refusal(BrokerSink *sink, Refusal *refusal);

/* Prints the pending rows as saved_rows.h has them, and adds their number to `*count`. So that no
 * row is both saved and set aside, or neither, it gives false instead while a refusal waits. */
bool broker_sink_save(BrokerSink *sink, FILE *out, uint64_t *count);

/* Stops sending, and makes a refusal of each row that is pending. */
void broker_sink_abandon(BrokerSink *sink, const char *cause);

#endif
