/* Makes a JSON record of an MQTT message, with its topic as a field. */
#ifndef CONNECT_MQTT_MQTT_RECORD_H
#define CONNECT_MQTT_MQTT_RECORD_H

#include "base/json/json_tokens.h"
#include "connect/byte_queue.h"

/* Starts zeroed. */
typedef struct MqttRecord {
    ByteQueue text;
    void *parser;
    JsonTokens tokens;
    bool lacks_memory;
} MqttRecord;

/* Replaces the payload by its record, which lasts until the next call. An empty one stays so.
 * False for lack of memory. */
bool mqtt_record_make(MqttRecord *record, Text topic, Text *payload);
void mqtt_record_free(MqttRecord *record);

#endif
