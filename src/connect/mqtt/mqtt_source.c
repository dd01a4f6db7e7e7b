/* Subscribes to a topic, in a session that the broker keeps while the connection is down.
 *
 * The library queues the acknowledgement of a message on receipt, and sends it at mqtt_write. So
 * each batch that is read is committed to the inbox before the next write. */
#include "base/clock.h"
#include "connect/mqtt/mqtt_client.h"
#include "connect/mqtt/mqtt_inbox.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PASSING_SESSION_SECONDS = 3600, BATCH_BYTES = 256 << 10, BATCH_READS = 1000 };

typedef struct MqttSubscriber {
    MqttInbox inbox;
    ByteQueue headers;
    bool expects_session, is_subscribed;
    size_t batch_bytes;
    int64_t probed_at;
    int unanswered_ms; /* for which the last probe has been waited for; -1 once it is answered */
} MqttSubscriber;

/* The library gives copies. */
static void add_user_properties(EnsueMessage *message, ByteQueue *headers,
                                const mosquitto_property *properties) {
    char *name;
    char *value;
    byte_queue_clear(headers);
    for (bool is_first = true; (properties = mosquitto_property_read_string_pair(
                                    properties, MQTT_PROP_USER_PROPERTY, &name, &value, !is_first));
         is_first = false) {
        message_add_header(message, headers, (EnsueBytes){name, strlen(name)},
                           (EnsueBytes){value, strlen(value)});
    }
}

static void on_message(struct mosquitto *handle, void *user,
                       const struct mosquitto_message *received,
                       const mosquitto_property *properties) {
    (void)handle;
    MqttClient *client = user;
    MqttSubscriber *subscriber = client->user;
    EnsueMessage message = {.payload = {received->payload, (size_t)received->payloadlen},
                            .subject = message_part(text_of(received->topic)),
                            .timestamp = wall_clock(),
                            .timestamp_kind = ENSUE_RECEIVED};
    add_user_properties(&message, &subscriber->headers, properties);
    if (subscriber->headers.lacks_memory) {
        link_fail(client->link, "out of memory");
    }
    subscriber->batch_bytes += message.payload.length;
    mqtt_inbox_add(&subscriber->inbox, &message);
    for (size_t i = 0; i < 2 * message.header_count; i++) {
        free((void *)message.headers[i].bytes);
    }
}

static void on_subscribe(struct mosquitto *handle, void *user, int id, int count,
                         const int *granted) {
    (void)handle, (void)id;
    MqttClient *client = user;
    MqttSubscriber *subscriber = client->user;
    if (count != 1 || granted[0] >= MQTT_FIRST_FAILURE) {
        link_fail(client->link, "the broker refused the subscription: %s",
                  mosquitto_reason_string(count == 1 ? granted[0] : MQTT_RC_UNSPECIFIED));
    } else if (granted[0] < MQTT_QOS) {
        mqtt_check(client, MOSQ_ERR_QOS_NOT_SUPPORTED);
    } else {
        subscriber->is_subscribed = subscriber->expects_session = true;
        link_up(client->link);
        mqtt_inbox_add(&subscriber->inbox, &(EnsueMessage){0});
    }
}

static void on_probe_answered(struct mosquitto *handle, void *user, int id) {
    (void)handle, (void)id;
    MqttSubscriber *subscriber = ((MqttClient *)user)->user;
    subscriber->unanswered_ms = -1;
    if (subscriber->batch_bytes == 0 && mqtt_inbox_is_delivered(&subscriber->inbox)) {
        broker_source_confirm_silence(subscriber->inbox.source);
    }
}

static void prepare(struct mosquitto *handle) {
    mosquitto_message_v5_callback_set(handle, on_message);
    mosquitto_subscribe_callback_set(handle, on_subscribe);
    mosquitto_unsubscribe_callback_set(handle, on_probe_answered);
}

/* Even an old session may lack the subscription, if the run before ended between the two. */
static void subscribe(MqttClient *client) {
    MqttSubscriber *subscriber = client->user;
    BrokerLink *link = client->link;
    if (subscriber->expects_session && !client->has_old_session) {
        link_notice(link, link->shown.string,
                    "the broker has not kept the session, so messages sent meanwhile are lost");
    }
    int options = client->is_version_5 ? MQTT_SUB_OPT_SEND_RETAIN_NEW : 0;
    mqtt_check(client, mosquitto_subscribe_v5(client->handle, NULL, link->address.subject, MQTT_QOS,
                                              options, NULL));
}

/* The library pings at most every five seconds. But a broker must also answer a request to end a
 * subscription that the client never had. */
static void probe(MqttClient *client) {
    MqttSubscriber *subscriber = client->user;
    if (subscriber->unanswered_ms >= LINK_TIMEOUT_MS) {
        mqtt_lose(client, "the broker does not answer");
    } else if (subscriber->unanswered_ms >= 0) {
        subscriber->unanswered_ms += LINK_TICK_MS;
    } else if (milliseconds_now() - subscriber->probed_at >= LINK_PROBE_MS - LINK_TICK_MS / 2) {
        subscriber->probed_at = milliseconds_now();
        subscriber->unanswered_ms = 0;
        mqtt_check(client, mosquitto_unsubscribe(client->handle, NULL, client->id));
    }
}

/* Nothing marks the end of a backlog, but the broker sends it without a pause. */
static void read_batch(MqttClient *client) {
    MqttSubscriber *subscriber = client->user;
    int64_t start = milliseconds_now();
    subscriber->batch_bytes = 0;
    if (mqtt_read(client, LINK_TICK_MS)) {
        for (int reads = 1; reads < BATCH_READS && subscriber->batch_bytes < BATCH_BYTES &&
                            mqtt_read(client, 0);) {
            reads++;
        }
    } else if (subscriber->is_subscribed && !client->is_lost &&
               milliseconds_now() - start >= LINK_TICK_MS) {
        broker_source_set_caught_up(subscriber->inbox.source,
                                    mqtt_inbox_is_delivered(&subscriber->inbox));
        probe(client);
    }
    mqtt_inbox_commit(&subscriber->inbox);
}

/* A session that no later run can use is ended, so that the broker queues nothing for it. */
static void say_goodbye(MqttClient *client) {
    mosquitto_property *properties = NULL;
    if (client->is_version_5 && !client->link->identity) {
        mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, 0);
    }
    mosquitto_disconnect_v5(client->handle, MQTT_RC_NORMAL_DISCONNECTION, properties);
    mosquitto_property_free_all(&properties);
    mosquitto_loop_write(client->handle, 1);
}

static void read_topic(MqttClient *client) {
    MqttSubscriber *subscriber = client->user;
    bool has_asked = false;
    subscriber->is_subscribed = false;
    subscriber->unanswered_ms = -1;
    while (mqtt_goes_on(client)) {
        if (!mqtt_inbox_await_room(&subscriber->inbox)) {
            continue;
        }
        if (client->is_accepted && !has_asked) {
            has_asked = true;
            subscribe(client);
        }
        mqtt_write(client);
        read_batch(client);
    }
    bool may_acknowledge = !client->link->identity || !link_has_failed(client->link);
    if (client->is_accepted && !client->is_lost && may_acknowledge) {
        say_goodbye(client);
    }
}

/* A broker need not take an id of more than 23 letters and digits, so this is a hash. */
static uint64_t lasting_id(const BrokerLink *link) {
    const char *topic = link->address.subject;
    uint64_t seed = XXH64(link->identity, strlen(link->identity), link->duplicate_count);
    return XXH64(topic, strlen(topic), seed);
}

void mqtt_receive(BrokerLink *link) {
    MqttSubscriber subscriber = {0};
    mqtt_inbox_open(&subscriber.inbox, link);
    subscriber.expects_session = mqtt_inbox_has_had_any(&subscriber.inbox);
    MqttClient client = {.link = link, .user = &subscriber, .prepare = prepare};
    client.session_seconds = link->identity ? UINT32_MAX : PASSING_SESSION_SECONDS;
    snprintf(client.id, sizeof client.id, "ensue%016" PRIx64,
             link->identity ? lasting_id(link) : random_number());
    mqtt_keep_connected(&client, read_topic);
    mqtt_inbox_close(&subscriber.inbox);
    byte_queue_free(&subscriber.headers);
}
