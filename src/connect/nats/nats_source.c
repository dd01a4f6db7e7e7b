/* Reads a JetStream stream by sequence number.
 *
 * Each connection makes a consumer of its own that starts at the offset, and pulls from it only
 * when the queue has room. Nothing is acknowledged, so the server keeps no position that could
 * disagree with a checkpoint. Between pulls, the stream's state shows what went missing. */
#include "connect/nats/nats_client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PULL_MS = 1000,
    CONSUMER_LIFE_MS = 30000, /* without a pull */
    FAREWELL_MS = 500,
    FIRST_PULL_MESSAGES = 16,
    MAX_PULL_MESSAGES = 2048,
    PULL_BYTES = 1 << 20,
};

enum { STATUS_HEARTBEAT = 100, STATUS_EXPIRED = 408 };

#define NANOSECONDS(milliseconds) ((int64_t)(milliseconds)*1000000)

typedef struct NatsSubscriber {
    BrokerSource *source;
    BrokerOffset offset;
    BrokerOffset end;  /* of the stream, when it was last looked at */
    bool is_whole;     /* the stream has no other subjects, so every gap is a loss */
    int64_t first_gap; /* among the numbers of the messages since that look */
    int64_t gap_total;
    bool has_reported_gap, has_noted_headers;
    int pull_size;
    ByteQueue headers;

    NatsClient *client;
    NatsInbox inbox;
    char consumer[256]; /* empty while there is none */
    int max_pull_size;  /* that the server allows it */
    uint64_t delivered; /* by this consumer */
    int64_t last_pull;
} NatsSubscriber;

static void drop_consumer(NatsSubscriber *subscriber) {
    NatsClient *client = subscriber->client;
    if (subscriber->consumer[0]) {
        /* If this fails, the server drops it after its life. */
        jsOptions options;
        jsOptions_Init(&options);
        options.Wait = FAREWELL_MS;
        js_DeleteConsumer(client->jetstream, client->stream, subscriber->consumer, &options, NULL);
    }
    nats_inbox_close(client, &subscriber->inbox);
    subscriber->consumer[0] = '\0';
}

static bool make_consumer(NatsSubscriber *subscriber) {
    NatsClient *client = subscriber->client;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Description = "ensue";
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = (uint64_t)subscriber->offset.next;
    config.AckPolicy = js_AckNone;
    config.FilterSubject = subscriber->is_whole ? NULL : client->link->address.subject;
    config.InactiveThreshold = NANOSECONDS(CONSUMER_LIFE_MS);
    config.MemoryStorage = true;
    config.Replicas = 1;
    jsConsumerInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status =
        js_AddConsumer(&info, client->jetstream, client->stream, &config, NULL, &code);
    if (!nats_check(client, status, code)) {
        return false;
    }
    snprintf(subscriber->consumer, sizeof subscriber->consumer, "%s", info->Name);
    bool is_caught_up = info->NumPending == 0;
    int64_t limit = info->Config ? info->Config->MaxRequestBatch : 0;
    subscriber->max_pull_size = (int)MIN(limit > 0 ? limit : INT64_MAX, MAX_PULL_MESSAGES);
    jsConsumerInfo_Destroy(info);
    subscriber->delivered = 0;
    if (!nats_inbox_open(client, &subscriber->inbox, "")) {
        return false;
    }
    link_up(client->link);
    broker_source_set_caught_up(subscriber->source, is_caught_up);
    return true;
}

static void move_offset(NatsSubscriber *subscriber, BrokerOffset offset) {
    subscriber->offset = offset;
    broker_source_move(subscriber->source, offset);
}

static void report_loss(const NatsSubscriber *subscriber, int64_t count, int64_t first) {
    link_notice(subscriber->client->link, broker_source_name(subscriber->source),
                "%s%" PRId64 " message%s expired or %s removed unread, from sequence %" PRId64
                " on",
                subscriber->is_whole ? "" : "up to ", count, plural((uint64_t)count),
                count == 1 ? "was" : "were", first);
}

/* The first that is surely a loss is reported before a checkpoint can pass it, and others together
 * at the next look. */
static void note_gap(NatsSubscriber *subscriber, int64_t end) {
    int64_t first = subscriber->offset.next;
    if (end > first && subscriber->is_whole && !subscriber->has_reported_gap) {
        subscriber->has_reported_gap = true;
        report_loss(subscriber, end - first, first);
    } else {
        subscriber->first_gap = subscriber->gap_total == 0 ? first : subscriber->first_gap;
        subscriber->gap_total += end - first;
    }
}

/* A server may give an old stream a new date when it restarts, so the messages have a say. */
static bool was_recreated(const jsStreamInfo *info, BrokerOffset offset) {
    return info->Created > offset.time &&
           (info->State.Msgs == 0 || info->State.FirstTime > offset.time);
}

static void compare_with_offset(NatsSubscriber *subscriber, const jsStreamInfo *info) {
    const BrokerLink *link = subscriber->client->link;
    int64_t first = MAX((int64_t)info->State.FirstSeq, 1);
    BrokerOffset start = {.next = first, .time = info->Created};
    if (subscriber->gap_total > 0 && (subscriber->is_whole || subscriber->first_gap < first)) {
        report_loss(subscriber, subscriber->gap_total, subscriber->first_gap);
    }
    subscriber->gap_total = 0;
    subscriber->has_reported_gap = false;

    if (subscriber->offset.next == FROM_EARLIEST) {
        move_offset(subscriber, start);
    } else if (was_recreated(info, subscriber->offset)) {
        link_notice(link, link->shown.string,
                    "the stream was made anew, so what was unread of the old one is lost; reading "
                    "the new one from its start");
        drop_consumer(subscriber);
        move_offset(subscriber, start);
    } else if (subscriber->offset.next > subscriber->end.next) {
        link_notice(link, link->shown.string,
                    "the stream has lost its messages from sequence %" PRId64
                    " on, which were read; going on from there",
                    subscriber->end.next);
        drop_consumer(subscriber);
        move_offset(subscriber,
                    (BrokerOffset){.next = subscriber->end.next, .time = subscriber->offset.time});
    } else if (subscriber->offset.next < first) {
        report_loss(subscriber, first - subscriber->offset.next, subscriber->offset.next);
        drop_consumer(subscriber);
        move_offset(subscriber, (BrokerOffset){.next = first, .time = subscriber->offset.time});
    }
}

static bool look_at_stream(NatsSubscriber *subscriber) {
    NatsClient *client = subscriber->client;
    const char *subject = client->link->address.subject;
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetStreamInfo(&info, client->jetstream, client->stream, NULL, &code);
    if (!nats_check(client, status, code)) {
        return false;
    }
    const jsStreamConfig *config = info->Config;
    bool keeps_messages = config->Retention == js_LimitsPolicy;
    if (keeps_messages) {
        subscriber->is_whole =
            strcmp(subject, ">") == 0 || (config->SubjectsLen == 1 && config->SourcesLen == 0 &&
                                          strcmp(config->Subjects[0], subject) == 0);
        subscriber->end =
            (BrokerOffset){.next = (int64_t)info->State.LastSeq + 1, .time = info->State.LastTime};
        compare_with_offset(subscriber, info);
    } else {
        link_fail(client->link, "the stream drops messages once they are delivered, so they could "
                                "not be read again after a crash; use one with limits retention");
    }
    jsStreamInfo_Destroy(info);
    return keeps_messages;
}

/* The library allocates the lists of names and values, but not their texts. */
static natsStatus add_headers(EnsueMessage *to, ByteQueue *headers, natsMsg *from) {
    const char **names = NULL;
    int name_count = 0;
    natsStatus status = natsMsgHeader_Keys(from, &names, &name_count);
    byte_queue_clear(headers);
    for (int i = 0; status == NATS_OK && i < name_count; i++) {
        const char **values = NULL;
        int count = 0;
        status = natsMsgHeader_Values(from, names[i], &values, &count);
        for (int j = 0; status == NATS_OK && j < count; j++) {
            message_add_header(to, headers, message_part(text_of(names[i])),
                               message_part(text_of(values[j] ? values[j] : "")));
        }
        free((void *)values);
    }
    free((void *)names);
    return headers->lacks_memory ? NATS_NO_MEMORY : status;
}

static void hand_on(NatsSubscriber *subscriber, natsMsg *received, int64_t timestamp) {
    const BrokerLink *link = subscriber->client->link;
    EnsueMessage message = {.payload = message_part(nats_payload(received)),
                            .subject = message_part(text_of(natsMsg_GetSubject(received))),
                            .timestamp = timestamp,
                            .timestamp_kind = ENSUE_APPENDED};
    natsStatus status = add_headers(&message, &subscriber->headers, received);
    if (status == NATS_NO_MEMORY) {
        link_fail(subscriber->client->link, "out of memory");
    } else if (status != NATS_OK && status != NATS_NOT_FOUND && !subscriber->has_noted_headers) {
        subscriber->has_noted_headers = true;
        link_notice(link, link->shown.string,
                    "the headers of sequence %" PRId64 " are malformed, and are left out",
                    subscriber->offset.next - 1);
    }
    broker_source_put(subscriber->source, &message, subscriber->offset);
}

/* False if one went missing on the way, so that the consumer is ahead of the offset. */
static bool take_message(NatsSubscriber *subscriber, natsMsg *message) {
    jsMsgMetaData *about = NULL;
    bool is_next = natsMsg_GetMetaData(&about, message) == NATS_OK &&
                   about->Sequence.Consumer == ++subscriber->delivered;
    /* A server may start a consumer earlier than it was asked to. */
    if (is_next && (int64_t)about->Sequence.Stream >= subscriber->offset.next) {
        int64_t sequence = (int64_t)about->Sequence.Stream;
        note_gap(subscriber, sequence);
        subscriber->offset = (BrokerOffset){.next = sequence + 1,
                                            .time = MAX(about->Timestamp, subscriber->offset.time)};
        hand_on(subscriber, message, about->Timestamp);
        if (about->NumPending == 0) {
            broker_source_set_caught_up(subscriber->source, true);
        }
    }
    jsMsgMetaData_Destroy(about);
    return is_next;
}

/* After a pull that was not filled. The offset passes the messages of other subjects, since their
 * expiry would otherwise look like a loss. */
static bool confirm_end(NatsSubscriber *subscriber) {
    NatsClient *client = subscriber->client;
    if (subscriber->offset.next >= subscriber->end.next) {
        broker_source_set_caught_up(subscriber->source, true);
        return true;
    }
    jsConsumerInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetConsumerInfo(&info, client->jetstream, client->stream,
                                           subscriber->consumer, NULL, &code);
    if (!nats_check(client, status, code)) {
        return false;
    }
    if (info->Delivered.Consumer != subscriber->delivered) {
        drop_consumer(subscriber);
    } else if (info->NumPending == 0) {
        note_gap(subscriber, subscriber->end.next);
        move_offset(subscriber,
                    (BrokerOffset){.next = subscriber->end.next,
                                   .time = MAX(subscriber->end.time, subscriber->offset.time)});
        broker_source_set_caught_up(subscriber->source, true);
    }
    jsConsumerInfo_Destroy(info);
    return true;
}

static bool request_messages(NatsSubscriber *subscriber) {
    NatsClient *client = subscriber->client;
    char subject[sizeof client->stream + sizeof subscriber->consumer + 32];
    char request[128];
    subscriber->pull_size = MIN(subscriber->pull_size, subscriber->max_pull_size);
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", client->stream,
             subscriber->consumer);
    snprintf(request, sizeof request,
             "{\"batch\":%d,\"expires\":%" PRId64 ",\"idle_heartbeat\":%" PRId64 "}",
             subscriber->pull_size, NANOSECONDS(PULL_MS), NANOSECONDS(LINK_PROBE_MS));
    subscriber->last_pull = milliseconds_now();
    natsStatus status = natsConnection_PublishRequestString(client->connection, subject,
                                                            subscriber->inbox.subject, request);
    return nats_check(client, status, 0);
}

/* Of the server's own words, which have nothing to reply to; 0 for a message of the stream. */
static long status_of(natsMsg *message) {
    const char *code;
    return !natsMsg_GetReply(message) && natsMsgHeader_Get(message, "Status", &code) == NATS_OK
               ? strtol(code, NULL, 10)
               : 0;
}

/* Another consumer mends most refusals, such as one for a change of leader, but not a limit. */
static void heed_refusal(const NatsSubscriber *subscriber, natsMsg *message) {
    BrokerLink *link = subscriber->client->link;
    const char *why = NULL;
    natsMsgHeader_Get(message, "Description", &why);
    if (why && text_starts_with(text_of(why), text_of("Exceeded"))) {
        link_fail(link, "JetStream refused to deliver: %s", SHOWN(text_of(why)));
    }
    link_pause_until(link, milliseconds_now() + LINK_TICK_MS);
}

/* natsSubscription_Fetch gives nothing until it has its batch, and this hands on each at once. */
static bool pull(NatsSubscriber *subscriber) {
    if (!request_messages(subscriber)) {
        return false;
    }
    size_t bytes = 0;
    for (int count = 0; count < subscriber->pull_size;) {
        natsMsg *message = nats_inbox_next(subscriber->client, &subscriber->inbox);
        if (!message) {
            return false;
        }
        long status = status_of(message);
        bool is_refusal = status != 0 && status != STATUS_HEARTBEAT && status != STATUS_EXPIRED;
        if (is_refusal) {
            heed_refusal(subscriber, message);
        }
        bool goes_on = status == 0 ? take_message(subscriber, message) : !is_refusal;
        bytes += nats_payload(message).length;
        count += status == 0;
        natsMsg_Destroy(message);
        if (!goes_on) {
            broker_source_set_caught_up(subscriber->source, false);
            drop_consumer(subscriber);
            return true;
        }
        if (status != 0) {
            broker_source_confirm_silence(subscriber->source);
        }
        if (status == STATUS_EXPIRED) {
            return confirm_end(subscriber);
        }
    }
    size_t fitting = PULL_BYTES / (bytes / (size_t)subscriber->pull_size + 1) + 1;
    subscriber->pull_size = (int)MIN(fitting, MAX_PULL_MESSAGES);
    return true;
}

static void read_stream(NatsClient *client, void *user) {
    NatsSubscriber *subscriber = user;
    subscriber->client = client;
    bool is_well = true;
    while (is_well && link_is_running(client->link)) {
        if (!broker_source_has_room(subscriber->source)) {
            link_sleep(client->link);
            continue;
        }
        if (milliseconds_now() - subscriber->last_pull > CONSUMER_LIFE_MS / 2) {
            drop_consumer(subscriber);
        }
        is_well = look_at_stream(subscriber) &&
                  (subscriber->consumer[0] || make_consumer(subscriber)) && pull(subscriber);
    }
    drop_consumer(subscriber);
}

void nats_receive(BrokerLink *link) {
    NatsSubscriber subscriber = {.source = broker_source_of(link, 0),
                                 .pull_size = FIRST_PULL_MESSAGES};
    subscriber.offset = broker_source_first_offset(subscriber.source);
    nats_keep_connected(link, read_stream, &subscriber);
    byte_queue_free(&subscriber.headers);
}
