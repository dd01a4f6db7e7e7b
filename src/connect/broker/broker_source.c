/* The bounded queue between a link's thread and the reader of one partition. */
#include "connect/broker/broker_adapter.h"
#include "connect/broker/broker_fault.h"
#include "connect/byte_queue.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FULL_QUEUE_BYTES = 512 << 10 };

/* In the queue, `length` bytes follow it. */
typedef struct QueuedMessage {
    size_t length;
    BrokerOffset after;
} QueuedMessage;

struct BrokerSource {
    BrokerLink *link;
    char name[sizeof(Shown) + 32];
    ReadyFlag ready;
    ByteQueue queue;
    size_t part_read; /* of the first entry's bytes */
    BrokerOffset first, read;
    BrokerOffset saved, saved_before; /* in the last checkpoint, and in the one before it */
    bool is_caught_up;
};

BrokerSource *broker_source_of(const BrokerLink *link, size_t partition) {
    assert(partition < link->source_count);
    return &link->sources[partition];
}

BrokerOffset broker_source_first_offset(const BrokerSource *source) {
    return source->first;
}

static void blank_line_ends(char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        bytes[i] = bytes[i] == '\n' || bytes[i] == '\r' ? ' ' : bytes[i];
    }
}

void broker_source_put(BrokerSource *source, Text message, BrokerOffset after, bool is_last) {
    BrokerLink *link = source->link;
    ByteQueue *queue = &source->queue;
    Text trimmed = text_trimmed(message);
    bool is_json =
        !link->is_raw && trimmed.length > 0 && (trimmed.bytes[0] == '{' || trimmed.bytes[0] == '[');
    if (is_json || trimmed.length == 0) {
        message = trimmed;
    }
    bool lacks_line_end = message.length > 0 && message.bytes[message.length - 1] != '\n';
    QueuedMessage entry = {message.length + lacks_line_end, after};

    pthread_mutex_lock(&link->lock);
    size_t length_before = byte_queue_length(queue);
    byte_queue_append(queue, (Text){(const char *)&entry, sizeof entry});
    byte_queue_append(queue, message);
    byte_queue_append(queue, (Text){"\n", lacks_line_end});
    bool is_kept = !queue->lacks_memory;
    if (!is_kept) {
        queue->end = queue->begin + length_before;
    } else if (is_json) {
        blank_line_ends(queue->bytes + queue->end - entry.length, message.length);
    }
    source->is_caught_up = is_last && is_kept;
    ready_flag_set(&source->ready, true);
    pthread_mutex_unlock(&link->lock);
    if (!is_kept) {
        link_fail(link, "out of memory");
    }
}

void broker_source_set_caught_up(BrokerSource *source, bool is_caught_up) {
    pthread_mutex_lock(&source->link->lock);
    if (source->is_caught_up != is_caught_up) {
        source->is_caught_up = is_caught_up;
        ready_flag_set(&source->ready, true);
    }
    pthread_mutex_unlock(&source->link->lock);
}

static size_t bytes_queued(BrokerSource *source) {
    pthread_mutex_lock(&source->link->lock);
    size_t length = byte_queue_length(&source->queue);
    pthread_mutex_unlock(&source->link->lock);
    return length;
}

bool broker_source_has_room(BrokerSource *source) {
    return bytes_queued(source) < FULL_QUEUE_BYTES;
}

bool broker_source_is_drained(BrokerSource *source) {
    return bytes_queued(source) == 0;
}

static void tell_sources(BrokerLink *link) {
    for (size_t i = 0; i < link->source_count; i++) {
        link->sources[i].is_caught_up &= link->state == LINK_UP;
        ready_flag_set(&link->sources[i].ready, true);
    }
}

static void free_sources(BrokerLink *link) {
    for (size_t i = 0; i < link->source_count; i++) {
        ready_flag_close(&link->sources[i].ready);
        byte_queue_free(&link->sources[i].queue);
    }
    free(link->sources);
    link_free(link);
}

static bool make_sources(BrokerLink *link, size_t count, BrokerSource **list, BrokerFault *fault) {
    link->sources = calloc(count, sizeof *link->sources);
    if (!link->sources || !list) {
        return fault_of_running(fault, "out of memory");
    }
    for (size_t i = 0; i < count; i++) {
        BrokerSource *source = list[i] = &link->sources[link->source_count++];
        source->link = link;
        if (link->adapter->count_partitions) {
            snprintf(source->name, sizeof source->name, "%s[%zu]", link->shown.string, i);
        } else {
            snprintf(source->name, sizeof source->name, "%s", link->shown.string);
        }
        if (!ready_flag_open(&source->ready)) {
            return fault_of_running(fault, "%s: %s", source->name, strerror(errno));
        }
    }
    link->on_change = tell_sources;
    return true;
}

size_t broker_sources_open(const BrokerSetup *setup, BrokerSource ***sources, BrokerFault *fault) {
    *sources = NULL;
    BrokerLink *link = link_open(setup, false, fault);
    if (!link) {
        return 0;
    }
    size_t count = link->adapter->count_partitions ? link->adapter->count_partitions(link) : 1;
    if (count == 0) {
        *fault = link->fault;
        link_free(link);
        return 0;
    }
    BrokerSource **list = calloc(count, sizeof *list);
    if (!make_sources(link, count, list, fault)) {
        free(list);
        free_sources(link);
        return 0;
    }
    *sources = list;
    return count;
}

void broker_source_close(BrokerSource *source) {
    BrokerLink *link = source ? source->link : NULL;
    if (link && ++link->closed_count == link->source_count && link_stop(link)) {
        free_sources(link);
    }
}

const char *broker_source_name(const BrokerSource *source) {
    return source->name;
}

static void *receive(void *argument) {
    BrokerLink *link = argument;
    link->adapter->receive(link);
    return NULL;
}

static bool parse_offset(const char *position, BrokerOffset *offset) {
    char *middle;
    char *end;
    offset->next = strtoll(position, &middle, 10);
    offset->time = strtoll(middle, &end, 10);
    return end != middle && *end == '\0' && offset->next >= FROM_EARLIEST;
}

bool broker_source_start(BrokerSource *source, const char *position, BrokerFault *fault) {
    assert(source->link->started_count < source->link->source_count);
    BrokerLink *link = source->link;
    source->first = (BrokerOffset){FROM_EARLIEST, 0};
    if (position && !parse_offset(position, &source->first)) {
        return fault_of_running(fault, "%s: the saved position is damaged", source->name);
    }
    source->read = source->saved = source->first;
    source->saved_before = (BrokerOffset){FROM_EARLIEST, 0};
    return ++link->started_count < link->source_count || link_start(link, receive, link, fault);
}

/* Splits a message only if it is the first, so that there is a position after most reads. */
static size_t take_messages(BrokerSource *source, char *room, size_t size) {
    ByteQueue *queue = &source->queue;
    size_t used = 0;
    while (byte_queue_length(queue) > 0) {
        QueuedMessage entry;
        memcpy(&entry, queue->bytes + queue->begin, sizeof entry);
        size_t left = entry.length - source->part_read;
        if (used > 0 && left > size - used) {
            break;
        }
        size_t taken = MIN(left, size - used);
        memcpy(room + used, queue->bytes + queue->begin + sizeof entry + source->part_read, taken);
        used += taken;
        if (taken < left) {
            source->part_read += taken;
            break;
        }
        source->part_read = 0;
        source->read = entry.after;
        queue->begin += sizeof entry + entry.length;
    }
    return used;
}

ReadStatus broker_source_read(BrokerSource *source, char *room, size_t size, size_t *length,
                              BrokerFault *fault) {
    BrokerLink *link = source->link;
    ReadStatus status = READ_BYTES;
    pthread_mutex_lock(&link->lock);
    if (byte_queue_length(&source->queue) > 0) {
        link->is_woken = true;
        pthread_cond_broadcast(&link->changed);
    }
    *length = take_messages(source, room, size);
    if (*length == 0 && link->state == LINK_FAILED) {
        *fault = link->fault;
        status = READ_FAILED;
    } else if (*length == 0) {
        ready_flag_set(&source->ready, false);
        status = source->is_caught_up ? READ_IDLE : READ_BEHIND;
    }
    pthread_mutex_unlock(&link->lock);
    return status;
}

void broker_source_acknowledge(BrokerSource *source, const char *position) {
    pthread_mutex_lock(&source->link->lock);
    source->saved_before = source->saved;
    parse_offset(position, &source->saved);
    pthread_mutex_unlock(&source->link->lock);
}

int broker_source_descriptor(const BrokerSource *source) {
    return source->ready.descriptor;
}

bool broker_source_position(const BrokerSource *source, Shown *position) {
    snprintf(position->string, sizeof position->string, "%" PRId64 " %" PRId64, source->read.next,
             source->read.time);
    return source->part_read == 0;
}
