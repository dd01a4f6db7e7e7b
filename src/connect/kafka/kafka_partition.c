#include "connect/kafka/kafka_partition.h"

#include "base/hash.h"

#include <inttypes.h>

enum { MESSAGES_IN_A_TURN = 1024, WATERMARK_MS = 2000, MILLISECOND = 1000000 };

static void stop_fetching(KafkaPartition *partition) {
    if (partition->queue) {
        rd_kafka_consume_stop(partition->client->topic, partition->number);
        rd_kafka_queue_cb_event_enable(partition->queue, NULL, NULL);
        rd_kafka_queue_destroy(partition->queue);
    }
    partition->queue = NULL;
    partition->taken_count = partition->taken_bytes = 0;
}

void kafka_partition_lose_sight(KafkaPartition *partition) {
    stop_fetching(partition);
    partition->is_heard = false;
    broker_source_set_caught_up(partition->source, false);
}

void kafka_partition_close(KafkaPartition *partition) {
    stop_fetching(partition);
    byte_queue_free(&partition->headers);
}

static void move_to(KafkaPartition *partition, int64_t next) {
    partition->offset = (BrokerOffset){.next = next};
    broker_source_move(partition->source, partition->offset);
}

static void start_anew(KafkaPartition *partition, const char *sign, int64_t offset) {
    link_notice(partition->client->link, broker_source_name(partition->source),
                "the partition %s offset %" PRId64
                ", so it was made anew or cut short; reading it from its start",
                sign, offset);
    move_to(partition, FROM_EARLIEST);
}

/* False if the cluster cannot say yet what it has. */
static bool return_into_range(KafkaPartition *partition) {
    KafkaClient *client = partition->client;
    int64_t next = partition->offset.next;
    int64_t low;
    int64_t high;
    rd_kafka_resp_err_t error =
        rd_kafka_query_watermark_offsets(client->handle, client->link->address.subject,
                                         partition->number, &low, &high, WATERMARK_MS);
    if (error) {
        kafka_report(client, error, rd_kafka_err2str(error));
        return false;
    }
    partition->is_out_of_range = false;
    if (next > high) {
        start_anew(partition, "ends before", next);
    } else if (next != FROM_EARLIEST && next < low) {
        link_notice(client->link, broker_source_name(partition->source),
                    "%" PRId64 " message%s expired unread, from offset %" PRId64 " on", low - next,
                    plural((uint64_t)(low - next)), next);
        move_to(partition, low);
    } else if (partition->offset.last < low) {
        partition->offset.fingerprint = 0;
    }
    return true;
}

static bool start_fetching(KafkaPartition *partition) {
    KafkaClient *client = partition->client;
    if (partition->is_out_of_range && !return_into_range(partition)) {
        return false;
    }
    BrokerOffset offset = partition->offset;
    int64_t first = offset.next == FROM_EARLIEST                 ? RD_KAFKA_OFFSET_BEGINNING
                    : offset.fingerprint && !partition->is_heard ? offset.last
                                                                 : offset.next;
    partition->queue = rd_kafka_queue_new(client->handle);
    kafka_watch(client, partition->queue);
    if (rd_kafka_consume_start_queue(client->topic, partition->number, first, partition->queue) !=
        0) {
        link_fail(client->link, "cannot read partition %d: %s", partition->number,
                  rd_kafka_err2str(rd_kafka_last_error()));
        return false;
    }
    return true;
}

static EnsueMessage message_of(KafkaPartition *partition, const rd_kafka_message_t *fetched) {
    EnsueMessage message = {.payload = {fetched->payload, fetched->len},
                            .subject =
                                message_part(text_of(partition->client->link->address.subject)),
                            .key = {fetched->key, fetched->key_len}};
    rd_kafka_timestamp_type_t type;
    int64_t milliseconds = rd_kafka_message_timestamp(fetched, &type);
    if (milliseconds >= 0 && milliseconds < INT64_MAX / MILLISECOND) {
        message.timestamp = milliseconds * MILLISECOND;
        message.timestamp_kind =
            type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME ? ENSUE_APPENDED : ENSUE_CREATED;
    }
    rd_kafka_headers_t *headers;
    const char *name;
    const void *value;
    size_t length;
    byte_queue_clear(&partition->headers);
    bool has_headers = !rd_kafka_message_headers(fetched, &headers);
    for (size_t i = 0; has_headers && !rd_kafka_header_get_all(headers, i, &name, &value, &length);
         i++) {
        message_add_header(&message, &partition->headers, message_part(text_of(name)),
                           (EnsueBytes){value, length});
    }
    if (partition->headers.lacks_memory) {
        link_fail(partition->client->link, "out of memory");
    }
    return message;
}

static uint64_t fingerprint_of_message(const EnsueMessage *message) {
    Text key = {message->key.bytes ? message->key.bytes : "", message->key.length};
    uint64_t seed = hash_long_text(key, (uint64_t)message->timestamp);
    return hash_long_text(message_payload(message), seed) | 1;
}

/* Returns false if it shows that the partition is another. */
static bool take_message(KafkaPartition *partition, const rd_kafka_message_t *fetched) {
    EnsueMessage message = message_of(partition, fetched);
    BrokerOffset after = {.next = fetched->offset + 1,
                          .last = fetched->offset,
                          .fingerprint = fingerprint_of_message(&message)};
    BrokerOffset before = partition->offset;
    partition->is_heard = true;
    partition->taken_count++;
    partition->taken_bytes += fetched->len;
    if (fetched->offset >= before.next) {
        partition->offset = after;
        broker_source_put(partition->source, &message, after);
    } else if (before.fingerprint &&
               (after.last != before.last || after.fingerprint != before.fingerprint)) {
        start_anew(partition, "has another message at", fetched->offset);
        return false;
    }
    return true;
}

/* The library tells of the end at the last stable offset, past which a transaction may be open. */
static void take_end(KafkaPartition *partition, int64_t end) {
    const KafkaClient *client = partition->client;
    int64_t low;
    int64_t high;
    partition->is_heard = true;
    partition->taken_count = partition->taken_bytes = 0;
    partition->offset.next = end;
    broker_source_move(partition->source, partition->offset);
    broker_source_set_caught_up(partition->source,
                                !rd_kafka_get_watermark_offsets(client->handle,
                                                                client->link->address.subject,
                                                                partition->number, &low, &high) &&
                                    high <= end);
}

/* Returns false if fetching has to start again. */
static bool take(KafkaPartition *partition, const rd_kafka_message_t *fetched) {
    KafkaClient *client = partition->client;
    switch (fetched->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
        return take_message(partition, fetched);
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
        partition->is_out_of_range = fetched->offset < partition->offset.next;
        if (!partition->is_out_of_range) {
            take_end(partition, fetched->offset);
        }
        return !partition->is_out_of_range;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
        partition->is_out_of_range = true;
        return false;
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        /* The library would go on after it. */
        link_fail(client->link, "cannot read offset %" PRId64 " of partition %d: %s",
                  fetched->offset, partition->number, rd_kafka_message_errstr(fetched));
        return true;
    default:
        kafka_report(client, fetched->err, rd_kafka_message_errstr(fetched));
        return true;
    }
}

/* Once the library's queue has been full, it looks at it again only after a second. Starting afresh
 * makes it fetch at once, and drops nothing, since the queue is now empty. */
static bool note_empty_queue(KafkaPartition *partition) {
    const KafkaClient *client = partition->client;
    bool may_have_been_full = partition->taken_count > client->max_queued_count / 2 ||
                              partition->taken_bytes > client->max_queued_bytes / 2;
    partition->taken_count = partition->taken_bytes = 0;
    if (may_have_been_full) {
        stop_fetching(partition);
    }
    return may_have_been_full;
}

bool kafka_partition_read(KafkaPartition *partition) {
    if (!partition->queue && !start_fetching(partition)) {
        return false;
    }
    for (int count = 0; count < MESSAGES_IN_A_TURN; count++) {
        if (!broker_source_has_room(partition->source)) {
            return false;
        }
        rd_kafka_message_t *fetched = rd_kafka_consume_queue(partition->queue, 0);
        if (!fetched) {
            return note_empty_queue(partition);
        }
        bool goes_on = take(partition, fetched);
        bool is_error = fetched->err;
        rd_kafka_message_destroy(fetched);
        if (!goes_on) {
            kafka_partition_lose_sight(partition);
        }
        if (is_error || !goes_on) {
            break;
        }
    }
    return true;
}

void kafka_partition_note_end(KafkaPartition *partition, int64_t end) {
    broker_source_set_caught_up(partition->source,
                                partition->is_heard && end <= partition->offset.next);
    broker_source_confirm_silence(partition->source);
}
