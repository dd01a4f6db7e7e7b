/* Reads a JetStream stream by sequence number.
 *
 * Each connection makes a consumer of its own that starts at the mark, and pulls from it only when
 * the queue has room. Nothing is acknowledged, so the server keeps no position that could disagree
 * with a checkpoint. Between pulls, the stream's state shows what went missing. */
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

typedef struct Reading {
    BrokerSource *source;
    Mark mark;
    Mark end;          /* of the stream, when it was last looked at */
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
} Reading;

static void drop_consumer(Reading *reading) {
    NatsClient *client = reading->client;
    if (reading->consumer[0]) {
        /* If this fails, the server drops it after its life. */
        jsOptions options;
        jsOptions_Init(&options);
        options.Wait = FAREWELL_MS;
        js_DeleteConsumer(client->jetstream, client->stream, reading->consumer, &options, NULL);
    }
    nats_inbox_close(client, &reading->inbox);
    reading->consumer[0] = '\0';
}

static bool make_consumer(Reading *reading) {
    NatsClient *client = reading->client;
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Description = "ensue";
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = (uint64_t)reading->mark.next;
    config.AckPolicy = js_AckNone;
    config.FilterSubject = reading->is_whole ? NULL : client->link->address.subject;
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
    snprintf(reading->consumer, sizeof reading->consumer, "%s", info->Name);
    bool is_caught_up = info->NumPending == 0;
    jsConsumerInfo_Destroy(info);
    reading->delivered = 0;
    if (!nats_inbox_open(client, &reading->inbox, "")) {
        return false;
    }
    link_up(client->link);
    broker_source_set_caught_up(reading->source, is_caught_up);
    return true;
}

static void move_mark(Reading *reading, Mark mark) {
    reading->mark = mark;
    broker_source_put(reading->source, text_of(""), mark, false);
}

static void report_loss(const Reading *reading, int64_t count, int64_t first) {
    link_notice(reading->client->link, broker_source_name(reading->source),
                "%s%" PRId64 " message%s expired or %s removed unread, from sequence %" PRId64
                " on",
                reading->is_whole ? "" : "up to ", count, plural((uint64_t)count),
                count == 1 ? "was" : "were", first);
}

/* The first that is surely a loss is reported before a checkpoint can pass it, and others together
 * at the next look. */
static void note_gap(Reading *reading, int64_t end) {
    int64_t first = reading->mark.next;
    if (end > first && reading->is_whole && !reading->has_reported_gap) {
        reading->has_reported_gap = true;
        report_loss(reading, end - first, first);
    } else {
        reading->first_gap = reading->gap_total == 0 ? first : reading->first_gap;
        reading->gap_total += end - first;
    }
}

/* A server may give an old stream a new date when it restarts, so the messages have a say. */
static bool was_recreated(const jsStreamInfo *info, Mark mark) {
    return info->Created > mark.time &&
           (info->State.Msgs == 0 || info->State.FirstTime > mark.time);
}

static void compare_with_mark(Reading *reading, const jsStreamInfo *info) {
    const Link *link = reading->client->link;
    int64_t first = MAX((int64_t)info->State.FirstSeq, 1);
    Mark start = {first, info->Created};
    if (reading->gap_total > 0 && (reading->is_whole || reading->first_gap < first)) {
        report_loss(reading, reading->gap_total, reading->first_gap);
    }
    reading->gap_total = 0;
    reading->has_reported_gap = false;

    if (reading->mark.next == FROM_EARLIEST) {
        move_mark(reading, start);
    } else if (was_recreated(info, reading->mark)) {
        link_notice(link, link->shown.string,
                    "the stream was made anew, so what was unread of the old one is lost; reading "
                    "the new one from its start");
        drop_consumer(reading);
        move_mark(reading, start);
    } else if (reading->mark.next > reading->end.next) {
        link_notice(link, link->shown.string,
                    "the stream has lost its messages from sequence %" PRId64
                    " on, which were read; going on from there",
                    reading->end.next);
        drop_consumer(reading);
        move_mark(reading, (Mark){reading->end.next, reading->mark.time});
    } else if (reading->mark.next < first) {
        report_loss(reading, first - reading->mark.next, reading->mark.next);
        drop_consumer(reading);
        move_mark(reading, (Mark){first, reading->mark.time});
    }
}

static bool look_at_stream(Reading *reading) {
    NatsClient *client = reading->client;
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
        reading->is_whole =
            strcmp(subject, ">") == 0 || (config->SubjectsLen == 1 && config->SourcesLen == 0 &&
                                          strcmp(config->Subjects[0], subject) == 0);
        reading->end = (Mark){(int64_t)info->State.LastSeq + 1, info->State.LastTime};
        compare_with_mark(reading, info);
    } else {
        link_fail(client->link, "the stream drops messages once they are delivered, so they could "
                                "not be read again after a crash; use one with limits retention");
    }
    jsStreamInfo_Destroy(info);
    return keeps_messages;
}

/* False if one went missing on the way, so that the consumer is ahead of the mark. */
static bool take_message(Reading *reading, natsMsg *message) {
    jsMsgMetaData *about = NULL;
    bool is_next = natsMsg_GetMetaData(&about, message) == NATS_OK &&
                   about->Sequence.Consumer == ++reading->delivered;
    /* A server may start a consumer earlier than it was asked to. */
    if (is_next && (int64_t)about->Sequence.Stream >= reading->mark.next) {
        int64_t sequence = (int64_t)about->Sequence.Stream;
        note_gap(reading, sequence);
        reading->mark = (Mark){sequence + 1, MAX(about->Timestamp, reading->mark.time)};
        broker_source_put(reading->source, nats_payload(message), reading->mark,
                          about->NumPending == 0);
    }
    jsMsgMetaData_Destroy(about);
    return is_next;
}

/* After a pull that was not filled. The mark passes the messages of other subjects, since their
 * expiry would otherwise look like a loss. */
static bool confirm_end(Reading *reading) {
    NatsClient *client = reading->client;
    if (reading->mark.next >= reading->end.next) {
        broker_source_set_caught_up(reading->source, true);
        return true;
    }
    jsConsumerInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetConsumerInfo(&info, client->jetstream, client->stream,
                                           reading->consumer, NULL, &code);
    if (!nats_check(client, status, code)) {
        return false;
    }
    if (info->Delivered.Consumer != reading->delivered) {
        drop_consumer(reading);
    } else if (info->NumPending == 0) {
        note_gap(reading, reading->end.next);
        reading->mark = (Mark){reading->end.next, MAX(reading->end.time, reading->mark.time)};
        broker_source_put(reading->source, text_of(""), reading->mark, true);
    }
    jsConsumerInfo_Destroy(info);
    return true;
}

/* natsSubscription_Fetch gives nothing until it has its batch, and this hands on each at once. */
static bool pull(Reading *reading) {
    NatsClient *client = reading->client;
    char subject[sizeof client->stream + sizeof reading->consumer + 32];
    char request[64];
    snprintf(subject, sizeof subject, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", client->stream,
             reading->consumer);
    snprintf(request, sizeof request, "{\"batch\":%d,\"expires\":%" PRId64 "}", reading->pull_size,
             NANOSECONDS(PULL_MS));
    reading->last_pull = milliseconds_now();
    natsStatus status = natsConnection_PublishRequestString(client->connection, subject,
                                                            reading->inbox.subject, request);
    if (!nats_check(client, status, 0)) {
        return false;
    }
    size_t bytes = 0;
    for (int count = 0; count < reading->pull_size; count++) {
        natsMsg *message = nats_inbox_next(client, &reading->inbox);
        if (!message) {
            return false;
        }
        /* The server's own words have nothing to reply to. */
        const char *code = "";
        bool has_expired = !natsMsg_GetReply(message) &&
                           natsMsgHeader_Get(message, "Status", &code) == NATS_OK &&
                           strcmp(code, "408") == 0;
        bool is_taken = !has_expired && take_message(reading, message);
        bytes += nats_payload(message).length;
        natsMsg_Destroy(message);
        if (has_expired) {
            return confirm_end(reading);
        }
        if (!is_taken) {
            broker_source_set_caught_up(reading->source, false);
            drop_consumer(reading);
            return true;
        }
    }
    size_t fitting = PULL_BYTES / (bytes / (size_t)reading->pull_size + 1) + 1;
    reading->pull_size = (int)MIN(fitting, MAX_PULL_MESSAGES);
    return true;
}

static void read_stream(NatsClient *client, void *user) {
    Reading *reading = user;
    reading->client = client;
    bool is_well = true;
    while (is_well && link_goes_on(client->link)) {
        if (!broker_source_has_room(reading->source)) {
            link_rest(client->link);
            continue;
        }
        if (milliseconds_now() - reading->last_pull > CONSUMER_LIFE_MS / 2) {
            drop_consumer(reading);
        }
        is_well = look_at_stream(reading) && (reading->consumer[0] || make_consumer(reading)) &&
                  pull(reading);
    }
    drop_consumer(reading);
}

void nats_receive(Link *link) {
    Reading reading = {.source = broker_source_of(link, 0), .pull_size = FIRST_PULL_MESSAGES};
    reading.mark = broker_source_first_offset(reading.source);
    nats_keep_connected(link, read_stream, &reading);
}
