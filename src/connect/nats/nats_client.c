#include "connect/nats/nats_client.h"

#include <inttypes.h>
#include <stdio.h>

enum { PING_INTERVAL_MS = 5000, FLUSH_MS = 1000 };

static const char *check_subject(const char *subject, bool is_sink) {
    Text token;
    for (Text rest = text_of(subject); text_split(&rest, '.', &token);) {
        if (token.length == 0 || strpbrk(subject, " \t\r\n") ||
            (text_is(token, ">") && rest.bytes)) {
            return "a subject is made of words with dots between, and > can only be the last";
        }
        if (is_sink && (text_is(token, "*") || text_is(token, ">"))) {
            return "rows cannot be sent to a subject with a wildcard";
        }
    }
    return NULL;
}

const BrokerAdapter nats_adapter = {4222, 4222, check_subject, NULL, nats_receive, nats_send};

/* The library's words for this thread's last error, without the place in its source. */
static Shown last_error(natsStatus status) {
    natsStatus last;
    const char *text = nats_GetLastError(&last);
    const char *after_place = text && text[0] == '(' ? strstr(text, "): ") : NULL;
    text = after_place ? after_place + strlen("): ") : text;
    return text_shown(text_of(text && *text && last == status ? text : natsStatus_GetText(status)));
}

static bool is_passing(jsErrCode code) {
    return code == 0 || code == JSClusterNotAvailErr || code == JSClusterNotLeaderErr ||
           code == JSClusterNoPeersErr || code == JSStreamOfflineErr ||
           code == JSStreamNotFoundErr || code == JSConsumerNotFoundErr ||
           code == JSInsufficientResourcesErr || code == JSStreamStoreFailedErr;
}

/* The server says so apart from the request that it refused, which just gets no answer. */
static bool is_forbidden(NatsClient *client) {
    const char *text = NULL;
    if (!client->connection ||
        natsConnection_GetLastError(client->connection, &text) != NATS_NOT_PERMITTED) {
        return false;
    }
    link_fail(client->link, "the user lacks a permission: %s", SHOWN(text_of(text)));
    return true;
}

/* In TLS 1.3 that comes after the handshake, and the library only says that its first ping got no
 * answer. Once might be a server that is shutting down. */
static bool has_refused_certificate(const BrokerLink *link, const char *why) {
    return link->settings.uses_tls && !link->was_ever_up && link->failed_tries > 0 &&
           strstr(why, "'PONG', got ''");
}

bool nats_check(NatsClient *client, natsStatus status, jsErrCode code) {
    if (status == NATS_OK) {
        return true;
    }
    BrokerLink *link = client->link;
    Shown why = last_error(status);
    if (is_forbidden(client)) {
        return false;
    }
    if (status == NATS_CONNECTION_AUTH_FAILED ||
        strcasestr(why.string, "authorization violation")) {
        link_fail(link, "the server refused the credentials; check nats.user and nats.password, "
                        "nats.token or nats.credentials_file");
    } else if (status == NATS_SECURE_CONNECTION_REQUIRED ||
               status == NATS_SECURE_CONNECTION_WANTED) {
        link_fail(link, "the server %s TLS; check nats.tls",
                  status == NATS_SECURE_CONNECTION_WANTED ? "does not offer" : "requires");
    } else if (status == NATS_SSL_ERROR && (!link->was_ever_up || strstr(why.string, "cert"))) {
        link_fail(link, "TLS failed; check the certificates: %s", why.string);
    } else if (has_refused_certificate(link, why.string)) {
        link_fail(link, "TLS failed: the server hangs up after the handshake, as it does on a "
                        "client's certificate that it refuses; check nats.cert_file");
    } else if (code == JSNotEnabledErr || code == JSNotEnabledForAccountErr ||
               (status == NATS_NO_RESPONDERS && !link->was_ever_up)) {
        link_fail(link, "the server has no JetStream for this user; start it with -js");
    } else if (!is_passing(code)) {
        link_fail(link, "JetStream refused: %s", why.string);
    } else {
        link_down(link, why.string);
    }
    return false;
}

/* Without a handler, the library prints these. is_forbidden finds the one that matters. */
static void leave_error(natsConnection *connection, natsSubscription *subscription,
                        natsStatus status, void *user) {
    (void)connection, (void)subscription, (void)status, (void)user;
}

static natsStatus set_security(natsOptions *options, const BrokerSettings *settings) {
    char *const *values = settings->values;
    natsStatus status = settings->uses_tls ? natsOptions_SetSecure(options, true) : NATS_OK;
    if (status == NATS_OK && values[SETTING_CA_FILE]) {
        status = natsOptions_LoadCATrustedCertificates(options, values[SETTING_CA_FILE]);
    }
    if (status == NATS_OK && values[SETTING_CERT_FILE]) {
        status = natsOptions_LoadCertificatesChain(options, values[SETTING_CERT_FILE],
                                                   values[SETTING_KEY_FILE]);
    }
    if (status == NATS_OK && values[SETTING_USER]) {
        status = natsOptions_SetUserInfo(options, values[SETTING_USER], values[SETTING_PASSWORD]);
    }
    if (status == NATS_OK && values[SETTING_TOKEN]) {
        status = natsOptions_SetToken(options, values[SETTING_TOKEN]);
    }
    if (status == NATS_OK && values[SETTING_CREDENTIALS_FILE]) {
        status = natsOptions_SetUserCredentialsFromFiles(options, values[SETTING_CREDENTIALS_FILE],
                                                         NULL);
    }
    return status;
}

static natsOptions *make_options(BrokerLink *link) {
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    if (status == NATS_OK) {
        natsOptions_SetName(options, "ensue");
        natsOptions_SetAllowReconnect(options, false);
        natsOptions_SetFailRequestsOnDisconnect(options, true);
        natsOptions_SetTimeout(options, LINK_TIMEOUT_MS);
        natsOptions_SetWriteDeadline(options, LINK_TIMEOUT_MS);
        natsOptions_SetPingInterval(options, PING_INTERVAL_MS);
        natsOptions_SetErrorHandler(options, leave_error, NULL);
        status = set_security(options, &link->settings);
    }
    if (status != NATS_OK) {
        link_refuse(link, "cannot use the settings: %s", last_error(status).string);
        natsOptions_Destroy(options);
        return NULL;
    }
    return options;
}

static bool connect_client(NatsClient *client, natsOptions *options) {
    Host host = link_host(client->link);
    char url[sizeof host.name + 32];
    snprintf(url, sizeof url, "nats://%s:%d", host.name, host.port);
    return nats_check(client, natsOptions_SetURL(options, url), 0) &&
           nats_check(client, natsConnection_Connect(&client->connection, options), 0) &&
           nats_check(client,
                      natsConnection_JetStream(&client->jetstream, client->connection, NULL), 0);
}

static bool find_stream(NatsClient *client) {
    BrokerLink *link = client->link;
    jsOptions options;
    jsOptions_Init(&options);
    options.Stream.Info.SubjectsFilter =
        link->form.topic ? link->form.filter : link->address.subject;
    jsStreamNamesList *names = NULL;
    jsErrCode code = 0;
    natsStatus status = js_StreamNames(&names, client->jetstream, &options, &code);
    if (status != NATS_NOT_FOUND && !nats_check(client, status, code)) {
        return false;
    }
    /* Rows that name their subjects may go to several streams. */
    int count = !names ? 0 : link->form.topic ? MIN(names->Count, 1) : names->Count;
    if (count == 1) {
        snprintf(client->stream, sizeof client->stream, "%s", names->List[0]);
    } else if (count > 1) {
        link_fail(link, "the subject spans %d streams; give an address for each", count);
    } else if (link->was_ever_up) {
        link_down(link, "the stream is gone");
    } else {
        link_fail(link, "no JetStream stream holds this subject; create one first");
    }
    jsStreamNamesList_Destroy(names);
    return count == 1;
}

void nats_keep_connected(BrokerLink *link, void (*work)(NatsClient *client, void *user),
                         void *user) {
    natsOptions *options = make_options(link);
    while (link_is_running(link)) {
        NatsClient client = {.link = link};
        if (connect_client(&client, options) && find_stream(&client)) {
            work(&client, user);
        }
        jsCtx_Destroy(client.jetstream);
        natsConnection_Destroy(client.connection);
        link_back_off(link);
    }
    natsOptions_Destroy(options);
    nats_ReleaseThreadMemory();
}

bool nats_inbox_open(NatsClient *client, NatsInbox *inbox, const char *suffix) {
    char pattern[sizeof inbox->subject + 8];
    snprintf(inbox->subject, sizeof inbox->subject, "_INBOX.%016" PRIx64 "%016" PRIx64,
             random_number(), random_number());
    snprintf(pattern, sizeof pattern, "%s%s", inbox->subject, suffix);
    inbox->subscription = NULL;
    natsStatus status =
        natsConnection_SubscribeSync(&inbox->subscription, client->connection, pattern);
    /* Only what was asked for comes, and past a limit the library would drop it. */
    return nats_check(client, status, 0) &&
           nats_check(client, natsSubscription_SetPendingLimits(inbox->subscription, -1, -1), 0);
}

/* libnats 3.4 crashes if a subscription is freed while its reading thread has a message for it.
 * That thread is past any such once it has read the answer to a ping, or has been ended. */
void nats_inbox_close(NatsClient *client, NatsInbox *inbox) {
    if (!inbox->subscription) {
        return;
    }
    if (natsSubscription_Unsubscribe(inbox->subscription) != NATS_OK ||
        natsConnection_FlushTimeout(client->connection, FLUSH_MS) != NATS_OK) {
        natsConnection_Close(client->connection);
    }
    natsSubscription_Destroy(inbox->subscription);
    inbox->subscription = NULL;
}

natsMsg *nats_inbox_next(NatsClient *client, NatsInbox *inbox) {
    for (int waited = 0; waited < LINK_TIMEOUT_MS; waited += LINK_TICK_MS) {
        natsMsg *message = NULL;
        natsStatus status = natsSubscription_NextMsg(&message, inbox->subscription, LINK_TICK_MS);
        if (status != NATS_TIMEOUT) {
            return nats_check(client, status, 0) ? message : NULL;
        }
        if (is_forbidden(client) || !link_is_running(client->link)) {
            return NULL;
        }
    }
    link_down(client->link, "the server does not answer");
    return NULL;
}
