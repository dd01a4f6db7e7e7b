/* Publishes rows with QoS 1. The broker acknowledges them in order, and each new connection starts
 * with the first that it did not. */
#include "connect/mqtt/mqtt_client.h"

#include <inttypes.h>
#include <stdio.h>

static const char too_large[] = "it is larger than the broker allows";

typedef struct MqttPublisher {
    BrokerSink *sink;
    size_t unacknowledged;
    uint32_t max_packet_size;
    bool is_over_quota, has_had_answer; /* on this connection, the second */
} MqttPublisher;

static void on_publish(struct mosquitto *handle, void *user, int id, int code,
                       const mosquitto_property *properties) {
    (void)handle, (void)id, (void)properties;
    MqttClient *client = user;
    MqttPublisher *publisher = client->user;
    /* A topic that a row has named is no reason to stop all others. */
    bool is_about_topic = client->link->form.topic &&
                          (code == MQTT_RC_NOT_AUTHORIZED || code == MQTT_RC_TOPIC_NAME_INVALID);
    bool is_about_row = is_about_topic || code == MQTT_RC_PACKET_TOO_LARGE;
    if (code == MQTT_RC_QUOTA_EXCEEDED) {
        publisher->is_over_quota = true;
        mqtt_lose(client, mosquitto_reason_string(code));
    } else if (code >= MQTT_FIRST_FAILURE && !is_about_row) {
        link_fail(client->link, "the broker refused a row: %s", mosquitto_reason_string(code));
    } else if (publisher->unacknowledged > 0 && mqtt_goes_on(client)) {
        publisher->is_over_quota = false;
        publisher->has_had_answer = true;
        publisher->unacknowledged--;
        link_up(client->link);
        if (is_about_row) {
            broker_sink_refuse(publisher->sink, 0,
                               is_about_topic ? "the broker does not allow its topic" : too_large);
        }
        broker_sink_acknowledge(publisher->sink, 1);
    }
}

static void note_limit(struct mosquitto *handle, void *user, int code, int flags,
                       const mosquitto_property *properties) {
    (void)handle, (void)code, (void)flags;
    MqttPublisher *publisher = ((MqttClient *)user)->user;
    publisher->max_packet_size = MQTT_MAX_PAYLOAD;
    mosquitto_property_read_int32(properties, MQTT_PROP_MAXIMUM_PACKET_SIZE,
                                  &publisher->max_packet_size, false);
}

/* The library counts too few bytes, and aborts on a packet that is just over the limit. */
static size_t packet_size(const OutgoingRow *row) {
    enum { TOPIC_LENGTH_ID_AND_NO_PROPERTIES = 5 };
    size_t rest = TOPIC_LENGTH_ID_AND_NO_PROPERTIES + strlen(row->topic) + row->body.length;
    size_t size = 1 + rest;
    for (; rest > 0; rest >>= 7) {
        size++;
    }
    return size;
}

static void prepare(struct mosquitto *handle) {
    mosquitto_connect_v5_callback_set(handle, note_limit);
    mosquitto_publish_v5_callback_set(handle, on_publish);
}

/* The library looks through all that it holds at each acknowledgement, so it gets few at a time.
 * The first goes alone: a broker may hang up on a row that it refuses, and more would cut off its
 * answer. */
static void publish_some(MqttClient *client, PendingRows rows) {
    enum { MAX_UNACKNOWLEDGED = 100 };
    MqttPublisher *publisher = client->user;
    size_t most = publisher->has_had_answer ? MAX_UNACKNOWLEDGED : 1;
    while (publisher->unacknowledged < MIN(rows.count, most)) {
        const OutgoingRow *row = &rows.items[publisher->unacknowledged++];
        if (packet_size(row) > publisher->max_packet_size) {
            /* It is refused once the rows before it are acknowledged. */
            if (--publisher->unacknowledged == 0) {
                broker_sink_refuse(publisher->sink, 0, too_large);
                broker_sink_acknowledge(publisher->sink, 1);
            }
            return;
        }
        if (!mqtt_check(client,
                        mosquitto_publish(client->handle, NULL, row->topic, (int)row->body.length,
                                          row->body.bytes, MQTT_QOS, false))) {
            return;
        }
    }
}

static void send_rows(MqttClient *client) {
    MqttPublisher *publisher = client->user;
    publisher->unacknowledged = 0;
    publisher->has_had_answer = false;
    while (mqtt_goes_on(client) && !client->is_accepted) {
        mqtt_write(client);
        mqtt_read(client, LINK_TICK_MS);
    }
    if (mqtt_goes_on(client) && !publisher->is_over_quota) {
        link_up(client->link);
    }
    while (mqtt_goes_on(client)) {
        publish_some(client, broker_sink_rows(publisher->sink));
        mqtt_write(client);
        mqtt_read(client, publisher->unacknowledged > 0 ? LINK_TICK_MS : 0);
    }
    if (client->is_accepted && !client->is_lost) {
        mosquitto_disconnect(client->handle);
        mosquitto_loop_write(client->handle, 1);
    }
}

void mqtt_send(BrokerLink *link, BrokerSink *sink) {
    MqttPublisher publisher = {.sink = sink};
    MqttClient client = {.link = link, .user = &publisher, .prepare = prepare};
    snprintf(client.id, sizeof client.id, "ensue%016" PRIx64, random_number());
    mqtt_keep_connected(&client, send_rows);
}
