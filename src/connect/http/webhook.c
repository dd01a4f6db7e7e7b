/* What is settled about a webhook before its first row. Any part of its URL but the host may be a
 * secret, so no message quotes the rest. */
#include "connect/http/webhook.h"

#include "connect/broker/broker_fault.h"
#include "connect/http/webhook_sink.h"

#include <stdio.h>
#include <stdlib.h>

static const BrokerAdapter webhook_adapter = {.send = webhook_send};

static const char *path_in(const char *url) {
    const char *authority = strchr(url, '/') + 2;
    return authority + strcspn(authority, "/?#");
}

/* A section is for the URL whatever credentials that has. */
static bool read_settings(BrokerLink *link, const BrokerSetup *setup, BrokerFault *fault) {
    char *url;
    if (asprintf(&url, "%s%s", link->shown.string, path_in(setup->address)) < 0) {
        return fault_of_running(fault, "out of memory");
    }
    bool is_read = broker_settings_read(&link->settings, "http", url, setup->settings_path, fault);
    free(url);
    return is_read;
}

static bool make_url(BrokerLink *link, const char *address, BrokerFault *fault) {
    const char *path = link->settings.values[SETTING_PATH];
    size_t kept = path ? (size_t)(path_in(address) - address) : strlen(address);
    if (path && *path != '/') {
        return fault_of_usage(fault, "http.path starts with a slash");
    }
    if (asprintf(&link->url, "%.*s%s", (int)kept, address, path ? path : "") < 0) {
        link->url = NULL;
        return fault_of_running(fault, "out of memory");
    }
    return !strpbrk(link->url, "{}") ||
           fault_of_usage(fault, "%s: a URL is not filled from the row; http.body can be",
                          link->shown.string);
}

static bool check_url(BrokerLink *link, const char *address, BrokerFault *fault) {
    const CurlLibrary *curl = curl_library(fault);
    if (!curl) {
        return false;
    }
    CURLU *parts = curl->url();
    bool is_good = webhook_host(address, link->address.hosts) &&
                   curl->url_set(parts, CURLUPART_URL, link->url, 0) == CURLUE_OK;
    curl->url_cleanup(parts);
    link->address.host_count = 1;
    return is_good || fault_of_usage(fault,
                                     "%s: a URL has the form https://HOST[:PORT]/PATH, with blanks "
                                     "and the like written as %%20",
                                     link->shown.string);
}

static bool check_headers(const BrokerSettings *settings, BrokerFault *fault) {
    for (const Property *header = settings->properties;
         header < settings->properties + settings->property_count; header++) {
        bool is_good = *header->name;
        for (const char *at = header->name; *at; at++) {
            is_good &= is_letter(*at) || is_digit(*at) || strchr("!#$%&'*+-.^_`|~", *at);
        }
        for (const char *at = header->value; *at; at++) {
            is_good &= (unsigned char)*at >= ' ' || *at == '\t';
        }
        if (!is_good) {
            return fault_of_usage(fault, "line %u of the settings is no valid header",
                                  header->line);
        }
    }
    return true;
}

/* What is meant for one receiver must not reach another. */
static bool check_secrets(const BrokerLink *link, BrokerFault *fault) {
    for (const BrokerLink *other = link->next_open; other; other = other->next_open) {
        if (other->url && link->settings.has_common_secret &&
            strcmp(other->shown.string, link->shown.string) != 0) {
            return fault_of_usage(fault,
                                  "%s and %s would get the same headers, path or credentials; put "
                                  "those under a line such as [%s] in the settings",
                                  other->shown.string, link->shown.string, other->shown.string);
        }
    }
    return true;
}

bool webhook_set_up(BrokerLink *link, const BrokerSetup *setup, BrokerFault *fault) {
    link->adapter = &webhook_adapter;
    char *const *values = link->settings.values;
    return read_settings(link, setup, fault) && make_url(link, setup->address, fault) &&
           check_url(link, setup->address, fault) && check_headers(&link->settings, fault) &&
           check_secrets(link, fault) &&
           (!values[SETTING_BODY] ||
            message_form_read_body(&link->form, values[SETTING_BODY], fault));
}
