#ifndef CONNECT_BROKER_BROKER_FAULT_H
#define CONNECT_BROKER_BROKER_FAULT_H

#include "connect/broker/broker.h"

/* Both fill in the fault and return false. */
bool fault_of_usage(BrokerFault *fault, const char *format, ...) PRINTF_LIKE(2, 3);
bool fault_of_running(BrokerFault *fault, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
