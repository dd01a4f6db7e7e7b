/* SCHEME://HOST[:PORT][,HOST[:PORT]...]/SUBJECT, taken apart. */
#ifndef CONNECT_BROKER_BROKER_ADDRESS_H
#define CONNECT_BROKER_BROKER_ADDRESS_H

#include "connect/broker/broker.h"

enum { MAX_HOSTS = 8, MAX_SUBJECT_LENGTH = 1023 };

typedef struct Host {
    char name[256]; /* an IPv6 address has its brackets */
    int port;       /* 0 if none was given */
} Host;

typedef struct BrokerAddress {
    char scheme[8];
    Host hosts[MAX_HOSTS];
    size_t host_count;
    char subject[MAX_SUBJECT_LENGTH + 1]; /* or topic */
} BrokerAddress;

bool host_parse(Text text, Host *host);
bool webhook_host(const char *url, Host *host);
bool broker_address_parse(const char *word, BrokerAddress *address, BrokerFault *fault);

#endif
