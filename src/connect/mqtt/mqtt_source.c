/* Subscribes to a topic, in a session that the broker keeps while the connection is down.
 *
 * The library acknowledges a message on receipt. Those acknowledgements are only written once the
 * main thread has read the messages, so that a run that is stopped leaves the rest with the broker.
 */
#include "connect/mqtt/mqtt_client.h"
#include "connect/mqtt/mqtt_record.h"

#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PASSING_SESSION_SECONDS = 3600, BATCH_BYTES = 32 << 10, BATCH_READS = 1000 };

/* MQTT has no positions. This one says that the broker should have a session. */
static const BrokerOffset subscribed = {0, 0};

typedef struct MqttSubscriber {
    BrokerSource *source;
    MqttRecord record;
    bool expects_session, is_subscribed;
    size_t batch_bytes;
} MqttSubscriber;

static void on_message(struct mosquitto *handle, void *user,
                       const struct mosquitto_message *message) {
    (void)handle;
    MqttClient *client = user;
    MqttSubscriber *subscriber = client->user;
    Text text = {message->payloadlen > 0 ? message->payload : "", (size_t)message->payloadlen};
    if (!client->link->is_raw && !mqtt_record_make(&subscriber->record, message->topic, &text)) {
        link_fail(client->link, "out of memory");
        return;
    }
    subscriber->batch_bytes += text.length;
    broker_source_put(subscriber->source, text, subscribed, false);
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
        broker_source_put(subscriber->source, text_of(""), subscribed, false);
    }
}

static void prepare(struct mosquitto *handle) {
    mosquitto_message_callback_set(handle, on_message);
    mosquitto_subscribe_callback_set(handle, on_subscribe);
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
        broker_source_set_caught_up(subscriber->source, true);
    }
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
    while (mqtt_goes_on(client)) {
        if (!broker_source_is_drained(subscriber->source)) {
            link_sleep(client->link);
            continue;
        }
        if (client->is_accepted && !has_asked) {
            has_asked = true;
            subscribe(client);
        }
        mqtt_write(client);
        read_batch(client);
    }
    bool may_acknowledge =
        !client->link->identity ||
        (broker_source_is_drained(subscriber->source) && !link_has_failed(client->link));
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
    MqttSubscriber subscriber = {.source = broker_source_of(link, 0)};
    subscriber.expects_session =
        broker_source_first_offset(subscriber.source).next != FROM_EARLIEST;
    MqttClient client = {.link = link, .user = &subscriber, .prepare = prepare};
    client.session_seconds = link->identity ? UINT32_MAX : PASSING_SESSION_SECONDS;
    snprintf(client.id, sizeof client.id, "ensue%016" PRIx64,
             link->identity ? lasting_id(link) : random_number());
    mqtt_keep_connected(&client, read_topic);
    mqtt_record_free(&subscriber.record);
}
