/* Takes the place of metrics_server.c in a build without civetweb. */
#include "connect/broker/broker_fault.h"
#include "connect/http/metrics_server.h"

MetricsServer *metrics_server_start(const char *place, BrokerFault *fault) {
    (void)place;
    fault_of_usage(fault,
                   "this ensue was built without --metrics; build it with -DENSUE_METRICS=ON");
    return NULL;
}

void metrics_server_stop(MetricsServer *server) {
    (void)server;
}

int metrics_server_descriptor(const MetricsServer *server) {
    (void)server;
    return -1;
}

bool metrics_server_is_asked(const MetricsServer *server) {
    (void)server;
    return false;
}

void metrics_server_answer(MetricsServer *server, const char *metrics, const char *trouble) {
    (void)server, (void)metrics, (void)trouble;
}
