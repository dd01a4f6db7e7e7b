/* librdkafka's mock cluster of one broker. It prints its address, and then obeys lines on standard
 * input, ending each answer with the line "done":
 *
 *     create TOPIC PARTITIONS
 *     forbid TOPIC, hide TOPIC     the broker refuses it, or says that there is none
 *     put TOPIC PARTITION TEXT     only queued, and not answered
 *     flush
 *     list TOPIC PARTITION         prints its messages
 *     keys TOPIC PARTITION         prints "key" and its key, or "none", for each
 *     down, up
 *     version                      prints the library's
 */
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BROKER = 1, HANG_MS = 120000 };

static rd_kafka_mock_cluster_t *cluster;
static rd_kafka_t *producer;

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "kafka_mock: %s failed\n", what);
        exit(1);
    }
}

static rd_kafka_t *make_client(rd_kafka_type_t type) {
    const char *const properties[][2] = {
        {"bootstrap.servers", cluster ? rd_kafka_mock_cluster_bootstraps(cluster) : ""},
        {"enable.partition.eof", "true"},
        {"fetch.wait.max.ms", "10"},
        {"max.in.flight", "1"},
    };
    char why[256];
    rd_kafka_conf_t *config = rd_kafka_conf_new();
    rd_kafka_conf_set_log_cb(config, NULL);
    for (size_t i = 0; i < sizeof properties / sizeof *properties; i++) {
        require(rd_kafka_conf_set(config, properties[i][0], properties[i][1], why, sizeof why) ==
                    RD_KAFKA_CONF_OK,
                properties[i][0]);
    }
    rd_kafka_t *client = rd_kafka_new(type, config, why, sizeof why);
    require(client, "making a client");
    return client;
}

/* Asking for the topic spares the second that the library would wait before it does. */
static rd_kafka_topic_t *open_topic(rd_kafka_t *client, const char *name) {
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    const rd_kafka_metadata_t *metadata;
    require(topic && !rd_kafka_metadata(client, false, topic, &metadata, HANG_MS),
            "finding a topic");
    rd_kafka_metadata_destroy(metadata);
    return topic;
}

static void put(const char *topic, int partition, const char *text) {
    if (!producer) {
        producer = make_client(RD_KAFKA_PRODUCER);
        rd_kafka_topic_destroy(open_topic(producer, topic));
    }
    require(!rd_kafka_producev(producer, RD_KAFKA_V_TOPIC(topic), RD_KAFKA_V_PARTITION(partition),
                               RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                               RD_KAFKA_V_VALUE((void *)text, strlen(text)), RD_KAFKA_V_END),
            "put");
}

/* A producer that outlived a time when the broker was down would be slow to come back. */
static void flush(void) {
    if (producer) {
        require(!rd_kafka_flush(producer, HANG_MS), "flush");
        rd_kafka_destroy(producer);
        producer = NULL;
    }
}

static void list(const char *name, int partition, bool shows_keys) {
    rd_kafka_t *consumer = make_client(RD_KAFKA_CONSUMER);
    rd_kafka_topic_t *topic = open_topic(consumer, name);
    require(rd_kafka_consume_start(topic, partition, 0) == 0, "list");
    for (bool has_ended = false; !has_ended;) {
        rd_kafka_message_t *message = rd_kafka_consume(topic, partition, HANG_MS);
        require(message && (!message->err || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF),
                "list");
        has_ended = message->err;
        if (!has_ended && shows_keys) {
            printf("%s%.*s\n", message->key ? "key " : "none", (int)message->key_len,
                   message->key ? (const char *)message->key : "");
        } else if (!has_ended) {
            printf("%.*s\n", (int)message->len, (const char *)message->payload);
        }
        rd_kafka_message_destroy(message);
    }
    rd_kafka_consume_stop(topic, partition);
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(consumer);
}

static void obey(char *line) {
    const char *verb = strsep(&line, " ");
    const char *topic = line ? strsep(&line, " ") : "";
    int number = line ? (int)strtol(strsep(&line, " "), NULL, 10) : 0;
    if (strcmp(verb, "put") == 0) {
        put(topic, number, line ? line : "");
        return;
    }
    if (strcmp(verb, "create") == 0) {
        require(!rd_kafka_mock_topic_create(cluster, topic, number, 1), verb);
    } else if (strcmp(verb, "forbid") == 0) {
        rd_kafka_mock_topic_set_error(cluster, topic, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
    } else if (strcmp(verb, "hide") == 0) {
        rd_kafka_mock_topic_set_error(cluster, topic, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    } else if (strcmp(verb, "list") == 0 || strcmp(verb, "keys") == 0) {
        list(topic, number, *verb == 'k');
    } else if (strcmp(verb, "version") == 0) {
        printf("%d\n", rd_kafka_version());
    } else if (strcmp(verb, "down") == 0) {
        require(!rd_kafka_mock_broker_set_down(cluster, BROKER), verb);
    } else if (strcmp(verb, "up") == 0) {
        require(!rd_kafka_mock_broker_set_up(cluster, BROKER), verb);
    } else {
        require(strcmp(verb, "flush") == 0, verb);
        flush();
    }
    puts("done");
    fflush(stdout);
}

int main(void) {
    rd_kafka_t *owner = make_client(RD_KAFKA_PRODUCER);
    cluster = rd_kafka_mock_cluster_new(owner, 1);
    require(cluster, "making the cluster");
    puts(rd_kafka_mock_cluster_bootstraps(cluster));
    fflush(stdout);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        obey(line);
    }
    free(line);
    flush();
    rd_kafka_mock_cluster_destroy(cluster);
    rd_kafka_destroy(owner);
    return 0;
}
