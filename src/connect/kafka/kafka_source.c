/* Reads every partition of a topic from an offset. There is no consumer group, so the cluster keeps
 * no position that could disagree with a checkpoint. */
#include "connect/kafka/kafka_client.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MESSAGES_IN_A_TURN = 1024, RECOUNT_MS = 60000, WATERMARK_MS = 2000 };

typedef struct Partition {
    BrokerSource *source;
    int32_t number;
    rd_kafka_queue_t *queue; /* null while it is not being fetched */
    BrokerOffset offset;
    bool is_heard; /* since fetching last started */
    bool is_out_of_range;
} Partition;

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

static void stop_fetching(KafkaClient *client, Partition *partition) {
    if (partition->queue) {
        rd_kafka_consume_stop(client->topic, partition->number);
        rd_kafka_queue_cb_event_enable(partition->queue, NULL, NULL);
        rd_kafka_queue_destroy(partition->queue);
    }
    partition->queue = NULL;
    partition->is_heard = false;
    broker_source_set_caught_up(partition->source, false);
}

/* False if the cluster cannot say yet what it has. */
static bool return_into_range(KafkaClient *client, Partition *partition) {
    BrokerLink *link = client->link;
    const char *name = broker_source_name(partition->source);
    int64_t next = partition->offset.next;
    int64_t low;
    int64_t high;
    rd_kafka_resp_err_t error = rd_kafka_query_watermark_offsets(
        client->handle, link->address.subject, partition->number, &low, &high, WATERMARK_MS);
    if (error) {
        kafka_report(client, error, rd_kafka_err2str(error));
        return false;
    }
    partition->is_out_of_range = false;
    if (next == FROM_EARLIEST || (next >= low && next <= high)) {
        return true;
    }
    if (next < low) {
        link_notice(link, name, "%" PRId64 " message%s expired unread, from offset %" PRId64 " on",
                    low - next, plural((uint64_t)(low - next)), next);
    } else {
        link_notice(link, name,
                    "the partition ends before offset %" PRId64
                    ", so it was made anew or cut short; reading it from its start",
                    next);
    }
    partition->offset.next = low;
    broker_source_put(partition->source, text_of(""), partition->offset, false);
    return true;
}

static bool start_fetching(KafkaClient *client, Partition *partition) {
    if (partition->is_out_of_range && !return_into_range(client, partition)) {
        return false;
    }
    int64_t next = partition->offset.next;
    partition->queue = rd_kafka_queue_new(client->handle);
    kafka_watch(client, partition->queue);
    if (rd_kafka_consume_start_queue(client->topic, partition->number,
                                     next == FROM_EARLIEST ? RD_KAFKA_OFFSET_BEGINNING : next,
                                     partition->queue) != 0) {
        link_fail(client->link, "cannot read partition %d: %s", partition->number,
                  rd_kafka_err2str(rd_kafka_last_error()));
        return false;
    }
    return true;
}

static void take(KafkaClient *client, Partition *partition, const rd_kafka_message_t *message) {
    switch (message->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        partition->is_heard = true;
        partition->offset.next = message->offset + 1;
        broker_source_put(partition->source,
                          (Text){message->len ? message->payload : "", message->len},
                          partition->offset, false);
        break;
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        partition->is_heard = true;
        partition->offset.next = MAX(partition->offset.next, message->offset);
        broker_source_put(partition->source, text_of(""), partition->offset, true);
        break;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        partition->is_out_of_range = true;
        break;
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        /* The library would go on after it. */
        link_fail(client->link, "cannot read offset %" PRId64 " of partition %d: %s",
                  message->offset, partition->number, rd_kafka_message_errstr(message));
        break;
    default:
        kafka_report(client, message->err, rd_kafka_message_errstr(message));
    }
}

/* Returns whether there may be more to take at once. */
static bool enter_merge(KafkaClient *client, Partition *partition) {
    if (!partition->queue && !start_fetching(client, partition)) {
        return false;
    }
    for (int count = 0; count < MESSAGES_IN_A_TURN; count++) {
        rd_kafka_message_t *message = broker_source_has_room(partition->source)
                                          ? rd_kafka_consume_queue(partition->queue, 0)
                                          : NULL;
        if (!message) {
            return false;
        }
        take(client, partition, message);
        bool is_error = message->err;
        rd_kafka_message_destroy(message);
        if (partition->is_out_of_range) {
            stop_fetching(client, partition);
        }
        if (is_error) {
            break;
        }
    }
    return true;
}

/* Fetching afresh brings a message or the partition's end, which shows that its broker is there. */
static void settle_doubt(KafkaClient *client, Partition *partitions) {
    link_down(client->link, client->doubt.string);
    for (size_t i = 0; i < client->link->source_count; i++) {
        if (partitions[i].is_heard) {
            stop_fetching(client, &partitions[i]);
        }
    }
    client->is_in_doubt = false;
}

static void read_partitions(KafkaClient *client, Partition *partitions) {
    BrokerLink *link = client->link;
    size_t known_count = link->source_count;
    int64_t next_recount = milliseconds_now() + RECOUNT_MS;
    while (link_is_running(link)) {
        rd_kafka_poll(client->handle, 0);
        if (client->is_in_doubt) {
            settle_doubt(client, partitions);
        }
        bool has_more = false;
        bool are_all_heard = true;
        for (size_t i = 0; i < link->source_count && link_is_running(link); i++) {
            has_more |= enter_merge(client, &partitions[i]);
            are_all_heard &= partitions[i].is_heard;
        }
        if (are_all_heard && !client->is_in_doubt) {
            link_up(link);
        }
        if (are_all_heard && milliseconds_now() > next_recount) {
            next_recount = milliseconds_now() + RECOUNT_MS;
            size_t count = kafka_ask_partitions(client);
            if (count > known_count) {
                known_count = count;
                link_notice(
                    link, link->shown.string,
                    "the topic now has %zu partitions, and this run reads only the first %zu",
                    count, link->source_count);
            }
        }
        if (!has_more) {
            link_sleep(link);
        }
    }
}

void kafka_receive(BrokerLink *link) {
    size_t count = link->source_count;
    Partition *partitions = calloc(count, sizeof *partitions);
    if (!partitions) {
        link_fail(link, "out of memory");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        BrokerSource *source = broker_source_of(link, i);
        partitions[i] = (Partition){
            .source = source, .number = (int32_t)i, .offset = broker_source_first_offset(source)};
    }
    KafkaClient client = {.link = link};
    if (kafka_open(&client)) {
        /* Without this the library looks for the partitions' leaders only after a second. */
        kafka_ask_partitions(&client);
        read_partitions(&client, partitions);
    }
    for (size_t i = 0; i < count; i++) {
        stop_fetching(&client, &partitions[i]);
    }
    kafka_close(&client);
    free(partitions);
}
