/* In place of webhook.c, for a build without libcurl. */
#include "connect/broker/broker_fault.h"
#include "connect/http/webhook.h"

bool webhook_set_up(BrokerLink *link, const BrokerSetup *setup, BrokerFault *fault) {
    (void)setup;
    return fault_of_usage(
        fault, "%s: this ensue was built without webhooks; build it with -DENSUE_WEBHOOKS=ON",
        link->shown.string);
}
