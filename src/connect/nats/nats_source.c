/* Reads a JetStream stream by sequence number.
 *
 * Each connection makes a consumer of its own that starts at the offset, and pulls from it only
 * when the queue has room. Nothing is acknowledged, so the server keeps no position that could
 * disagree with a checkpoint. Between pulls, the stream's state shows what went missing. */
#include "connect/nats/nats_client.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PULL_MS = 1000,
    CONSUMER_LIFE_MS = 30000, /* without a pull */
    FAREWELL_MS = 500,
    FIRST_PULL_MESSAGES = 16,
    MAX_PULL_MESSAGES = 2048,
    PULL_BYTES = 1 << 20,
};

#define NANOSECONDS(milliseconds) ((int64_t)(milliseconds)*1000000)

typedef struct NatsSubscriber {
    BrokerSource *source;
    BrokerOffset offset;
    BrokerOffset end;  /* of the stream, when it was last looked at */
    bool is_whole;     /* the stream has no other subjects, so every gap is a loss */
    int64_t first_gap; /* among the numbers of the messages since that look */
    int64_t gap_total;
    bool has_reported_gap;
    int pull_size;

    NatsClient *client;
    NatsInbox inbox;
    char consumer[256]; /* empty while there is none */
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
    broker_source_put(subscriber->source, text_of(""), offset, false);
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
    BrokerOffset start = {first, info->Created};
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
        move_offset(subscriber, (BrokerOffset){subscriber->end.next, subscriber->offset.time});
    } else if (subscriber->offset.next < first) {
        report_loss(subscriber, first - subscriber->offset.next, subscriber->offset.next);
        drop_consumer(subscriber);
        move_offset(subscriber, (BrokerOffset){first, subscriber->offset.time});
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
        subscriber->end = (BrokerOffset){(int64_t)info->State.LastSeq + 1, info->State.LastTime};
        compare_with_offset(subscriber, info);
    } else {
        link_fail(client->link, "the stream drops messages once they are delivered, so they could "
                                "not be read again after a crash; use one with limits retention");
    }
    jsStreamInfo_Destroy(info);
    return keeps_messages;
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
        subscriber->offset =
            (BrokerOffset){sequence + 1, MAX(about->Timestamp, subscriber->offset.time)};
        broker_source_put(subscriber->source, nats_payload(message), subscriber->offset,
                          about->NumPending == 0);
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
        subscriber->offset = (BrokerOffset){subscriber->end.next,
                                            MAX(subscriber->end.time, subscriber->offset.time)};
        broker_source_put(subscriber->source, text_of(""), subscriber->offset, true);
    }
    jsConsumerInfo_Destroy(info);
    return true;
}

/* natsSubscription_Fetch gives nothing until it has its batch, and this hands on each at once. */
static bool pull(NatsSubscriber *subscriber) {
    NatsClient *client = subscriber->client;
    char subject[sizeof client->stream + sizeof subscriber->consumer + 32];
    char request[64];
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", client->stream,
             subscriber->consumer);
    snprintf(request, sizeof request, "{\"batch\":%d,\"expires\":%" PRId64 "}",
             subscriber->pull_size, NANOSECONDS(PULL_MS));
    subscriber->last_pull = milliseconds_now();
    natsStatus status = natsConnection_PublishRequestString(client->connection, subject,
                                                            subscriber->inbox.subject, request);
    if (!nats_check(client, status, 0)) {
        return false;
    }
    size_t bytes = 0;
    for (int count = 0; count < subscriber->pull_size; count++) {
        natsMsg *message = nats_inbox_next(client, &subscriber->inbox);
        if (!message) {
            return false;
        }
        /* The server's own words have nothing to reply to. */
        const char *code = "";
        bool has_expired = !natsMsg_GetReply(message) &&
                           natsMsgHeader_Get(message, "Status", &code) == NATS_OK &&
                           strcmp(code, "408") == 0;
        bool is_taken = !has_expired && take_message(subscriber, message);
        bytes += nats_payload(message).length;
        natsMsg_Destroy(message);
        if (has_expired) {
            return confirm_end(subscriber);
        }
        if (!is_taken) {
            broker_source_set_caught_up(subscriber->source, false);
            drop_consumer(subscriber);
            return true;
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
}
