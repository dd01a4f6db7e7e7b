/* One connection to an MQTT broker, driven a step at a time. libmosquitto only queues what it has
 * to send, acknowledgements included, until mqtt_write. */
#ifndef CONNECT_MQTT_MQTT_CLIENT_H
#define CONNECT_MQTT_MQTT_CLIENT_H

#include "connect/broker/broker_adapter.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>

enum { MQTT_QOS = 1, MQTT_FIRST_FAILURE = 0x80 /* among reason codes */ };

typedef struct MqttClient {
    /* Set before connecting. */
    BrokerLink *link;
    void *user;
    char id[24];
    uint32_t session_seconds; /* for which the broker keeps the session after a disconnection */
    void (*prepare)(struct mosquitto *handle); /* sets callbacks, whose argument is this client */

    struct mosquitto *handle;
    bool is_version_5, is_accepted, has_old_session, is_lost;
    int64_t deadline; /* for being accepted */
    Shown tls_error;
} MqttClient;

/* Runs `work` on one connection after another, while the link goes on. */
void mqtt_keep_connected(MqttClient *client, void (*work)(MqttClient *client));

/* True for success. Anything else is reported to the link, as a loss or as a fault. */
bool mqtt_check(MqttClient *client, int result);
void mqtt_lose(MqttClient *client, const char *why);
bool mqtt_goes_on(MqttClient *client);

void mqtt_write(MqttClient *client);

/* Handles a packet, if one comes in time. */
bool mqtt_read(MqttClient *client, int milliseconds);

void mqtt_receive(BrokerLink *link);
void mqtt_send(BrokerLink *link, BrokerSink *sink);

#endif
