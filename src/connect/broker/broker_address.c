#include "connect/broker/broker_address.h"

#include "connect/broker/broker_fault.h"

#include <stdio.h>

enum { LAST_PORT = 65535 };

static const char scheme_end[] = "://";

static size_t scheme_length(const char *word) {
    size_t length = 0;
    while (is_letter(word[length])) {
        length++;
    }
    return text_starts_with(text_of(word + length), text_of(scheme_end)) ? length : 0;
}

/* Any scheme counts, so that a misspelt one is not shown as a path, password and all. */
bool is_broker_address(const char *word) {
    return scheme_length(word) > 0;
}

bool is_webhook_address(const char *word) {
    Text scheme = {word, scheme_length(word)};
    return text_is_word(scheme, "http") || text_is_word(scheme, "https");
}

static bool copy_text(Text text, char *room, size_t size) {
    snprintf(room, size, "%.*s", (int)text.length, text.bytes);
    return text.length > 0 && text.length < size;
}

static bool is_host_name(Text name) {
    bool is_ipv6 = name.length > 2 && name.bytes[0] == '[' && name.bytes[name.length - 1] == ']';
    for (size_t i = is_ipv6; i < name.length - is_ipv6; i++) {
        char c = name.bytes[i];
        if (!is_letter(c) && !is_digit(c) && !strchr(is_ipv6 ? ":." : "-._", c)) {
            return false;
        }
    }
    return true;
}

bool host_parse(Text text, Host *host) {
    const char *colon = memrchr(text.bytes, ':', text.length);
    host->port = 0;
    if (colon && !text_ends_with(text, text_of("]"))) {
        for (const char *at = colon + 1; at < text.bytes + text.length; at++) {
            if (!is_digit(*at) || host->port > LAST_PORT) {
                return false;
            }
            host->port = host->port * 10 + (*at - '0');
        }
        if (host->port == 0 || host->port > LAST_PORT) {
            return false;
        }
        text = text_between(text.bytes, colon);
    }
    return is_host_name(text) && copy_text(text, host->name, sizeof host->name);
}

/* Reads those that stand before the first slash. */
static bool parse_hosts(const char *after_scheme, BrokerAddress *address) {
    Text rest = {after_scheme, strcspn(after_scheme, "/")};
    Text part;
    for (address->host_count = 0; text_split(&rest, ',', &part); address->host_count++) {
        if (address->host_count == MAX_HOSTS ||
            !host_parse(part, &address->hosts[address->host_count])) {
            return false;
        }
    }
    return true;
}

/* A password may hold a slash, and a topic may hold an @. */
static const char *after_credentials(const char *after_scheme) {
    BrokerAddress address;
    const char *at = strrchr(after_scheme, '@');
    return at && !parse_hosts(after_scheme, &address) ? at + 1 : after_scheme;
}

/* The host and the port of a URL. */
static Text place_in(const char *url) {
    const char *start = url + scheme_length(url) + strlen(scheme_end);
    Text authority = {start, strcspn(start, "/?#")};
    const char *at = memrchr(start, '@', authority.length);
    return at ? text_between(at + 1, start + authority.length) : authority;
}

bool webhook_host(const char *url, Host *host) {
    return host_parse(place_in(url), host);
}

/* What is no host may be a piece of a password. */
static Shown url_shown(const char *url) {
    Host host;
    Text place = webhook_host(url, &host) ? place_in(url) : text_of("...");
    char kept[sizeof(Shown)];
    snprintf(kept, sizeof kept, "%.*s%.*s", (int)(scheme_length(url) + strlen(scheme_end)), url,
             (int)place.length, place.bytes);
    return text_shown(text_of(kept));
}

static bool has_topic(const char *address) {
    Text scheme = {address, scheme_length(address)};
    return text_is(scheme, "nats") || text_is(scheme, "mqtt") || text_is(scheme, "kafka");
}

Shown broker_address_shown(const char *address) {
    if (is_broker_address(address) && !has_topic(address)) {
        return url_shown(address);
    }
    size_t prefix = is_broker_address(address) ? scheme_length(address) + strlen(scheme_end) : 0;
    const char *rest = after_credentials(address + prefix);
    char kept[sizeof(Shown)];
    snprintf(kept, sizeof kept, "%.*s%.*s", (int)prefix, address, (int)strcspn(rest, "?"), rest);
    return text_shown(text_of(kept));
}

bool broker_address_parse(const char *word, BrokerAddress *address, BrokerFault *fault) {
    Shown shown = broker_address_shown(word);
    size_t length = scheme_length(word);
    const char *rest = length > 0 ? word + length + strlen(scheme_end) : word;
    if (after_credentials(rest) != rest || strchr(rest, '?')) {
        return fault_of_usage(fault,
                              "%s: an address takes no credentials or settings, since other users "
                              "can see a command line; use --broker-config FILE or the environment",
                              shown.string);
    }
    const char *slash = strchr(rest, '/');
    copy_text((Text){word, length}, address->scheme, sizeof address->scheme);
    if (!slash || !parse_hosts(rest, address) ||
        !copy_text(text_of(slash + 1), address->subject, sizeof address->subject)) {
        return fault_of_usage(fault, "%s: an address has the form %s://HOST[:PORT]/%s",
                              shown.string, address->scheme,
                              strcmp(address->scheme, "nats") == 0 ? "SUBJECT" : "TOPIC");
    }
    return true;
}
