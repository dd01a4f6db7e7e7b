#ifndef CONNECT_HTTP_WEBHOOK_SINK_H
#define CONNECT_HTTP_WEBHOOK_SINK_H

#include "connect/broker/broker_adapter.h"
#include "connect/http/curl_library.h"

void webhook_send(BrokerLink *link, BrokerSink *sink);

#endif
