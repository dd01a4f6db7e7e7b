#include "connect/kafka/kafka_client.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_TOPIC_LENGTH = 249, METADATA_MS = 1000 };

typedef struct KafkaProperty {
    const char *name, *value;
} KafkaProperty;

/* The user's own properties come after the defaults, and before what the guarantees rest on. */
static const KafkaProperty defaults[] = {
    {"client.id", "ensue"},
    {"reconnect.backoff.ms", "50"},
    {"reconnect.backoff.max.ms", "5000"},
    {"socket.keepalive.enable", "true"},
    {"socket.nagle.disable", "true"},
    {"socket.timeout.ms", "10000"},
    {"fetch.wait.max.ms", "100"},
    {"fetch.error.backoff.ms", "100"},
    {"queued.max.messages.kbytes", "8192"},
#if RD_KAFKA_VERSION >= 0x02020000
    {"fetch.queue.backoff.ms", "10"},
#endif
    {"linger.ms", "1"},
    {"partitioner", "murmur2_random"}, /* a key goes where Java's client would put it */
    {"allow.auto.create.topics", "false"},
    {NULL, NULL},
};
static const KafkaProperty consumer_needs[] = {
    {"enable.auto.commit", "false"},       {"auto.commit.enable", "false"},
    {"enable.auto.offset.store", "false"}, {"enable.partition.eof", "true"},
    {"auto.offset.reset", "error"},        {NULL, NULL},
};
static const KafkaProperty producer_needs[] = {
    {"enable.idempotence", "true"},
    {"message.timeout.ms", "0"},
    {"delivery.report.only.error", "false"},
    {NULL, NULL},
};

static const char *check_subject(const char *topic, bool is_sink) {
    (void)is_sink;
    size_t length = 0;
    while (is_letter(topic[length]) || is_digit(topic[length]) ||
           (topic[length] && strchr("._-", topic[length]))) {
        length++;
    }
    return topic[length] || length > MAX_TOPIC_LENGTH
               ? "a topic has up to 249 letters, digits, dots, dashes and underscores"
               : NULL;
}

const BrokerAdapter kafka_adapter = {
    9092, 9092, check_subject, kafka_count_partitions, kafka_receive, kafka_send};

/* Those versions repeat the client's nonce, which older brokers let pass. */
static const char *scram_advice(const BrokerLink *link) {
    enum { FIRST_WITH_SOUND_SCRAM = 0x02060100 };
    const char *mechanism = link->settings.values[SETTING_MECHANISM];
    return mechanism && text_starts_with(text_of(mechanism), text_of("SCRAM")) &&
                   rd_kafka_version() < FIRST_WITH_SOUND_SCRAM
               ? ". Kafka 4 also refuses SCRAM from a librdkafka before 2.6.1, such as this one, "
                 "whatever the password; use a later librdkafka, or PLAIN with TLS"
               : "";
}

void kafka_report(KafkaClient *client, rd_kafka_resp_err_t error, const char *why) {
    BrokerLink *link = client->link;
    Shown shown = text_shown(text_of(why));
    if (error == RD_KAFKA_RESP_ERR__FATAL) {
        rd_kafka_fatal_error(client->handle, shown.string, sizeof shown.string);
        link_fail(link, "%s", shown.string);
    } else if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION && !strstr(why, "Local: ")) {
        /* The broker's words may quote what it was sent. "Local" is a connection that broke. */
        link_fail(link,
                  "the broker refused the credentials; check kafka.user, kafka.password and "
                  "kafka.mechanism%s",
                  scram_advice(link));
    } else if (error == RD_KAFKA_RESP_ERR__SSL && strstr(why, "certificate")) {
        link_fail(link, "TLS failed; check the certificates: %s", shown.string);
    } else if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
               error == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED) {
        link_fail(link, "the user lacks a permission: %s", shown.string);
    } else if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !link->was_ever_up) {
        link_fail(link, "there is no such topic; create it first");
    } else if (!client->is_in_doubt) {
        client->is_in_doubt = true;
        client->doubt = shown;
    }
}

static void on_error(rd_kafka_t *handle, int error, const char *why, void *client) {
    (void)handle;
    kafka_report(client, error, why);
}

static void on_read(rd_kafka_t *handle, void *link) {
    (void)handle;
    link_wake(link);
}

void kafka_watch(KafkaClient *client, rd_kafka_queue_t *queue) {
    rd_kafka_queue_cb_event_enable(queue, on_read, client->link);
}

/* The library's own message would show the value. */
static bool set(rd_kafka_conf_t *config, const char *name, const char *value) {
    char unseen[128];
    return !value ||
           rd_kafka_conf_set(config, name, value, unseen, sizeof unseen) == RD_KAFKA_CONF_OK;
}

static bool set_all(BrokerLink *link, rd_kafka_conf_t *config, const KafkaProperty *choices) {
    for (; choices->name; choices++) {
        if (!set(config, choices->name, choices->value)) {
            link_refuse(link, "this librdkafka cannot set %s", choices->name);
            return false;
        }
    }
    return true;
}

static bool set_connection(BrokerLink *link, rd_kafka_conf_t *config) {
    static const char *const protocols[2][2] = {{"plaintext", "ssl"},
                                                {"sasl_plaintext", "sasl_ssl"}};
    char *const *values = link->settings.values;
    char servers[MAX_HOSTS * (sizeof(Host) + 8)];
    size_t used = 0;
    for (size_t i = 0; i < link->address.host_count; i++) {
        const Host *host = &link->address.hosts[i];
        used += (size_t)snprintf(servers + used, sizeof servers - used, "%s%s:%d", i ? "," : "",
                                 host->name, host->port);
    }
    const char *mechanism = values[SETTING_MECHANISM] ? values[SETTING_MECHANISM] : "PLAIN";
    const KafkaProperty choices[] = {
        {"bootstrap.servers", servers},
        {"security.protocol", protocols[values[SETTING_USER] != NULL][link->settings.uses_tls]},
        {"sasl.mechanism", values[SETTING_USER] ? mechanism : NULL},
        {"sasl.username", values[SETTING_USER]},
        {"sasl.password", values[SETTING_PASSWORD]},
        {"ssl.ca.location", values[SETTING_CA_FILE]},
        {"ssl.certificate.location", values[SETTING_CERT_FILE]},
        {"ssl.key.location", values[SETTING_KEY_FILE]},
        {NULL, NULL},
    };
    return set_all(link, config, choices);
}

static bool set_properties(BrokerLink *link, rd_kafka_conf_t *config) {
    for (size_t i = 0; i < link->settings.property_count; i++) {
        const Property *property = &link->settings.properties[i];
        if (!set(config, property->name, property->value)) {
            link_refuse(link, "librdkafka does not take the property on line %u of the settings",
                        property->line);
            return false;
        }
    }
    return true;
}

static bool set_role(const KafkaClient *client, rd_kafka_conf_t *config) {
    BrokerLink *link = client->link;
    const KafkaProperty monitor_needs[] = {
        {"isolation.level", "read_uncommitted"},
        {"group.id", link->settings.values[SETTING_GROUP]},
        {NULL, NULL},
    };
    return set_all(link, config, client->on_delivery ? producer_needs : consumer_needs) &&
           (!client->is_monitor || set_all(link, config, monitor_needs));
}

static size_t number_set(const rd_kafka_conf_t *config, const char *name) {
    char digits[32] = "";
    rd_kafka_conf_get(config, name, digits, &(size_t){sizeof digits});
    return strtoull(digits, NULL, 10);
}

bool kafka_open(KafkaClient *client) {
    BrokerLink *link = client->link;
    rd_kafka_conf_t *config = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(config, client);
    rd_kafka_conf_set_log_cb(config, NULL);
    rd_kafka_conf_set_error_cb(config, on_error);
    if (client->on_delivery) {
        rd_kafka_conf_set_dr_msg_cb(config, client->on_delivery);
    }
    char why[256] = "";
    if (set_all(link, config, defaults) && set_connection(link, config) &&
        set_properties(link, config) && set_role(client, config)) {
        client->max_queued_count = number_set(config, "queued.min.messages");
        client->max_queued_bytes = number_set(config, "queued.max.messages.kbytes") << 10;
        client->handle = rd_kafka_new(client->on_delivery ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER,
                                      config, why, sizeof why);
    }
    if (!client->handle) {
        link_refuse(link, "cannot use the settings: %s", SHOWN(text_of(why)));
        rd_kafka_conf_destroy(config);
        return false;
    }
    client->events = rd_kafka_queue_get_main(client->handle);
    kafka_watch(client, client->events);
    if (link->form.topic) {
        return true;
    }
    client->topic = rd_kafka_topic_new(client->handle, link->address.subject, NULL);
    if (!client->topic) {
        link_refuse(link, "cannot use the topic: %s", rd_kafka_err2str(rd_kafka_last_error()));
    }
    return client->topic;
}

void kafka_close(KafkaClient *client) {
    if (client->topic) {
        rd_kafka_topic_destroy(client->topic);
    }
    if (client->handle) {
        rd_kafka_queue_cb_event_enable(client->events, NULL, NULL);
        rd_kafka_queue_destroy(client->events);
        rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    }
}

size_t kafka_ask_partitions(KafkaClient *client) {
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t error =
        rd_kafka_metadata(client->handle, false, client->topic, &metadata, METADATA_MS);
    rd_kafka_poll(client->handle, 0);
    if (error) {
        return 0;
    }
    size_t count = 0;
    if (metadata->topic_cnt == 1) {
        error = metadata->topics[0].err;
        count = error ? 0 : (size_t)metadata->topics[0].partition_cnt;
    }
    rd_kafka_metadata_destroy(metadata);
    if (error) {
        kafka_report(client, error, rd_kafka_err2str(error));
    }
    return count;
}
