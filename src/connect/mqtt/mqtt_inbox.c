#include "connect/mqtt/mqtt_inbox.h"

#include "base/hash.h"
#include "connect/broker/payload.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { MAX_BACKLOG_BYTES = 1 << 30 };

static void deliver(MqttInbox *inbox, EnsueMessage message, int64_t next) {
    if (!inbox->link->is_raw) {
        byte_queue_clear(&inbox->lines);
        PayloadSplit split = payload_split(message_payload(&message));
        bool has_memory = true;
        for (Text record; has_memory && payload_next(&split, &record);) {
            Text topic = {message.subject.bytes, message.subject.length};
            has_memory = mqtt_record_make(&inbox->record, topic, &record);
            payload_append_line(&inbox->lines, record);
        }
        if (!has_memory || inbox->lines.lacks_memory) {
            link_fail(inbox->link, "out of memory");
            return;
        }
        message.payload = message_part(byte_queue_text(&inbox->lines));
    }
    broker_source_put_lines(inbox->source, &message, (BrokerOffset){.next = next});
}

static void check_journal(const MqttInbox *inbox, int error) {
    if (error) {
        link_fail(inbox->link, "cannot use its journal in the state folder: %s", strerror(error));
    }
}

static void deliver_some(MqttInbox *inbox, ByteQueue *room, ByteQueue *headers) {
    BrokerLink *link = inbox->link;
    JournalScan scan = {0};
    int error = journal_read(&inbox->journal, inbox->delivered, room, &scan);
    for (Text body; !error && journal_scan_next(&scan, &body);) {
        EnsueMessage message;
        if (!message_unpack(body, &message, headers)) {
            scan.damaged += (int64_t)body.length;
        } else if (headers->lacks_memory) {
            error = ENOMEM;
        } else {
            deliver(inbox, message, scan.offset);
        }
    }
    check_journal(inbox, error);
    if (error) {
        return;
    }
    if (scan.damaged > 0) {
        link_notice(link, link->shown.string,
                    "%" PRId64 " bytes of its journal in the state folder are damaged or missing, "
                    "and any message in them is lost",
                    scan.damaged);
    }
    broker_source_move(inbox->source, (BrokerOffset){.next = scan.offset});
    inbox->delivered = scan.offset;
}

/* The checkpoint before the last is used if that one is damaged, so its messages are kept too. */
static void trim(MqttInbox *inbox) {
    journal_trim(&inbox->journal, broker_source_saved_before(inbox->source).next);
}

static void *deliver_journal(void *argument) {
    MqttInbox *inbox = argument;
    ByteQueue room = {0};
    ByteQueue headers = {0};
    while (link_is_running(inbox->link)) {
        if (!mqtt_inbox_is_delivered(inbox) && broker_source_has_room(inbox->source)) {
            deliver_some(inbox, &room, &headers);
        } else {
            link_sleep(inbox->link);
        }
        trim(inbox);
    }
    trim(inbox);
    byte_queue_free(&room);
    byte_queue_free(&headers);
    return NULL;
}

void mqtt_inbox_open(MqttInbox *inbox, BrokerLink *link) {
    *inbox = (MqttInbox){link, broker_source_of(link, 0), .has_journal = link->identity};
    if (!inbox->has_journal) {
        return;
    }
    char name[sizeof inbox->journal.name];
    snprintf(name, sizeof name, "mqtt-%016" PRIx64,
             hash_long_text(text_of(link->shown.string), link->duplicate_count));
    int64_t first = broker_source_first_offset(inbox->source).next;
    int error = journal_open(&inbox->journal, link->state_folder, name, MAX(first, 0));
    inbox->delivered = first != FROM_EARLIEST             ? first
                       : inbox->journal.segment_count > 0 ? inbox->journal.segments->start
                                                          : 0;
    error = error ? error : pthread_create(&inbox->thread, NULL, deliver_journal, inbox);
    inbox->has_thread = !error;
    check_journal(inbox, error);
}

void mqtt_inbox_close(MqttInbox *inbox) {
    if (inbox->has_thread) {
        pthread_join(inbox->thread, NULL);
    }
    if (inbox->has_journal) {
        journal_close(&inbox->journal);
    }
    mqtt_record_free(&inbox->record);
    byte_queue_free(&inbox->packed);
    byte_queue_free(&inbox->lines);
}

void mqtt_inbox_add(MqttInbox *inbox, const EnsueMessage *message) {
    if (!inbox->has_journal) {
        deliver(inbox, *message, 0);
        return;
    }
    byte_queue_clear(&inbox->packed);
    message_pack(&inbox->packed, message);
    if (inbox->packed.lacks_memory) {
        link_fail(inbox->link, "out of memory");
    } else {
        journal_add(&inbox->journal, byte_queue_text(&inbox->packed));
    }
}

void mqtt_inbox_commit(MqttInbox *inbox) {
    if (inbox->has_journal && !link_has_failed(inbox->link)) {
        check_journal(inbox, journal_sync(&inbox->journal));
        link_wake(inbox->link);
    }
}

bool mqtt_inbox_has_had_any(const MqttInbox *inbox) {
    return broker_source_first_offset(inbox->source).next != FROM_EARLIEST ||
           inbox->journal.end > 0;
}

bool mqtt_inbox_await_room(MqttInbox *inbox) {
    bool has_room = inbox->has_journal ? inbox->journal.end - inbox->delivered < MAX_BACKLOG_BYTES
                                       : broker_source_is_drained(inbox->source);
    if (!has_room && inbox->has_journal) {
        /* It is the other thread that a read wakes. */
        link_pause_until(inbox->link, milliseconds_now() + LINK_TICK_MS);
    } else if (!has_room) {
        link_sleep(inbox->link);
    }
    return has_room;
}

bool mqtt_inbox_is_delivered(const MqttInbox *inbox) {
    return inbox->delivered == inbox->journal.end;
}
