#include "connect/broker/broker_fault.h"

#include <stdarg.h>
#include <stdio.h>

bool fault_of_usage(BrokerFault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    fault->is_usage = true;
    return false;
}

bool fault_of_running(BrokerFault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    fault->is_usage = false;
    return false;
}
