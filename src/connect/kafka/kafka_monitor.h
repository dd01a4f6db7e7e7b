/* Watches a topic that is being read, on a thread and a connection of its own, so that no fetch
 * waits for it. Every LINK_PROBE_MS it asks how many partitions there are and where each ends, open
 * transactions included. With kafka.group it also commits the offsets of each checkpoint. */
#ifndef CONNECT_KAFKA_KAFKA_MONITOR_H
#define CONNECT_KAFKA_KAFKA_MONITOR_H

#include "connect/kafka/kafka_client.h"

/* So long without an answer, and the topic may have been replaced unseen. */
enum { KAFKA_LAPSE_MS = 2000 };

typedef struct KafkaMonitor {
    BrokerLink *link;
    pthread_t thread;
    bool has_thread;
    /* Grows when the topic goes out of sight or comes back, and when a partition gets shorter. */
    _Atomic uint64_t lapse_count;
    /* The last answer, until it is taken. */
    _Atomic(rd_kafka_topic_partition_list_t *) ends;
} KafkaMonitor;

/* The monitor starts zeroed. It runs until the link stops running, and is closed after that. */
void kafka_monitor_start(KafkaMonitor *monitor, BrokerLink *link);
void kafka_monitor_close(KafkaMonitor *monitor);

/* The high watermark of each partition in turn, to be destroyed; or null if there is no new one. */
rd_kafka_topic_partition_list_t *kafka_monitor_take_ends(KafkaMonitor *monitor);

#endif
