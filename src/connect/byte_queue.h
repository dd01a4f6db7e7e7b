/* Bytes that are added at one end, in amortized O(1) for each, and taken from the other by
 * moving `begin`. A zeroed queue is empty. The memory comes from malloc, since brokers work on
 * threads that have no context to fail. */
#ifndef CONNECT_BYTE_QUEUE_H
#define CONNECT_BYTE_QUEUE_H

#include "base/text.h"

typedef struct ByteQueue {
    char *bytes;
    size_t begin, end, capacity;
    bool lacks_memory; /* since an append failed, after which all do */
} ByteQueue;

void byte_queue_append(ByteQueue *queue, Text text);
void byte_queue_free(ByteQueue *queue);

static inline size_t byte_queue_length(const ByteQueue *queue) {
    return queue->end - queue->begin;
}

static inline Text byte_queue_text(const ByteQueue *queue) {
    return (Text){queue->bytes ? queue->bytes + queue->begin : "", byte_queue_length(queue)};
}

static inline void byte_queue_clear(ByteQueue *queue) {
    queue->begin = queue->end = 0;
}

#endif
