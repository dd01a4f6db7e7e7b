/* Publishes rows through an idempotent producer, which retries in order and without doubles. */
#include "connect/kafka/kafka_client.h"

typedef struct KafkaProducer {
    size_t produced, delivered; /* of the rows in hand */
} KafkaProducer;

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *user) {
    (void)handle;
    KafkaClient *client = user;
    KafkaProducer *producer = client->user;
    if (message->err) {
        link_fail(client->link, "the broker refused a row: %s", rd_kafka_err2str(message->err));
    } else {
        producer->delivered++;
    }
}

static void produce(KafkaClient *client, PendingRows rows) {
    KafkaProducer *producer = client->user;
    for (; producer->produced < rows.count; producer->produced++) {
        Text row = rows.items[producer->produced];
        if (rd_kafka_produce(client->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                             (void *)row.bytes, row.length, NULL, 0, NULL) != 0) {
            rd_kafka_resp_err_t error = rd_kafka_last_error();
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
            is_up = kafka_ask_partitions(client) > 0;
            if (is_up) {
                client->is_in_doubt = false;
                link_up(link);
            } else {
                link_sleep(link);
            }
            continue;
        }
        PendingRows rows = broker_sink_rows(sink);
        produce(client, rows);
        rd_kafka_poll(client->handle, rows.count > 0 ? LINK_TICK_MS : 0);
        if (rows.count > 0 && producer->delivered == rows.count) {
            broker_sink_acknowledge(sink, rows.count);
            *producer = (KafkaProducer){0};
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
    kafka_close(&client);
}
