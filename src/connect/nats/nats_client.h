/* One connection to a NATS server. libnats is not let reconnect, for it would hide the moment at
 * which messages may have gone missing. */
#ifndef CONNECT_NATS_NATS_CLIENT_H
#define CONNECT_NATS_NATS_CLIENT_H

#include "connect/broker/broker_adapter.h"

#include <nats/nats.h>

typedef struct NatsClient {
    BrokerLink *link;
    natsConnection *connection;
    jsCtx *jetstream;
    char stream[256]; /* the one that holds the subject */
} NatsClient;

/* A subject of our own, with all that is sent to it or below it. */
typedef struct NatsInbox {
    natsSubscription *subscription;
    char subject[96];
} NatsInbox;

/* Runs `work` on one connection after another, while the link goes on. */
void nats_keep_connected(BrokerLink *link, void (*work)(NatsClient *client, void *user),
                         void *user);

/* True for NATS_OK. Anything else is reported to the link, as a loss or as a fault. */
bool nats_check(NatsClient *client, natsStatus status, jsErrCode code);

bool nats_inbox_open(NatsClient *client, NatsInbox *inbox, const char *suffix);
void nats_inbox_close(NatsClient *client, NatsInbox *inbox);

/* Waits for the next message. Null once the link is down or does not go on. */
natsMsg *nats_inbox_next(NatsClient *client, NatsInbox *inbox);

static inline Text nats_payload(const natsMsg *message) {
    int length = natsMsg_GetDataLength(message);
    return (Text){length > 0 ? natsMsg_GetData(message) : "", (size_t)length};
}

void nats_receive(BrokerLink *link);
void nats_send(BrokerLink *link, BrokerSink *sink);

#endif
