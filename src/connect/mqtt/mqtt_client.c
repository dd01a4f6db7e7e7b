#include "connect/mqtt/mqtt_client.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

enum {
    KEEP_ALIVE_SECONDS = 15,
    MAX_UNACKNOWLEDGED = 1000,
    WRITE_RETRY_MS = 2,
    HAS_SESSION_FLAG = 1,
};

static const char *check_subject(const char *topic, bool is_sink) {
    if (mosquitto_validate_utf8(topic, (int)strlen(topic)) != MOSQ_ERR_SUCCESS) {
        return "a topic is UTF-8 text without control characters";
    }
    if (mosquitto_sub_topic_check(topic) != MOSQ_ERR_SUCCESS) {
        return "+ and # each stand for a whole level of a topic, and # can only be the last";
    }
    if (is_sink && mosquitto_pub_topic_check(topic) != MOSQ_ERR_SUCCESS) {
        return "rows cannot be sent to a topic with a wildcard";
    }
    return NULL;
}

const BrokerAdapter mqtt_adapter = {1883, 8883, check_subject, NULL, mqtt_receive, mqtt_send};

void mqtt_lose(MqttClient *client, const char *why) {
    client->is_lost = true;
    link_down(client->link, why);
}

bool mqtt_goes_on(MqttClient *client) {
    return !client->is_lost && link_is_running(client->link);
}

bool mqtt_check(MqttClient *client, int result) {
    if (result == MOSQ_ERR_SUCCESS) {
        return true;
    }
    const char *why = mosquitto_strerror(result);
    BrokerLink *link = client->link;
    if (client->tls_error.string[0]) {
        link_fail(link, "TLS failed; check the certificates: %s", client->tls_error.string);
    } else if (result == MOSQ_ERR_OVERSIZE_PACKET || result == MOSQ_ERR_PAYLOAD_SIZE) {
        link_fail(link, "a packet is larger than the broker allows");
    } else if (result == MOSQ_ERR_QOS_NOT_SUPPORTED) {
        link_fail(link, "the broker does not offer QoS 1");
    } else if (result == MOSQ_ERR_NOMEM) {
        link_fail(link, "out of memory");
    } else if (!client->is_accepted && !link->was_ever_up &&
               (result == MOSQ_ERR_CONN_LOST || result == MOSQ_ERR_PROTOCOL ||
                result == MOSQ_ERR_TLS ||
                (result == MOSQ_ERR_ERRNO && (errno == ECONNRESET || errno == EPROTO)))) {
        why = "the broker hung up, as it would if mqtt.tls or mqtt.version were wrong";
    } else if (result == MOSQ_ERR_CONN_LOST || result == MOSQ_ERR_NO_CONN) {
        why = "the broker hung up";
    } else if (result == MOSQ_ERR_KEEPALIVE) {
        why = "the broker does not answer";
    }
    mqtt_lose(client, why);
    return false;
}

/* The log is the only place where the library tells a bad certificate from a broken connection. */
static void on_log(struct mosquitto *handle, void *user, int level, const char *text) {
    (void)handle;
    MqttClient *client = user;
    if (level == MOSQ_LOG_ERR && !client->tls_error.string[0] &&
        (strstr(text, "certificate") || strstr(text, "verification") ||
         strstr(text, "unknown ca") || strstr(text, "Unable to load"))) {
        client->tls_error = text_shown(text_of(text));
    }
}

static void on_connect(struct mosquitto *handle, void *user, int code, int flags) {
    (void)handle;
    MqttClient *client = user;
    const char *why =
        code >= MQTT_FIRST_FAILURE ? mosquitto_reason_string(code) : mosquitto_connack_string(code);
    switch (code) {
    case CONNACK_ACCEPTED:
        client->is_accepted = true;
        client->has_old_session = flags & HAS_SESSION_FLAG;
        break;
    case CONNACK_REFUSED_BAD_USERNAME_PASSWORD:
    case CONNACK_REFUSED_NOT_AUTHORIZED:
    case MQTT_RC_BAD_USERNAME_OR_PASSWORD:
    case MQTT_RC_NOT_AUTHORIZED:
        link_fail(client->link,
                  "the broker refused the credentials; check mqtt.user and mqtt.password");
        break;
    case CONNACK_REFUSED_PROTOCOL_VERSION:
    case MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION:
        link_fail(client->link, "the broker does not speak this version; set mqtt.version = %s",
                  client->is_version_5 ? "3.1.1" : "5");
        break;
    case CONNACK_REFUSED_SERVER_UNAVAILABLE:
    case MQTT_RC_UNSPECIFIED:
    case MQTT_RC_SERVER_UNAVAILABLE:
    case MQTT_RC_SERVER_BUSY:
    case MQTT_RC_QUOTA_EXCEEDED:
    case MQTT_RC_CONNECTION_RATE_EXCEEDED:
        mqtt_lose(client, why);
        break;
    default:
        link_fail(client->link, "the broker refused the connection: %s", why);
    }
}

static void on_disconnect(struct mosquitto *handle, void *user, int code) {
    (void)handle;
    MqttClient *client = user;
    if (code == MQTT_RC_PACKET_TOO_LARGE) {
        mqtt_check(client, MOSQ_ERR_OVERSIZE_PACKET);
    } else if (code >= MQTT_FIRST_FAILURE) {
        mqtt_lose(client, mosquitto_reason_string(code));
    }
}

/* Without this, OpenSSL would ask on the terminal for the password of a key. */
static int give_no_password(char *room, int size, int is_writing, void *user) {
    (void)is_writing, (void)user;
    memset(room, 0, (size_t)size);
    return 0;
}

static int set_security(struct mosquitto *handle, const BrokerSettings *settings) {
    char *const *values = settings->values;
    int result = mosquitto_username_pw_set(handle, values[SETTING_USER], values[SETTING_PASSWORD]);
    if (result != MOSQ_ERR_SUCCESS || !settings->uses_tls) {
        return result;
    }
    /* A client's certificate can only be given along with some authorities. */
    const char *authorities = values[SETTING_CA_FILE];
    mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, !authorities);
    return mosquitto_tls_set(handle, authorities, authorities ? NULL : "/etc/ssl/certs",
                             values[SETTING_CERT_FILE], values[SETTING_KEY_FILE], give_no_password);
}

static bool make_handle(MqttClient *client) {
    /* Version 3.1.1 can only keep a session for ever, which suits only one that is used again. */
    bool keeps_session =
        client->is_version_5 ? client->session_seconds > 0 : client->session_seconds == UINT32_MAX;
    struct mosquitto *handle = client->handle = mosquitto_new(client->id, !keeps_session, client);
    if (!handle) {
        link_fail(client->link, "cannot make a client: %s", strerror(errno));
        return false;
    }
    mosquitto_threaded_set(handle, true);
    mosquitto_int_option(handle, MOSQ_OPT_PROTOCOL_VERSION,
                         client->is_version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
    mosquitto_int_option(handle, MOSQ_OPT_RECEIVE_MAXIMUM, MAX_UNACKNOWLEDGED);
    mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, true);
    mosquitto_log_callback_set(handle, on_log);
    mosquitto_connect_with_flags_callback_set(handle, on_connect);
    mosquitto_disconnect_callback_set(handle, on_disconnect);
    client->prepare(handle);
    int result = set_security(handle, &client->link->settings);
    if (result != MOSQ_ERR_SUCCESS) {
        link_refuse(client->link, "cannot use the settings: %s", mosquitto_strerror(result));
    }
    return result == MOSQ_ERR_SUCCESS;
}

/* In TLS 1.3 a broker refuses a client's certificate after the handshake. A write would then fail,
 * and close the socket with the reason unread. */
static void listen_for_refusal(MqttClient *client) {
    int64_t deadline = milliseconds_now() + LINK_TICK_MS;
    while (!client->is_lost && milliseconds_now() < deadline) {
        mqtt_read(client, LINK_TICK_MS);
    }
}

static bool connect_client(MqttClient *client) {
    Host host = link_host(client->link);
    host.name[strcspn(host.name, "]")] = '\0';
    mosquitto_property *properties = NULL;
    int result = MOSQ_ERR_SUCCESS;
    if (client->is_version_5) {
        result = mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL,
                                              client->session_seconds);
    }
    if (result == MOSQ_ERR_SUCCESS) {
        result = mosquitto_connect_bind_v5(client->handle, host.name + (host.name[0] == '['),
                                           host.port, KEEP_ALIVE_SECONDS, NULL, properties);
    }
    bool is_connected = mqtt_check(client, result);
    mosquitto_property_free_all(&properties);
    client->deadline = milliseconds_now() + LINK_TIMEOUT_MS;
    if (is_connected && client->link->settings.uses_tls && client->link->failed_tries > 0) {
        listen_for_refusal(client);
    }
    return !client->is_lost;
}

static void start_library(void) {
    mosquitto_lib_init();
}

void mqtt_keep_connected(MqttClient *client, void (*work)(MqttClient *client)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    const char *version = client->link->settings.values[SETTING_VERSION];
    client->is_version_5 = !version || strcmp(version, "5") == 0;
    while (link_is_running(client->link)) {
        client->is_accepted = client->is_lost = false;
        if (make_handle(client) && connect_client(client)) {
            work(client);
        }
        mosquitto_destroy(client->handle);
        link_back_off(client->link);
    }
}

void mqtt_write(MqttClient *client) {
    if (!client->is_accepted && milliseconds_now() > client->deadline) {
        mqtt_lose(client, "the broker does not answer");
    } else if (mqtt_check(client, mosquitto_loop_misc(client->handle))) {
        mqtt_check(client, mosquitto_loop_write(client->handle, 1));
    }
}

bool mqtt_read(MqttClient *client, int milliseconds) {
    /* During a TLS handshake the socket is writable and yet takes nothing, so that is not polled.
     */
    if (mosquitto_want_write(client->handle)) {
        milliseconds = MIN(milliseconds, WRITE_RETRY_MS);
    }
    struct pollfd request = {.fd = mosquitto_socket(client->handle), .events = POLLIN};
    return !client->is_lost && poll(&request, 1, milliseconds) > 0 &&
           mqtt_check(client, mosquitto_loop_read(client->handle, 1));
}
