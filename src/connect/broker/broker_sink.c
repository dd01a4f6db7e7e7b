/* The bounded queue between the writer of rows and a link's thread. A row leaves it only when the
 * broker has acknowledged it, so that it can be sent again.
 *
 *     | EntryHeader | topic, 0 | key | body | cells | row |    all but the body may be empty
 *
 * Rows that are refused for good wait in a second queue, as a cause, a 0, a length and the row. */
#include "connect/broker/broker_adapter.h"
#include "connect/broker/broker_fault.h"
#include "connect/broker/saved_rows.h"

#include <assert.h>
#include <stdlib.h>

enum {
    FULL_QUEUE_BYTES = 4 << 20,
    WINDOW_BYTES = 1 << 20,
    WINDOW_ROWS = 4096,
    STOPPING_GRACE_MS = 5000,
    REMINDER_MS = 60000,
};

typedef struct EntryHeader {
    uint32_t topic_length, key_length, body_length, cells_length, row_length;
    bool has_key, is_refused;
} EntryHeader;

struct BrokerSink {
    BrokerLink *link;
    ByteQueue queue, refusals;
    uint64_t written_count, acknowledged_count;
    int64_t moved_at; /* when a row last left the queue, or came to it while it was empty */
    bool is_turned_away;

    /* The main thread's. */
    ByteQueue parts, taken_refusals;
    int64_t patience, reminded_at;
    bool has_state;
    int64_t last_chance; /* of a run that is stopping */

    /* The thread's: a copy of the queue's first rows, which it uses without the lock. */
    ByteQueue window;
    OutgoingRow rows[WINDOW_ROWS];
    size_t row_count, next_row;
};

static EntryHeader header_of(const char *entry) {
    EntryHeader header;
    memcpy(&header, entry, sizeof header);
    return header;
}

static size_t length_of_entry(const char *entry) {
    EntryHeader header = header_of(entry);
    return sizeof header + header.topic_length + header.key_length + header.body_length +
           header.cells_length + header.row_length;
}

static OutgoingRow row_of_entry(const BrokerSink *sink, const char *entry) {
    EntryHeader header = header_of(entry);
    const char *topic = entry + sizeof header;
    const char *key = topic + header.topic_length;
    Text body = {key + header.key_length, header.body_length};
    Text row = {body.bytes + body.length + header.cells_length, header.row_length};
    return (OutgoingRow){header.topic_length > 0 ? topic : sink->link->address.subject,
                         {header.has_key ? key : NULL, header.key_length},
                         body,
                         row.length > 0 ? row : body,
                         length_of_entry(entry)};
}

/* Copies whole entries, and at least one. */
static void fill_window(BrokerSink *sink) {
    Text entries = byte_queue_text(&sink->queue);
    size_t length = 0;
    size_t count = 0;
    for (; length < MIN(entries.length, WINDOW_BYTES) && count < WINDOW_ROWS; count++) {
        length += length_of_entry(entries.bytes + length);
    }
    byte_queue_clear(&sink->window);
    byte_queue_append(&sink->window, (Text){entries.bytes, length});
    sink->row_count = sink->window.lacks_memory ? 0 : count;
    sink->next_row = 0;
    for (size_t i = 0, at = 0; i < sink->row_count; at += sink->rows[i++].queued_length) {
        sink->rows[i] = row_of_entry(sink, sink->window.bytes + at);
    }
}

PendingRows broker_sink_rows(BrokerSink *sink) {
    BrokerLink *link = sink->link;
    if (sink->next_row == sink->row_count) {
        pthread_mutex_lock(&link->lock);
        if (byte_queue_length(&sink->queue) == 0 && !link->is_closing) {
            condition_wait_until(&link->changed, &link->lock, milliseconds_now() + LINK_TICK_MS);
        }
        fill_window(sink);
        pthread_mutex_unlock(&link->lock);
        if (sink->window.lacks_memory) {
            link_fail(link, "out of memory");
        }
    }
    return (PendingRows){sink->rows + sink->next_row, sink->row_count - sink->next_row,
                         sink->acknowledged_count};
}

void broker_sink_acknowledge(BrokerSink *sink, size_t count) {
    assert(sink->next_row + count <= sink->row_count);
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += sink->rows[sink->next_row++].queued_length;
    }
    pthread_mutex_lock(&sink->link->lock);
    sink->queue.begin += length;
    sink->acknowledged_count += count;
    sink->moved_at = count > 0 ? milliseconds_now() : sink->moved_at;
    pthread_cond_broadcast(&sink->link->changed);
    pthread_mutex_unlock(&sink->link->lock);
}

static void note_refusal(BrokerSink *sink, Text row, const char *cause) {
    byte_queue_append(&sink->refusals, (Text){cause, strlen(cause) + 1});
    byte_queue_append(&sink->refusals, (Text){(const char *)&row.length, sizeof row.length});
    byte_queue_append(&sink->refusals, row);
}

void broker_sink_refuse(BrokerSink *sink, size_t index, const char *cause) {
    assert(sink->next_row + index < sink->row_count);
    size_t offset = offsetof(EntryHeader, is_refused);
    for (size_t i = 0; i < index; i++) {
        offset += sink->rows[sink->next_row + i].queued_length;
    }
    pthread_mutex_lock(&sink->link->lock);
    sink->queue.bytes[sink->queue.begin + offset] = true;
    note_refusal(sink, sink->rows[sink->next_row + index].row, cause);
    bool lacks_memory = sink->refusals.lacks_memory;
    pthread_mutex_unlock(&sink->link->lock);
    if (lacks_memory) {
        link_fail(sink->link, "out of memory");
    }
}

void broker_sink_set_turned_away(BrokerSink *sink, bool is_turned_away) {
    pthread_mutex_lock(&sink->link->lock);
    sink->is_turned_away = is_turned_away;
    pthread_mutex_unlock(&sink->link->lock);
}

bool broker_sink_next_refusal(BrokerSink *sink, Refusal *refusal) {
    ByteQueue *taken = &sink->taken_refusals;
    if (byte_queue_length(taken) == 0) {
        pthread_mutex_lock(&sink->link->lock);
        if (!sink->refusals.lacks_memory) {
            ByteQueue empty = *taken;
            *taken = sink->refusals;
            sink->refusals = empty;
        }
        pthread_mutex_unlock(&sink->link->lock);
    }
    if (byte_queue_length(taken) == 0) {
        return false;
    }
    refusal->cause = byte_queue_text(taken).bytes;
    const char *length = refusal->cause + strlen(refusal->cause) + 1;
    memcpy(&refusal->row.length, length, sizeof refusal->row.length);
    refusal->row.bytes = length + sizeof refusal->row.length;
    taken->begin = (size_t)(refusal->row.bytes + refusal->row.length - taken->bytes);
    return true;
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

BrokerSink *broker_sink_create(const BrokerSetup *setup, BrokerFault *fault) {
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
    sink->last_chance = INT64_MAX;
    return sink;
}

const char *const *broker_sink_fields(const BrokerSink *sink, size_t *count) {
    *count = sink->link->form.field_count;
    return (const char *const *)sink->link->form.fields;
}

bool broker_sink_needs_cells(const BrokerSink *sink) {
    const MessageForm *form = &sink->link->form;
    return form->topic || form->key || form->body;
}

bool broker_sink_start(BrokerSink *sink, bool is_live, bool has_state, BrokerFault *fault) {
    BrokerLink *link = sink->link;
    sink->has_state = has_state;
    sink->patience = is_live ? 0 : link->settings.give_up_ms;
    bool is_open = link_start(link, send_rows, sink, fault);
    pthread_mutex_lock(&link->lock);
    while (is_open && link->state == LINK_NEW && !link->is_stopping()) {
        condition_wait_until(&link->changed, &link->lock, milliseconds_now() + LINK_TICK_MS);
    }
    is_open = is_open && has_not_failed(link, fault);
    pthread_mutex_unlock(&link->lock);
    return is_open;
}

void broker_sink_abandon(BrokerSink *sink, const char *cause) {
    link_stop(sink->link);
    pthread_mutex_lock(&sink->link->lock);
    Text entries = byte_queue_text(&sink->queue);
    for (size_t at = 0; at < entries.length; at += length_of_entry(entries.bytes + at)) {
        if (!header_of(entries.bytes + at).is_refused) {
            note_refusal(sink, row_of_entry(sink, entries.bytes + at).row, cause);
        }
    }
    pthread_mutex_unlock(&sink->link->lock);
}

static void print_word(BrokerSink *sink, Text word, FILE *out) {
    byte_queue_clear(&sink->parts);
    saved_word_append(&sink->parts, word);
    fwrite(byte_queue_text(&sink->parts).bytes, 1, byte_queue_length(&sink->parts), out);
}

static void print_entries(BrokerSink *sink, FILE *out, uint64_t *count) {
    const MessageForm *form = &sink->link->form;
    fprintf(out, " %zu", form->field_count);
    for (size_t i = 0; i < form->field_count; i++) {
        print_word(sink, text_of(form->fields[i]), out);
    }
    Text entries = byte_queue_text(&sink->queue);
    for (size_t at = 0; at < entries.length; at += length_of_entry(entries.bytes + at), ++*count) {
        EntryHeader header = header_of(entries.bytes + at);
        OutgoingRow row = row_of_entry(sink, entries.bytes + at);
        if (!header.is_refused) {
            print_word(sink, row.row, out);
            fwrite(row.body.bytes + row.body.length, 1, header.cells_length, out);
        }
    }
}

bool broker_sink_save(BrokerSink *sink, FILE *out, uint64_t *count) {
    pthread_mutex_lock(&sink->link->lock);
    bool may_save = byte_queue_length(&sink->refusals) == 0;
    if (may_save) {
        print_entries(sink, out, count);
    }
    pthread_mutex_unlock(&sink->link->lock);
    if (sink->parts.lacks_memory) {
        link_fail(sink->link, "out of memory");
    }
    return may_save && !sink->parts.lacks_memory;
}

void broker_sink_close(BrokerSink *sink) {
    if (sink && link_stop(sink->link)) {
        link_free(sink->link);
        byte_queue_free(&sink->queue);
        byte_queue_free(&sink->refusals);
        byte_queue_free(&sink->parts);
        byte_queue_free(&sink->taken_refusals);
        byte_queue_free(&sink->window);
        free(sink);
    }
}

/* With the lock held, as are all down to the next public call. */
static uint64_t pending_count(const BrokerSink *sink) {
    return sink->written_count - sink->acknowledged_count;
}

static int64_t stalled_ms(const BrokerSink *sink) {
    return pending_count(sink) > 0 ? milliseconds_now() - sink->moved_at : 0;
}

static void remind(BrokerSink *sink) {
    int64_t now = milliseconds_now();
    if (stalled_ms(sink) >= REMINDER_MS && now - sink->reminded_at >= REMINDER_MS) {
        sink->reminded_at = now;
        link_notice(sink->link, sink->link->shown.string,
                    "no row has been taken for %lld min, and %llu wait; still trying",
                    (long long)stalled_ms(sink) / REMINDER_MS,
                    (unsigned long long)pending_count(sink));
    }
}

/* When the run is stopping, a broker that is there gets some time. After that a full queue holds it
 * up no longer, so that all its rows reach the checkpoint or the rejects. */
static bool wait_until_at_most(BrokerSink *sink, size_t length, SinkWait how, BrokerFault *fault) {
    BrokerLink *link = sink->link;
    const char *taker = link->url ? "receiver" : "broker";
    int64_t last_chance = sink->last_chance;
    while (byte_queue_length(&sink->queue) > length && link->state != LINK_FAILED) {
        int64_t now = milliseconds_now();
        remind(sink);
        if (how == WAIT_NEVER) {
            return true;
        }
        if (sink->patience > 0 && stalled_ms(sink) > sink->patience) {
            return how == WAIT_BEFORE_SAVE ||
                   fault_of_running(fault, "%s: giving up, since the %s has taken no row for %g s",
                                    link->shown.string, taker, (double)sink->patience / 1000);
        }
        if (how == WAIT_BRIEFLY || link->is_stopping()) {
            last_chance = MIN(last_chance, now + STOPPING_GRACE_MS);
            bool is_over = link->state != LINK_UP || now >= last_chance;
            sink->last_chance = is_over || sink->has_state ? last_chance : sink->last_chance;
            if (is_over) {
                return how == WAIT_BEFORE_SAVE || length > 0 ||
                       fault_of_running(fault, "%s: stopped before the %s had taken all rows",
                                        link->shown.string, taker);
            }
        }
        condition_wait_until(&link->changed, &link->lock, now + LINK_TICK_MS);
    }
    return has_not_failed(link, fault);
}

/* `parts` are the topic, the key, the body and the cells, and `row` is empty if it is the body. */
static bool enqueue(BrokerSink *sink, EntryHeader header, Text parts, Text row) {
    size_t length = byte_queue_length(&sink->queue);
    header.body_length =
        (uint32_t)parts.length - header.topic_length - header.key_length - header.cells_length;
    header.row_length = (uint32_t)row.length;
    byte_queue_append(&sink->queue, (Text){(const char *)&header, sizeof header});
    byte_queue_append(&sink->queue, parts);
    byte_queue_append(&sink->queue, row);
    if (sink->queue.lacks_memory || parts.length + row.length > INT32_MAX) {
        sink->queue.end = sink->queue.begin + length;
        return false;
    }
    sink->moved_at = length == 0 ? milliseconds_now() : sink->moved_at;
    sink->written_count++;
    return true;
}

/* Releases the lock. */
static bool finish_writing(BrokerSink *sink, bool has_memory, BrokerFault *fault) {
    pthread_cond_broadcast(&sink->link->changed);
    bool is_written = has_memory ? wait_until_at_most(sink, FULL_QUEUE_BYTES, WAIT_FULLY, fault)
                                 : fault_of_running(fault, "out of memory");
    pthread_mutex_unlock(&sink->link->lock);
    return is_written;
}

bool broker_sink_write(BrokerSink *sink, Text rows, BrokerFault *fault) {
    assert(text_ends_with(rows, text_of("\n")));
    rows.length--;
    bool has_memory = true;
    pthread_mutex_lock(&sink->link->lock);
    for (Text line; has_memory && text_split(&rows, '\n', &line);) {
        has_memory = enqueue(sink, (EntryHeader){0}, line, text_of(""));
    }
    return finish_writing(sink, has_memory, fault);
}

bool broker_sink_put(BrokerSink *sink, Text row, const RowCell *cells, BrokerFault *fault) {
    const MessageForm *form = &sink->link->form;
    ByteQueue *parts = &sink->parts;
    EntryHeader header = {0};
    byte_queue_clear(parts);
    if (form->topic) {
        message_form_write_topic(form, cells, parts);
        byte_queue_append(parts, (Text){"", 1});
        header.topic_length = (uint32_t)byte_queue_length(parts);
    }
    header.has_key = form->key && message_form_write_key(form, cells, parts);
    header.key_length = (uint32_t)byte_queue_length(parts) - header.topic_length;
    if (form->body) {
        message_form_write_body(form, cells, parts);
    } else {
        byte_queue_append(parts, row);
    }
    size_t body_end = byte_queue_length(parts);
    for (size_t i = 0; sink->has_state && i < form->field_count; i++) {
        saved_word_append(parts, cells[i].json);
        saved_word_append(parts, cells[i].text);
    }
    header.cells_length = (uint32_t)(byte_queue_length(parts) - body_end);
    pthread_mutex_lock(&sink->link->lock);
    return finish_writing(sink,
                          !parts->lacks_memory && enqueue(sink, header, byte_queue_text(parts),
                                                          form->body ? row : text_of("")),
                          fault);
}

bool broker_sink_sync(BrokerSink *sink, SinkWait how, BrokerFault *fault) {
    pthread_mutex_lock(&sink->link->lock);
    bool is_well = wait_until_at_most(sink, 0, how, fault);
    pthread_mutex_unlock(&sink->link->lock);
    return is_well;
}

SinkStatus broker_sink_status(BrokerSink *sink) {
    pthread_mutex_lock(&sink->link->lock);
    SinkStatus status = {pending_count(sink), stalled_ms(sink) > sink->link->settings.timeout_ms ||
                                                  sink->is_turned_away};
    pthread_mutex_unlock(&sink->link->lock);
    return status;
}
