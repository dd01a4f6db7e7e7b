/* Serves /metrics and /healthz on threads of its own. The engine belongs to the main thread, so a
 * request wakes that, and waits a little for its answer. */
#ifndef CONNECT_HTTP_METRICS_SERVER_H
#define CONNECT_HTTP_METRICS_SERVER_H

#include "connect/broker/broker.h"

typedef struct MetricsServer MetricsServer;

/* `place` is [HOST:]PORT, and the host is loopback by default. Null after a fault. */
MetricsServer *metrics_server_start(const char *place, BrokerFault *fault);
void metrics_server_stop(MetricsServer *server);

/* Is readable, for poll, while a request waits. */
int metrics_server_descriptor(const MetricsServer *server);
bool metrics_server_is_asked(const MetricsServer *server); /* the same, without a system call */

/* `trouble` is null if all is well, and otherwise /healthz gives it with the status 503. It also
 * does so if no answer comes, and /metrics then gives the last that did. */
void metrics_server_answer(MetricsServer *server, const char *metrics, const char *trouble);

#endif
