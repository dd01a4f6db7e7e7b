/* Credentials and TLS settings for one address, from the environment and then from a file.
 * No message shows what either holds, for even a mistyped line may be a secret. */
#ifndef CONNECT_BROKER_BROKER_SETTINGS_H
#define CONNECT_BROKER_BROKER_SETTINGS_H

#include "connect/broker/broker.h"

typedef enum BrokerSetting {
    SETTING_USER,
    SETTING_PASSWORD,
    SETTING_TLS,
    SETTING_CA_FILE,
    SETTING_CERT_FILE,
    SETTING_KEY_FILE,
    SETTING_TOKEN,
    SETTING_CREDENTIALS_FILE,
    SETTING_VERSION,
    SETTING_MECHANISM,
    SETTING_GROUP,
    SETTING_PATH,
    SETTING_BODY,
    SETTING_TIMEOUT,
    SETTING_GIVE_UP,
    SETTING_COUNT,
} BrokerSetting;

enum { MAX_PROPERTIES = 64 };

/* One of librdkafka's own, or a webhook's header. */
typedef struct Property {
    char *name, *value;
    unsigned line;
} Property;

typedef struct BrokerSettings {
    char *values[SETTING_COUNT]; /* null where not set */
    Property properties[MAX_PROPERTIES];
    size_t property_count;
    bool uses_tls;
    bool has_common_secret;         /* one that is set for every address of its kind */
    int64_t timeout_ms, give_up_ms; /* the second is 0 for never */
} BrokerSettings;

/* `settings` starts zeroed, and is to be freed even after a fault. The path may be null. */
bool broker_settings_read(BrokerSettings *settings, const char *scheme, const char *address,
                          const char *path, BrokerFault *fault);
void broker_settings_free(BrokerSettings *settings);

#endif
