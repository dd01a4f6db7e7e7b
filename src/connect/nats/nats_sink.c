/* Publishes rows to a JetStream stream, many at a time.
 *
 * After any trouble the oldest row goes alone, and the rest follow only once it is stored. Each row
 * has an id, by which the server drops one that it had stored but could not acknowledge. */
#include "connect/nats/nats_client.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ID_SIZE = 48 };

static const char over_stream_limit[] = "it is larger than the stream's max_msg_size";

typedef struct NatsPublisher {
    BrokerSink *sink;
    uint64_t run;
    bool is_troubled; /* the last row that went alone was not stored */
} NatsPublisher;

static void write_id(const NatsPublisher *publisher, uint64_t number, char id[ID_SIZE]) {
    snprintf(id, ID_SIZE, "%016" PRIx64 "-%" PRIu64, publisher->run, number);
}

static bool send_first(NatsClient *client, NatsPublisher *publisher, PendingRows rows) {
    char id[ID_SIZE];
    write_id(publisher, rows.first_number, id);
    jsPubOptions options;
    jsPubOptions_Init(&options);
    options.MsgId = id;
    jsErrCode code = 0;
    const OutgoingRow *row = rows.items;
    natsStatus status = js_Publish(NULL, client->jetstream, row->topic, row->body.bytes,
                                   (int)row->body.length, &options, &code);
    if (status == NATS_MAX_PAYLOAD || code == JSStreamMessageExceedsMaximumErr) {
        broker_sink_refuse(publisher->sink, 0,
                           code ? over_stream_limit : "it is larger than the server's max_payload");
        status = NATS_OK;
    }
    publisher->is_troubled = !nats_check(client, status, code);
    if (!publisher->is_troubled) {
        link_up(client->link);
        broker_sink_acknowledge(publisher->sink, 1);
    }
    return !publisher->is_troubled;
}

static natsStatus publish(NatsClient *client, const NatsPublisher *publisher,
                          const NatsInbox *inbox, const OutgoingRow *row, uint64_t number) {
    char id[ID_SIZE];
    char reply[sizeof inbox->subject + 24];
    write_id(publisher, number, id);
    snprintf(reply, sizeof reply, "%s.%" PRIu64, inbox->subject, number);
    natsMsg *message = NULL;
    natsStatus status =
        natsMsg_Create(&message, row->topic, reply, row->body.bytes, (int)row->body.length);
    if (status == NATS_OK) {
        status = natsMsgHeader_Set(message, "Nats-Msg-Id", id);
    }
    if (status == NATS_OK) {
        status = natsConnection_PublishMsg(client->connection, message);
    }
    natsMsg_Destroy(message);
    return status;
}

/* Gives false if the connection is of no more use. `*stored` counts the leading rows that were. */
static bool send_all(NatsClient *client, const NatsPublisher *publisher, NatsInbox *inbox,
                     PendingRows rows, size_t *stored) {
    for (size_t i = 0; i < rows.count; i++) {
        natsStatus status =
            publish(client, publisher, inbox, &rows.items[i], rows.first_number + i);
        if (status == NATS_MAX_PAYLOAD) {
            rows.count = i; /* it goes alone, and is refused then */
        } else if (!nats_check(client, status, 0)) {
            return false;
        }
    }
    bool is_overtaken = false;
    for (size_t i = 0; i < rows.count; i++) {
        natsMsg *answer = nats_inbox_next(client, inbox);
        if (!answer) {
            return false;
        }
        const char *number = strrchr(natsMsg_GetSubject(answer), '.') + 1;
        Text text = nats_payload(answer);
        bool is_stored =
            text_find(text, text_of("\"seq\"")) && !text_find(text, text_of("\"error\":"));
        bool is_next = strtoull(number, NULL, 10) == rows.first_number + *stored;
        static_assert(JSStreamMessageExceedsMaximumErr == 10054, "as in the answer");
        if (is_next && text_find(text, text_of("\"err_code\":10054"))) {
            broker_sink_refuse(publisher->sink, (*stored)++, over_stream_limit);
        } else if (is_next && is_stored) {
            ++*stored;
        } else if (is_stored && !is_overtaken) {
            is_overtaken = true;
            link_notice(
                client->link, client->link->shown.string,
                "the stream did not take a row but took later ones, so they are not in order");
        }
        natsMsg_Destroy(answer);
    }
    return true;
}

/* Gives false if the connection is of no more use. */
static bool ask_if_held(NatsClient *client, const char *subject, bool *is_held) {
    jsOptions options;
    jsOptions_Init(&options);
    options.Stream.Info.SubjectsFilter = subject;
    jsStreamNamesList *names = NULL;
    jsErrCode code = 0;
    natsStatus status = js_StreamNames(&names, client->jetstream, &options, &code);
    *is_held = names && names->Count > 0;
    jsStreamNamesList_Destroy(names);
    return status == NATS_NOT_FOUND || nats_check(client, status, code);
}

static bool send_first_if_held(NatsClient *client, NatsPublisher *publisher, PendingRows rows) {
    bool is_held;
    if (!ask_if_held(client, rows.items->topic, &is_held)) {
        return false;
    }
    if (is_held) {
        return send_first(client, publisher, rows);
    }
    char cause[MAX_SUBJECT_LENGTH + 32];
    snprintf(cause, sizeof cause, "no stream holds the subject %s", rows.items->topic);
    broker_sink_refuse(publisher->sink, 0, cause);
    broker_sink_acknowledge(publisher->sink, 1);
    return true;
}

static void send_rows(NatsClient *client, void *user) {
    NatsPublisher *publisher = user;
    NatsInbox inbox;
    bool is_well = nats_inbox_open(client, &inbox, ".*");
    /* For a template the address has random words, which only a stream's wildcard can match. */
    bool are_all_held = true;
    is_well = is_well && (!client->link->form.topic ||
                          ask_if_held(client, client->link->address.subject, &are_all_held));
    bool goes_alone = true;
    if (is_well && !publisher->is_troubled) {
        link_up(client->link);
    }
    while (is_well && link_is_running(client->link)) {
        PendingRows rows = broker_sink_rows(publisher->sink);
        if (rows.count == 0) {
            is_well = !natsConnection_IsClosed(client->connection) ||
                      nats_check(client, NATS_CONNECTION_CLOSED, 0);
        } else if (!are_all_held) {
            is_well = send_first_if_held(client, publisher, rows);
        } else if (goes_alone) {
            is_well = send_first(client, publisher, rows);
            goes_alone = false;
        } else {
            size_t stored = 0;
            is_well = send_all(client, publisher, &inbox, rows, &stored);
            broker_sink_acknowledge(publisher->sink, stored);
            goes_alone = stored < rows.count;
        }
    }
    nats_inbox_close(client, &inbox);
}

void nats_send(BrokerLink *link, BrokerSink *sink) {
    NatsPublisher publisher = {.sink = sink, .run = random_number()};
    nats_keep_connected(link, send_rows, &publisher);
}
