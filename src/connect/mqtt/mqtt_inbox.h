/* The way of MQTT messages from the connection to their source.
 *
 *   connection ──add, commit──▶ journal ──a thread of its own──▶ source
 *
 * With a state folder, a message is safe once it is committed, and slow rules leave their backlog
 * in the journal, where a broker would drop it. Without one there is no journal, and a message goes
 * straight to the source. All calls come from the link's thread. */
#ifndef CONNECT_MQTT_MQTT_INBOX_H
#define CONNECT_MQTT_MQTT_INBOX_H

#include "connect/broker/broker_adapter.h"
#include "connect/mqtt/journal.h"
#include "connect/mqtt/mqtt_record.h"

typedef struct MqttInbox {
    BrokerLink *link;
    BrokerSource *source;
    MqttRecord record;
    ByteQueue packed, lines;

    bool has_journal, has_thread;
    Journal journal;
    pthread_t thread;
    _Atomic int64_t delivered; /* the offset up to which the source has the journal */
} MqttInbox;

/* A fault of any of these is the link's. The inbox is closed once the link has stopped running. */
void mqtt_inbox_open(MqttInbox *inbox, BrokerLink *link);
void mqtt_inbox_close(MqttInbox *inbox);

/* One without a payload shows that there has been a subscription. */
void mqtt_inbox_add(MqttInbox *inbox, const EnsueMessage *message);
void mqtt_inbox_commit(MqttInbox *inbox);
bool mqtt_inbox_has_had_any(const MqttInbox *inbox); /* in an earlier run */

/* Whether what was committed may be acknowledged, and more be taken. Else it waits a little. */
bool mqtt_inbox_await_room(MqttInbox *inbox);
bool mqtt_inbox_is_delivered(const MqttInbox *inbox);

#endif
