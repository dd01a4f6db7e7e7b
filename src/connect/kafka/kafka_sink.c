/* Publishes rows through an idempotent producer, which retries in order and without doubles. */
#include "connect/kafka/kafka_client.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct KafkaProducer {
    size_t produced, delivered; /* of the rows in hand */

    /* If rows name their topics: the cluster's, by name. The library would hold a row for half a
     * minute before it believed that there is no such topic, and then never forget the name. */
    const rd_kafka_metadata_t *metadata;
    const char **topics;
    size_t topic_count;
    bool are_topics_fresh; /* they were asked for after the rows in hand were written */
} KafkaProducer;

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *user) {
    (void)handle;
    KafkaClient *client = user;
    KafkaProducer *producer = client->user;
    /* The broker refuses a whole batch, and does not say for which row. */
    if (message->err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
        link_fail(client->link, "the broker refused a batch of rows as too large; set "
                                "kafka.client.message.max.bytes to the topic's limit");
    } else if (message->err) {
        link_fail(client->link, "the broker refused a row: %s", rd_kafka_err2str(message->err));
    } else {
        producer->delivered++;
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void forget_topics(KafkaProducer *producer) {
    if (producer->metadata) {
        rd_kafka_metadata_destroy(producer->metadata);
    }
    free((void *)producer->topics);
}

static bool ask_topics(KafkaClient *client) {
    enum { METADATA_MS = 2000 };
    KafkaProducer *producer = client->user;
    const rd_kafka_metadata_t *metadata;
    rd_kafka_resp_err_t error =
        rd_kafka_metadata(client->handle, true, NULL, &metadata, METADATA_MS);
    rd_kafka_poll(client->handle, 0);
    if (error) {
        return false;
    }
    forget_topics(producer);
    producer->metadata = metadata;
    producer->topic_count = 0;
    if (!(producer->topics = (const char **)calloc(metadata->topic_cnt + 1U, sizeof(char *)))) {
        link_fail(client->link, "out of memory");
        return false;
    }
    for (int i = 0; i < metadata->topic_cnt; i++) {
        if (metadata->topics[i].err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
            producer->topics[producer->topic_count++] = metadata->topics[i].topic;
        }
    }
    qsort((void *)producer->topics, producer->topic_count, sizeof(char *), compare_names);
    return true;
}

static bool lacks_topic(const KafkaProducer *producer, const char *topic) {
    return producer->topics && !bsearch((const void *)&topic, (const void *)producer->topics,
                                        producer->topic_count, sizeof(char *), compare_names);
}

static void produce(KafkaClient *client, BrokerSink *sink, PendingRows rows) {
    KafkaProducer *producer = client->user;
    for (; producer->produced < rows.count; producer->produced++) {
        const OutgoingRow *row = &rows.items[producer->produced];
        if (lacks_topic(producer, row->topic) && !producer->are_topics_fresh &&
            !(producer->are_topics_fresh = ask_topics(client))) {
            return;
        }
        if (lacks_topic(producer, row->topic)) {
            char cause[320];
            snprintf(cause, sizeof cause, "there is no topic %s", row->topic);
            broker_sink_refuse(sink, producer->produced, cause);
            producer->delivered++;
            continue;
        }
        rd_kafka_resp_err_t error = rd_kafka_producev(
            client->handle, RD_KAFKA_V_TOPIC(row->topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
            RD_KAFKA_V_KEY(row->key.bytes, row->key.length),
            RD_KAFKA_V_VALUE((void *)row->body.bytes, row->body.length), RD_KAFKA_V_END);
        if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
            broker_sink_refuse(sink, producer->produced,
                               "it is larger than kafka.client.message.max.bytes");
            producer->delivered++;
        } else if (error) {
            if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
                link_fail(client->link, "cannot send a row: %s", rd_kafka_err2str(error));
            }
            return;
        }
    }
}

/* Partitions answer in any order, so rows are acknowledged only all together. */
static void send_rows(KafkaClient *client, BrokerSink *sink) {
    KafkaProducer *producer = client->user;
    BrokerLink *link = client->link;
    bool is_up = false;
    while (link_is_running(link)) {
        if (client->is_in_doubt) {
            link_down(link, client->doubt.string);
            is_up = client->is_in_doubt = false;
        }
        if (!is_up) {
            is_up = link->form.topic ? ask_topics(client) : kafka_ask_partitions(client) > 0;
            if (is_up) {
                client->is_in_doubt = false;
                link_up(link);
            } else {
                link_sleep(link);
            }
            continue;
        }
        PendingRows rows = broker_sink_rows(sink);
        produce(client, sink, rows);
        rd_kafka_poll(client->handle, producer->delivered < rows.count ? LINK_TICK_MS : 0);
        if (rows.count > 0 && producer->delivered == rows.count) {
            broker_sink_acknowledge(sink, rows.count);
            producer->produced = producer->delivered = 0;
            producer->are_topics_fresh = false;
        }
    }
}

void kafka_send(BrokerLink *link, BrokerSink *sink) {
    KafkaProducer producer = {0};
    KafkaClient client = {.link = link, .user = &producer, .on_delivery = on_delivery};
    if (kafka_open(&client)) {
        send_rows(&client, sink);
        rd_kafka_purge(client.handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(client.handle, 0);
    }
    forget_topics(&producer);
    kafka_close(&client);
}
