/* An http:// or https:// address as a sink, which posts each row. */
#ifndef CONNECT_HTTP_WEBHOOK_H
#define CONNECT_HTTP_WEBHOOK_H

#include "connect/broker/broker_link.h"

/* Gives the link its adapter, its settings and its URL. */
bool webhook_set_up(BrokerLink *link, const BrokerSetup *setup, BrokerFault *fault);

#endif
