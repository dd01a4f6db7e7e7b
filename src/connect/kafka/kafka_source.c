/* Reads every partition of a topic from an offset. No consumer group is joined, and none is asked
 * for a position that could disagree with a checkpoint. */
#include "connect/kafka/kafka_monitor.h"
#include "connect/kafka/kafka_partition.h"

#include <stdlib.h>

typedef struct KafkaReader {
    KafkaClient client;
    KafkaMonitor monitor;
    KafkaPartition *partitions;
    size_t count;
    size_t present_count; /* of those that the topic has now, since one made anew may have fewer */
    uint64_t lapse_count; /* of the monitor's, that have been heeded */
    int64_t last_turn;
} KafkaReader;

size_t kafka_count_partitions(BrokerLink *link) {
    KafkaClient client = {.link = link};
    int64_t deadline = milliseconds_now() + LINK_TIMEOUT_MS;
    size_t count = 0;
    bool is_open = kafka_open(&client);
    while (is_open && link_is_running(link) && (count = kafka_ask_partitions(&client)) == 0) {
        const char *why = client.is_in_doubt ? client.doubt.string : "no broker answers";
        if (link->is_stopping() || milliseconds_now() > deadline) {
            link_fail(link, "cannot learn the topic's partitions: %s", why);
        } else if (client.is_in_doubt) {
            link_down(link, why);
        }
        link_sleep(link);
    }
    kafka_close(&client);
    return link_is_running(link) ? count : 0;
}

/* Up to that many, with sources for those that have none. */
static void add_partitions(KafkaReader *reader, size_t count) {
    BrokerLink *link = reader->client.link;
    KafkaPartition *partitions = reallocarray(reader->partitions, count, sizeof *partitions);
    if (!partitions) {
        link_fail(link, "out of memory");
        return;
    }
    reader->partitions = partitions;
    for (size_t i = reader->count; i < count; i++) {
        BrokerSource *source =
            i < link->source_count ? broker_source_of(link, i) : broker_source_add(link);
        if (!source) {
            return;
        }
        partitions[i] = (KafkaPartition){&reader->client, source, (int32_t)i,
                                         .offset = broker_source_first_offset(source)};
        reader->count = reader->present_count = i + 1;
    }
}

static void heed_ends(KafkaReader *reader, const rd_kafka_topic_partition_list_t *ends) {
    BrokerLink *link = reader->client.link;
    size_t count = (size_t)ends->cnt;
    /* The reader's own connection has to know of them too. */
    if (count > reader->present_count && kafka_ask_partitions(&reader->client) < count) {
        return;
    }
    if (count > reader->count) {
        link_notice(link, link->shown.string, "the topic now has %zu partitions, and all are read",
                    count);
        add_partitions(reader, count);
    }
    reader->present_count = MIN(count, reader->count);
    for (size_t i = 0; i < reader->count; i++) {
        KafkaPartition *partition = &reader->partitions[i];
        if (i < count) {
            kafka_partition_note_end(partition, ends->elems[i].offset);
            continue;
        }
        if (partition->queue) {
            kafka_partition_lose_sight(partition);
        }
        broker_source_set_caught_up(partition->source, true);
        broker_source_confirm_silence(partition->source);
    }
}

/* Fetching afresh brings a message or the partition's end, which shows that its broker is there. */
static void heed_doubts(KafkaReader *reader) {
    KafkaClient *client = &reader->client;
    uint64_t lapse_count = reader->monitor.lapse_count;
    bool has_lapsed = lapse_count != reader->lapse_count ||
                      milliseconds_now() - reader->last_turn > KAFKA_LAPSE_MS;
    if (client->is_in_doubt) {
        link_down(client->link, client->doubt.string);
    }
    for (size_t i = 0; (client->is_in_doubt || has_lapsed) && i < reader->count; i++) {
        if (reader->partitions[i].is_heard) {
            kafka_partition_lose_sight(&reader->partitions[i]);
        }
    }
    client->is_in_doubt = false;
    reader->lapse_count = lapse_count;
    reader->last_turn = milliseconds_now();
}

static void read_partitions(KafkaReader *reader) {
    KafkaClient *client = &reader->client;
    BrokerLink *link = client->link;
    while (link_is_running(link)) {
        rd_kafka_poll(client->handle, 0);
        heed_doubts(reader);
        bool has_more = false;
        bool are_all_heard = true;
        for (size_t i = 0; i < reader->present_count && link_is_running(link); i++) {
            has_more |= kafka_partition_read(&reader->partitions[i]);
            are_all_heard &= reader->partitions[i].is_heard;
        }
        if (are_all_heard && !client->is_in_doubt) {
            link_up(link);
        }
        rd_kafka_topic_partition_list_t *ends = kafka_monitor_take_ends(&reader->monitor);
        if (ends) {
            heed_ends(reader, ends);
            rd_kafka_topic_partition_list_destroy(ends);
        } else if (!has_more) {
            link_sleep(link);
        }
    }
}

void kafka_receive(BrokerLink *link) {
    KafkaReader reader = {.client = {.link = link}};
    add_partitions(&reader, link->source_count);
    if (kafka_open(&reader.client)) {
        kafka_monitor_start(&reader.monitor, link);
        /* Without this the library looks for the partitions' leaders only after a second. */
        kafka_ask_partitions(&reader.client);
        read_partitions(&reader);
    }
    for (size_t i = 0; i < reader.count; i++) {
        kafka_partition_close(&reader.partitions[i]);
    }
    kafka_close(&reader.client);
    kafka_monitor_close(&reader.monitor);
    free(reader.partitions);
}
