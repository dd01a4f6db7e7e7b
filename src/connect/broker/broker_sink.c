/* The bounded queue between the writer of rows and a link's thread. A row leaves it only when the
 * broker has acknowledged it, so that it can be sent again. */
#include "connect/broker/broker_adapter.h"
#include "connect/broker/broker_fault.h"
#include "connect/byte_queue.h"

#include <stdlib.h>

enum {
    FULL_QUEUE_BYTES = 4 << 20,
    WINDOW_BYTES = 1 << 20,
    WINDOW_ROWS = 4096,
    STOPPING_GRACE_MS = 5000,
};

struct BrokerSink {
    BrokerLink *link;
    ByteQueue queue;
    size_t whole_length; /* of the queue, up to its last line end */

    /* The thread's: a copy of the queue's first rows, which it uses without the lock. */
    ByteQueue window;
    Text rows[WINDOW_ROWS];
    size_t row_count, acknowledged_count;
    uint64_t total_acknowledged;
};

/* Copies whole lines, and at least one. */
static void fill_window(BrokerSink *sink) {
    Text lines = {byte_queue_text(&sink->queue).bytes, sink->whole_length};
    size_t length = 0;
    size_t count = 0;
    while (length < MIN(lines.length, WINDOW_BYTES) && count < WINDOW_ROWS) {
        const char *start = lines.bytes + length;
        sink->rows[count] = text_between(start, memchr(start, '\n', lines.length - length));
        length += sink->rows[count++].length + 1;
    }
    byte_queue_clear(&sink->window);
    byte_queue_append(&sink->window, (Text){lines.bytes, length});
    sink->row_count = sink->window.lacks_memory ? 0 : count;
    sink->acknowledged_count = 0;
    for (size_t i = 0; i < sink->row_count; i++) {
        sink->rows[i].bytes = sink->window.bytes + (sink->rows[i].bytes - lines.bytes);
    }
}

PendingRows broker_sink_rows(BrokerSink *sink) {
    BrokerLink *link = sink->link;
    if (sink->acknowledged_count == sink->row_count) {
        pthread_mutex_lock(&link->lock);
        if (sink->whole_length == 0 && !link->is_closing) {
            condition_wait_until(&link->changed, &link->lock, milliseconds_now() + LINK_TICK_MS);
        }
        fill_window(sink);
        pthread_mutex_unlock(&link->lock);
        if (sink->window.lacks_memory) {
            link_fail(link, "out of memory");
        }
    }
    return (PendingRows){sink->rows + sink->acknowledged_count,
                         sink->row_count - sink->acknowledged_count, sink->total_acknowledged};
}

void broker_sink_acknowledge(BrokerSink *sink, size_t count) {
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += sink->rows[sink->acknowledged_count++].length + 1;
    }
    sink->total_acknowledged += count;
    pthread_mutex_lock(&sink->link->lock);
    sink->queue.begin += length;
    sink->whole_length -= length;
    pthread_cond_broadcast(&sink->link->changed);
    pthread_mutex_unlock(&sink->link->lock);
}

static void *send_rows(void *argument) {
    BrokerSink *sink = argument;
    sink->link->adapter->send(sink->link, sink);
    return NULL;
}

static bool has_not_failed(const BrokerLink *link, BrokerFault *fault) {
    if (link->state == LINK_FAILED) {
        *fault = link->fault;
    }
    return link->state != LINK_FAILED;
}

BrokerSink *broker_sink_open(const BrokerSetup *setup, BrokerFault *fault) {
    BrokerLink *link = link_open(setup, true, fault);
    if (!link) {
        return NULL;
    }
    BrokerSink *sink = calloc(1, sizeof *sink);
    if (!sink) {
        fault_of_running(fault, "out of memory");
        link_free(link);
        return NULL;
    }
    sink->link = link;
    bool is_open = link_start(link, send_rows, sink, fault);
    pthread_mutex_lock(&link->lock);
    while (is_open && link->state == LINK_NEW && !link->is_stopping()) {
        condition_wait_until(&link->changed, &link->lock, milliseconds_now() + LINK_TICK_MS);
    }
    is_open = is_open && has_not_failed(link, fault);
    pthread_mutex_unlock(&link->lock);
    if (!is_open) {
        broker_sink_close(sink);
        return NULL;
    }
    return sink;
}

void broker_sink_close(BrokerSink *sink) {
    if (sink && link_stop(sink->link)) {
        link_free(sink->link);
        byte_queue_free(&sink->queue);
        byte_queue_free(&sink->window);
        free(sink);
    }
}

/* With the lock held. The last checkpoint of a run that is stopping needs its rows delivered, so a
 * broker that is there gets some time. */
static bool wait_until_at_most(BrokerSink *sink, size_t length, BrokerFault *fault) {
    BrokerLink *link = sink->link;
    int64_t last_chance = INT64_MAX;
    while (sink->whole_length > length && link->state != LINK_FAILED) {
        int64_t now = milliseconds_now();
        if (link->is_stopping()) {
            last_chance = MIN(last_chance, now + STOPPING_GRACE_MS);
            if (link->state != LINK_UP || now >= last_chance) {
                return fault_of_running(fault, "%s: stopped before the broker had taken all rows",
                                        link->shown.string);
            }
        }
        condition_wait_until(&link->changed, &link->lock, now + LINK_TICK_MS);
    }
    return has_not_failed(link, fault);
}

bool broker_sink_write(BrokerSink *sink, Text rows, BrokerFault *fault) {
    BrokerLink *link = sink->link;
    const char *last_end = rows.length > 0 ? memrchr(rows.bytes, '\n', rows.length) : NULL;
    pthread_mutex_lock(&link->lock);
    bool is_written = wait_until_at_most(sink, FULL_QUEUE_BYTES, fault);
    if (is_written) {
        size_t length_before = byte_queue_length(&sink->queue);
        byte_queue_append(&sink->queue, rows);
        is_written = !sink->queue.lacks_memory || fault_of_running(fault, "out of memory");
        if (is_written && last_end) {
            sink->whole_length = length_before + (size_t)(last_end + 1 - rows.bytes);
            pthread_cond_broadcast(&link->changed);
        }
    }
    pthread_mutex_unlock(&link->lock);
    return is_written;
}

bool broker_sink_sync(BrokerSink *sink, BrokerFault *fault) {
    pthread_mutex_lock(&sink->link->lock);
    bool is_synced = wait_until_at_most(sink, 0, fault);
    pthread_mutex_unlock(&sink->link->lock);
    return is_synced;
}
