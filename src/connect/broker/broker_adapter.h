/* What each kind of broker implements, and the queues that it fills or empties. */
#ifndef CONNECT_BROKER_BROKER_ADAPTER_H
#define CONNECT_BROKER_BROKER_ADAPTER_H

#include "connect/broker/broker_link.h"
#include "connect/broker/message.h"

typedef struct BrokerAdapter {
    int port, tls_port; /* by default */
    /* Says what is wrong with the subject or topic, or gives null. */
    const char *(*check_subject)(const char *subject, bool is_sink);
    /* On the main thread. It gives 0 after a fault, and is null if the broker has no partitions. */
    size_t (*count_partitions)(BrokerLink *link);
    /* These are the link's thread. They return when the link stops running. */
    void (*receive)(BrokerLink *link);
    void (*send)(BrokerLink *link, BrokerSink *sink);
} BrokerAdapter;

extern const BrokerAdapter nats_adapter, mqtt_adapter, kafka_adapter;

/* A position between messages. */
typedef struct BrokerOffset {
    int64_t next;         /* the number of the message after it, or FROM_EARLIEST */
    int64_t time;         /* the broker's for the message before it, where that is of use */
    int64_t last;         /* the number of that message, */
    uint64_t fingerprint; /* and a hash of it, by which it is known again; or 0 */
} BrokerOffset;

enum { FROM_EARLIEST = -1 };

BrokerSource *broker_source_of(BrokerLink *link, size_t partition);
BrokerSource *broker_source_add(BrokerLink *link); /* of the next partition; null after a fault */

/* Where the run began, and where the last two checkpoints are. */
BrokerOffset broker_source_first_offset(const BrokerSource *source);
BrokerOffset broker_source_saved(BrokerSource *source);
BrokerOffset broker_source_saved_before(BrokerSource *source);

/* These never wait: ask for room before taking more from the broker. The first finds the records in
 * the payload, and the second has them as lines. After either, the source is not caught up. */
void broker_source_put(BrokerSource *source, const EnsueMessage *message, BrokerOffset after);
void broker_source_put_lines(BrokerSource *source, const EnsueMessage *message, BrokerOffset after);
void broker_source_move(BrokerSource *source, BrokerOffset offset);

/* The silence of a source that is caught up counts only as far as the broker confirms it, which it
 * should be asked to do every LINK_PROBE_MS. So one that hangs moves no clock. */
void broker_source_set_caught_up(BrokerSource *source, bool is_caught_up);
void broker_source_confirm_silence(BrokerSource *source);

/* A read wakes the link when it makes either of these true. */
bool broker_source_has_room(BrokerSource *source);
bool broker_source_is_drained(BrokerSource *source);

typedef struct OutgoingRow {
    const char *topic; /* or subject */
    Text key;          /* has no bytes if there is none */
    Text body;         /* without a line end */
    Text row;          /* from which the body was made */
    size_t queued_length;
} OutgoingRow;

/* The oldest rows that are not acknowledged. They last until the next call. */
typedef struct PendingRows {
    const OutgoingRow *items;
    size_t count;
    uint64_t first_number; /* counted over the run */
} PendingRows;

/* Waits for at most a tick if there are none. */
PendingRows broker_sink_rows(BrokerSink *sink);
void broker_sink_acknowledge(BrokerSink *sink, size_t count);

/* Has one of the pending rows set aside. It is still to be acknowledged in its turn. */
void broker_sink_refuse(BrokerSink *sink, size_t index, const char *cause);

/* Says whether the last row was refused for a reason that would hold for any. */
void broker_sink_set_turned_away(BrokerSink *sink, bool is_turned_away);

#endif
