#include "connect/http/metrics_server.h"

#include "connect/background.h"
#include "connect/broker/broker_address.h"
#include "connect/broker/broker_fault.h"

#include <civetweb.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { ANSWER_MS = 2000 };

struct MetricsServer {
    struct mg_context *web;
    Shown first_error; /* of civetweb, while it starts */

    pthread_mutex_t lock;
    pthread_cond_t answered;
    ReadyFlag asked;
    uint64_t answer_count;
    char *metrics, *trouble;
    bool is_stopping;
};

static int respond(struct mg_connection *connection, int status, const char *body,
                   const char *ending) {
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\n%sContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
              "Content-Length: %zu\r\nCache-Control: no-store\r\nConnection: close\r\n\r\n",
              status, mg_get_response_code_text(connection, status),
              status == 405 ? "Allow: GET, HEAD\r\n" : "", strlen(body) + strlen(ending));
    if (strcmp(mg_get_request_info(connection)->request_method, "HEAD") != 0) {
        mg_printf(connection, "%s%s", body, ending);
    }
    return status;
}

/* With the lock held. Returns whether the main thread answered in time. */
static bool ask(MetricsServer *server) {
    uint64_t before = server->answer_count;
    int64_t deadline = milliseconds_now() + ANSWER_MS;
    ready_flag_set(&server->asked, true);
    while (server->answer_count == before && !server->is_stopping &&
           condition_wait_until(&server->answered, &server->lock, deadline)) {
    }
    return server->answer_count != before;
}

static int serve(struct mg_connection *connection) {
    static const char busy[] = "the engine does not answer: it is busy, or waits for its output";
    const struct mg_request_info *request = mg_get_request_info(connection);
    MetricsServer *server = request->user_data;
    const char *path = request->local_uri ? request->local_uri : "";
    bool wants_metrics = strcmp(path, "/metrics") == 0;
    if (!wants_metrics && strcmp(path, "/healthz") != 0) {
        return respond(connection, 404, "there are only /metrics and /healthz", "\n");
    }
    if (strcmp(request->request_method, "GET") != 0 &&
        strcmp(request->request_method, "HEAD") != 0) {
        return respond(connection, 405, "use GET", "\n");
    }
    pthread_mutex_lock(&server->lock);
    const char *trouble = ask(server) ? server->trouble : busy;
    bool is_well = wants_metrics ? server->metrics != NULL : !trouble;
    /* It is copied so that a slow client does not hold the lock. */
    char *body = strdup(!is_well        ? (trouble ? trouble : busy)
                        : wants_metrics ? server->metrics
                                        : "ok");
    pthread_mutex_unlock(&server->lock);
    int status =
        body ? respond(connection, is_well ? 200 : 503, body, is_well && wants_metrics ? "" : "\n")
             : respond(connection, 503, "out of memory", "\n");
    free(body);
    return status;
}

static int on_log(const struct mg_connection *connection, const char *message) {
    MetricsServer *server = mg_get_user_data(mg_get_context(connection));
    pthread_mutex_lock(&server->lock);
    if (!server->first_error.string[0]) {
        server->first_error = text_shown(text_of(message));
    }
    pthread_mutex_unlock(&server->lock);
    return true;
}

static bool listen_at(MetricsServer *server, const Host *host, BrokerFault *fault) {
    char place[sizeof host->name + 16];
    snprintf(place, sizeof place, "%s:%d", host->name, host->port);
    const char *options[] = {"listening_ports",    place,  "num_threads", "4",
                             "request_timeout_ms", "5000", NULL};
    struct mg_callbacks callbacks = {.begin_request = serve, .log_message = on_log};
    sigset_t before = signals_block();
    server->web = mg_start(&callbacks, server, options);
    signals_restore(&before);
    return server->web || fault_of_running(fault, "cannot serve metrics at %s: %s", place,
                                           server->first_error.string);
}

MetricsServer *metrics_server_start(const char *place, BrokerFault *fault) {
    Host host;
    char full[sizeof host.name + 16];
    snprintf(full, sizeof full, "%s%s", strchr(place, ':') ? "" : "127.0.0.1:", place);
    if (!host_parse(text_of(full), &host) || host.port == 0) {
        fault_of_usage(fault, "--metrics takes [HOST:]PORT, such as 9464 or 0.0.0.0:9464, not '%s'",
                       SHOWN(text_of(place)));
        return NULL;
    }
    MetricsServer *server = calloc(1, sizeof *server);
    if (!server) {
        fault_of_running(fault, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->answered, NULL);
    mg_init_library(0);
    if (!ready_flag_open(&server->asked)) {
        fault_of_running(fault, "cannot serve metrics: %s", strerror(errno));
    } else if (listen_at(server, &host, fault)) {
        return server;
    }
    metrics_server_stop(server);
    return NULL;
}

static void *free_server(void *argument) {
    MetricsServer *server = argument;
    if (server->web) {
        mg_stop(server->web);
    }
    mg_exit_library();
    ready_flag_close(&server->asked);
    pthread_cond_destroy(&server->answered);
    pthread_mutex_destroy(&server->lock);
    free(server->metrics);
    free(server->trouble);
    free(server);
    return NULL;
}

/* civetweb takes up to two seconds to notice, which the end of a run should not wait for. */
void metrics_server_stop(MetricsServer *server) {
    if (!server) {
        return;
    }
    pthread_mutex_lock(&server->lock);
    server->is_stopping = true;
    pthread_cond_broadcast(&server->answered);
    pthread_mutex_unlock(&server->lock);
    pthread_t thread;
    if (server->web && pthread_create(&thread, NULL, free_server, server) == 0) {
        pthread_detach(thread);
    } else {
        free_server(server);
    }
}

int metrics_server_descriptor(const MetricsServer *server) {
    return server->asked.descriptor;
}

bool metrics_server_is_asked(const MetricsServer *server) {
    return server->asked.is_raised;
}

/* For lack of memory there is no answer, which the request takes for trouble. */
void metrics_server_answer(MetricsServer *server, const char *metrics, const char *trouble) {
    pthread_mutex_lock(&server->lock);
    free(server->metrics);
    free(server->trouble);
    server->metrics = strdup(metrics);
    server->trouble = trouble ? strdup(trouble) : NULL;
    server->answer_count += server->metrics && (server->trouble || !trouble);
    ready_flag_set(&server->asked, false);
    pthread_cond_broadcast(&server->answered);
    pthread_mutex_unlock(&server->lock);
}
