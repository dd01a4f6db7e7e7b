/* Brokers, as sources of messages and as sinks of rows. Each connects in the background, and again
 * with back-off whenever it has to. No call waits unless it says so, and all come from one
 * thread. The order of calls is
 *
 *   broker_sources_open, then for each: broker_source_start, _read..., _close.
 *
 * Sinks are in broker_sink.h. */
#ifndef CONNECT_BROKER_BROKER_H
#define CONNECT_BROKER_BROKER_H

#include "base/text.h"
#include "connect/read_status.h"
#include "ensue.h"

typedef struct BrokerSource BrokerSource;
typedef struct BrokerSink BrokerSink;

typedef struct BrokerSetup {
    const char *address;       /* such as nats://host:port/subject */
    const char *settings_path; /* of a file with credentials and TLS settings; or null */
    /* Stays the same from run to run with one --state folder, and is null without one. */
    const char *identity;
    int state_folder; /* its descriptor, if there is an identity; open while the sources are */
    /* The user gave a --format other than JSON, so messages are passed on as they are. */
    bool is_raw;
    /* It may be called from any thread, and never with a secret. */
    void (*notice)(const char *message);
    /* A call that waits gives up once this is true. A sink that is connected first waits some
     * seconds more. */
    bool (*is_stopping)(void);
    /* So a sink may refuse every row, where else it would fail. */
    bool keeps_refused_rows;
} BrokerSetup;

typedef struct BrokerFault {
    bool is_usage; /* the address or the settings are wrong */
    char message[512];
} BrokerFault;

bool is_broker_address(const char *word); /* or a webhook's */
bool is_webhook_address(const char *word);

/* The address without any user name or password in it, for messages and checkpoints. Of a URL that
 * is only the host, since the rest may be a secret too. */
Shown broker_address_shown(const char *address);

/* Gives a source for each partition, in an array that the caller frees. It may wait a little to
 * learn how many there are. Returns how many, or 0 after a fault. */
size_t broker_sources_open(const BrokerSetup *setup, BrokerSource ***sources, BrokerFault *fault);
void broker_source_close(BrokerSource *source);

/* The source, already started, of a partition that this one's topic has gained; or null. */
BrokerSource *broker_source_open_next(const BrokerSource *source);

/* The shown address, with the partition if the broker has those. */
const char *broker_source_name(const BrokerSource *source);

/* Once, before the first read: goes on after a saved position, or with null from the start.
 * Nothing comes until all the sources of the address have been started. */
bool broker_source_start(BrokerSource *source, const char *position, BrokerFault *fault);

/* Takes whole messages until they have `size` bytes or none is left. The second call then gives
 * each in turn, with its records as lines, and it lasts until the next call. */
ReadStatus broker_source_read(BrokerSource *source, size_t size, size_t *length,
                              BrokerFault *fault);
bool broker_source_next_message(BrokerSource *source, EnsueMessage *message);

/* After READ_IDLE: the nanoseconds of silence that the broker has confirmed since the last one. */
int64_t broker_source_silence(const BrokerSource *source);

/* Becomes readable, for poll, when a read may give something else than the last one did. */
int broker_source_descriptor(const BrokerSource *source);

/* One line of text that stands for all that has been read. */
void broker_source_position(const BrokerSource *source, Shown *position);

/* A checkpoint with this position has been synced. */
void broker_source_acknowledge(BrokerSource *source, const char *position);

#endif
