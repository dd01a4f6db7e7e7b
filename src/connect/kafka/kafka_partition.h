/* The fetching of one partition, on the link's thread.
 *
 * Offsets alone cannot show that a topic was made anew. So whenever the partition has been out of
 * sight, the last message that was read is fetched again, and must be the same. */
#ifndef CONNECT_KAFKA_KAFKA_PARTITION_H
#define CONNECT_KAFKA_KAFKA_PARTITION_H

#include "connect/kafka/kafka_client.h"

typedef struct KafkaPartition {
    /* Set at first, with the rest zeroed. */
    KafkaClient *client;
    BrokerSource *source;
    int32_t number;
    BrokerOffset offset;

    rd_kafka_queue_t *queue; /* null while it is not being fetched */
    bool is_heard;           /* since it was last out of sight */
    bool is_out_of_range;
    size_t taken_count, taken_bytes; /* since the library's queue was last empty */
    ByteQueue headers;
} KafkaPartition;

/* Hands on what has been fetched. Returns whether there may be more to take at once. */
bool kafka_partition_read(KafkaPartition *partition);

/* Drops what has been fetched ahead. The next read starts with the check. */
void kafka_partition_lose_sight(KafkaPartition *partition);

/* The cluster has just given this as the partition's high watermark. */
void kafka_partition_note_end(KafkaPartition *partition, int64_t end);

void kafka_partition_close(KafkaPartition *partition);

#endif
