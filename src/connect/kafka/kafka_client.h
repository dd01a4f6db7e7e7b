/* A librdkafka handle for one topic. The library reconnects by itself. */
#ifndef CONNECT_KAFKA_KAFKA_CLIENT_H
#define CONNECT_KAFKA_KAFKA_CLIENT_H

#include "connect/broker/broker_adapter.h"

#include <librdkafka/rdkafka.h>

typedef struct KafkaClient {
    /* Set before opening. A producer has `on_delivery`, whose last argument is this client. */
    BrokerLink *link;
    void *user;
    bool is_monitor; /* a consumer that sees open transactions, and commits for kafka.group */
    void (*on_delivery)(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client);

    rd_kafka_t *handle;
    rd_kafka_topic_t *topic;
    rd_kafka_queue_t *events;                  /* wakes the link, and is served by rd_kafka_poll */
    size_t max_queued_count, max_queued_bytes; /* that it fetches ahead for a partition */
    /* The library has said that it lost a broker. It never says that one is back. */
    bool is_in_doubt;
    Shown doubt;
} KafkaClient;

/* The client is to be closed even if this fails. */
bool kafka_open(KafkaClient *client);
void kafka_close(KafkaClient *client);

/* Has a queue that gets something wake the link. */
void kafka_watch(KafkaClient *client, rd_kafka_queue_t *queue);

/* Reports an error as a fault if trying again cannot help, and otherwise raises a doubt. */
void kafka_report(KafkaClient *client, rd_kafka_resp_err_t error, const char *why);

/* Asks the cluster, and gives 0 if it has not said after a short while. */
size_t kafka_ask_partitions(KafkaClient *client);

size_t kafka_count_partitions(BrokerLink *link);
void kafka_receive(BrokerLink *link);
void kafka_send(BrokerLink *link, BrokerSink *sink);

#endif
