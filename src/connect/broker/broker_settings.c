#include "connect/broker/broker_settings.h"

#include "base/utf8.h"
#include "connect/broker/broker_fault.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const schemes[] = {"nats", "mqtt", "kafka"};
static const char property_prefix[] = "kafka.client.";

static const struct {
    const char *name;
    const char *only_for; /* a scheme, or null for all */
    const char *choices;  /* or null for any text */
} known[SETTING_COUNT] = {
    [SETTING_USER] = {"user", NULL, NULL},
    [SETTING_PASSWORD] = {"password", NULL, NULL},
    [SETTING_TLS] = {"tls", NULL, "true, false"},
    [SETTING_CA_FILE] = {"ca_file", NULL, NULL},
    [SETTING_CERT_FILE] = {"cert_file", NULL, NULL},
    [SETTING_KEY_FILE] = {"key_file", NULL, NULL},
    [SETTING_TOKEN] = {"token", "nats", NULL},
    [SETTING_CREDENTIALS_FILE] = {"credentials_file", "nats", NULL},
    [SETTING_VERSION] = {"version", "mqtt", "5, 3.1.1"},
    [SETTING_MECHANISM] = {"mechanism", "kafka", "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512"},
};

static bool applies(BrokerSetting setting, const char *scheme) {
    return !known[setting].only_for || strcmp(known[setting].only_for, scheme) == 0;
}

static bool store(char **place, Text value, BrokerFault *fault) {
    free(*place);
    *place = strndup(value.bytes, value.length);
    return *place || fault_of_running(fault, "out of memory");
}

static bool read_environment(BrokerSettings *settings, const char *scheme, BrokerFault *fault) {
    for (BrokerSetting setting = 0; setting < SETTING_COUNT; setting++) {
        char name[64];
        snprintf(name, sizeof name, "ENSUE_%s_%s", scheme, known[setting].name);
        for (char *at = name; *at; at++) {
            *at = (char)toupper(*at);
        }
        const char *value = applies(setting, scheme) ? getenv(name) : NULL;
        if (value && !store(&settings->values[setting], text_of(value), fault)) {
            return false;
        }
    }
    return true;
}

/* SETTING_COUNT if the scheme has none of that name. */
static BrokerSetting setting_named(Text name, const char *scheme) {
    for (BrokerSetting setting = 0; setting < SETTING_COUNT; setting++) {
        char full[64];
        snprintf(full, sizeof full, "%s.%s", scheme, known[setting].name);
        if (applies(setting, scheme) && text_is(name, full)) {
            return setting;
        }
    }
    return SETTING_COUNT;
}

static bool read_line(BrokerSettings *settings, const char *scheme, Text line, const char *path,
                      unsigned number, BrokerFault *fault) {
    if (line.length == 0 || line.bytes[0] == '#') {
        return true;
    }
    Text name;
    Text value = line;
    text_split(&value, '=', &name);
    if (!value.bytes) {
        return fault_of_usage(fault, "%s:%u: a setting has the form name = value", path, number);
    }
    name = text_trimmed(name);
    value = text_trimmed(value);
    if (text_starts_with(name, text_of(property_prefix))) {
        if (settings->property_count == MAX_PROPERTIES) {
            return fault_of_usage(fault, "%s:%u: there are more than %d properties", path, number,
                                  MAX_PROPERTIES);
        }
        Property *property = &settings->properties[settings->property_count++];
        property->line = number;
        return store(&property->name, text_after(name, strlen(property_prefix)), fault) &&
               store(&property->value, value, fault);
    }
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        BrokerSetting setting = setting_named(name, schemes[i]);
        if (setting != SETTING_COUNT) {
            return strcmp(schemes[i], scheme) != 0 ||
                   store(&settings->values[setting], value, fault);
        }
    }
    return fault_of_usage(fault,
                          "%s:%u: there is no such setting; names are like %s.user, %s.password "
                          "and %s.ca_file",
                          path, number, scheme, scheme, scheme);
}

static bool read_file(BrokerSettings *settings, const char *scheme, const char *path,
                      BrokerFault *fault) {
    Shown shown = text_shown(text_of(path));
    FILE *file = fopen(path, "re");
    if (!file) {
        return fault_of_usage(fault, "cannot read %s: %s", shown.string, strerror(errno));
    }
    char *line = NULL;
    size_t capacity = 0;
    bool is_good = true;
    for (unsigned number = 1; is_good && getline(&line, &capacity, file) >= 0; number++) {
        is_good = read_line(settings, scheme, text_trimmed(utf8_without_bom(text_of(line))),
                            shown.string, number, fault);
    }
    if (is_good && ferror(file)) {
        is_good = fault_of_usage(fault, "cannot read %s: %s", shown.string, strerror(errno));
    }
    free(line);
    fclose(file);
    return is_good;
}

static bool is_among(const char *value, const char *choices) {
    Text choice;
    for (Text rest = text_of(choices); text_split(&rest, ',', &choice);) {
        if (text_is(text_trimmed(choice), value)) {
            return true;
        }
    }
    return false;
}

static bool check_each(BrokerSettings *settings, const char *scheme, BrokerFault *fault) {
    for (BrokerSetting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = known[setting].name;
        char *value = settings->values[setting];
        if (!value || !*value) {
            free(value);
            settings->values[setting] = NULL;
        } else if (known[setting].choices && !is_among(value, known[setting].choices)) {
            return fault_of_usage(fault, "%s.%s must be one of %s", scheme, name,
                                  known[setting].choices);
        } else if (text_ends_with(text_of(name), text_of("_file")) && access(value, R_OK) != 0) {
            return fault_of_usage(fault, "cannot read the file that %s.%s names: %s", scheme, name,
                                  strerror(errno));
        }
    }
    return true;
}

static bool check_together(BrokerSettings *settings, const char *scheme, BrokerFault *fault) {
    char *const *values = settings->values;
    bool has_files = values[SETTING_CA_FILE] || values[SETTING_CERT_FILE];
    settings->uses_tls = values[SETTING_TLS] ? strcmp(values[SETTING_TLS], "true") == 0 : has_files;
    if (has_files && !settings->uses_tls) {
        return fault_of_usage(fault, "%s.tls is false, but a certificate is given", scheme);
    }
    if (!values[SETTING_CERT_FILE] != !values[SETTING_KEY_FILE]) {
        return fault_of_usage(fault, "%s.cert_file and %s.key_file go together", scheme, scheme);
    }
    if (values[SETTING_PASSWORD] && !values[SETTING_USER]) {
        return fault_of_usage(fault, "%s.password needs %s.user", scheme, scheme);
    }
    return true;
}

bool broker_settings_read(BrokerSettings *settings, const char *scheme, const char *path,
                          BrokerFault *fault) {
    return read_environment(settings, scheme, fault) &&
           (!path || read_file(settings, scheme, path, fault)) &&
           check_each(settings, scheme, fault) && check_together(settings, scheme, fault);
}

void broker_settings_free(BrokerSettings *settings) {
    for (BrokerSetting setting = 0; setting < SETTING_COUNT; setting++) {
        free(settings->values[setting]);
    }
    for (size_t i = 0; i < settings->property_count; i++) {
        free(settings->properties[i].name);
        free(settings->properties[i].value);
    }
}
