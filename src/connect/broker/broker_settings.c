#include "connect/broker/broker_settings.h"

#include "base/utf8.h"
#include "connect/broker/broker_fault.h"
#include "connect/byte_queue.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { USUAL_TIMEOUT_MS = 10000, USUAL_WEBHOOK_GIVE_UP_MS = 300000, MAX_SECONDS = 1000000 };

static const struct {
    const char *name;
    const char *property_prefix; /* or null */
} schemes[] = {
    {"nats", NULL}, {"mqtt", NULL}, {"kafka", "kafka.client."}, {"http", "http.header."}};

static const struct {
    const char *name;
    const char *only_for; /* some schemes, or null for all */
    const char *choices;  /* or null for any text */
} known[SETTING_COUNT] = {
    [SETTING_USER] = {"user", NULL, NULL},
    [SETTING_PASSWORD] = {"password", NULL, NULL},
    [SETTING_TLS] = {"tls", "nats mqtt kafka", "true, false"},
    [SETTING_CA_FILE] = {"ca_file", NULL, NULL},
    [SETTING_CERT_FILE] = {"cert_file", NULL, NULL},
    [SETTING_KEY_FILE] = {"key_file", NULL, NULL},
    [SETTING_TOKEN] = {"token", "nats", NULL},
    [SETTING_CREDENTIALS_FILE] = {"credentials_file", "nats", NULL},
    [SETTING_VERSION] = {"version", "mqtt", "5, 3.1.1"},
    [SETTING_MECHANISM] = {"mechanism", "kafka", "PLAIN, SCRAM-SHA-256, SCRAM-SHA-512"},
    [SETTING_GROUP] = {"group", "kafka", NULL},
    [SETTING_PATH] = {"path", "http", NULL},
    [SETTING_BODY] = {"body", "http", NULL},
    [SETTING_TIMEOUT] = {"timeout_seconds", "http", NULL},
    [SETTING_GIVE_UP] = {"give_up_seconds", "http", NULL},
};

static bool applies(BrokerSetting setting, const char *scheme) {
    return !known[setting].only_for || strstr(known[setting].only_for, scheme);
}

static bool is_secret(BrokerSetting setting) {
    return setting == SETTING_USER || setting == SETTING_PASSWORD || setting == SETTING_PATH;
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
        settings->has_common_secret |= value && *value && is_secret(setting);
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

typedef struct SettingsFile {
    BrokerSettings *settings;
    const char *scheme, *address;
    Shown path;
    unsigned line;
    bool is_in_section, is_for_others; /* than this address */
    BrokerFault *fault;
} SettingsFile;

/* Only whole parts count, so that what is set for one host is not for another with a longer name.
 */
static bool is_under(Text address, Text start) {
    return text_starts_with(address, start) &&
           (text_ends_with(start, text_of("/")) || strchr("/?#", address.bytes[start.length]));
}

static bool read_section(SettingsFile *file, Text line) {
    bool is_closed = line.length > 1 && text_ends_with(line, text_of("]"));
    Text start = text_trimmed((Text){line.bytes + 1, is_closed ? line.length - 2 : 0});
    if (!text_find(start, text_of("://")) || text_ends_with(start, text_of("://"))) {
        return fault_of_usage(file->fault, "%s:%u: a section has the form [SCHEME://HOST...]",
                              file->path.string, file->line);
    }
    file->is_in_section = true;
    file->is_for_others = !is_under(text_of(file->address), start);
    return true;
}

static bool add_property(SettingsFile *file, Text name, Text value) {
    BrokerSettings *settings = file->settings;
    if (settings->property_count == MAX_PROPERTIES) {
        return fault_of_usage(file->fault, "%s:%u: there are more than %d such settings",
                              file->path.string, file->line, MAX_PROPERTIES);
    }
    Property *property = &settings->properties[settings->property_count++];
    property->line = file->line;
    settings->has_common_secret |= !file->is_in_section;
    return store(&property->name, name, file->fault) && store(&property->value, value, file->fault);
}

static bool read_setting(SettingsFile *file, Text name, Text value) {
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        bool is_wanted = !file->is_for_others && strcmp(schemes[i].name, file->scheme) == 0;
        const char *prefix = schemes[i].property_prefix;
        if (prefix && text_starts_with(name, text_of(prefix))) {
            return !is_wanted || add_property(file, text_after(name, strlen(prefix)), value);
        }
        BrokerSetting setting = setting_named(name, schemes[i].name);
        if (setting != SETTING_COUNT) {
            file->settings->has_common_secret |=
                is_wanted && !file->is_in_section && is_secret(setting);
            return !is_wanted || store(&file->settings->values[setting], value, file->fault);
        }
    }
    return fault_of_usage(file->fault,
                          "%s:%u: there is no such setting; names are like %s.user, %s.password "
                          "and %s.ca_file",
                          file->path.string, file->line, file->scheme, file->scheme, file->scheme);
}

static bool read_line(SettingsFile *file, Text line) {
    if (line.length == 0 || line.bytes[0] == '#') {
        return true;
    }
    if (line.bytes[0] == '[') {
        return read_section(file, line);
    }
    Text name;
    text_split(&line, '=', &name);
    return line.bytes ? read_setting(file, text_trimmed(name), text_trimmed(line))
                      : fault_of_usage(file->fault, "%s:%u: a setting has the form name = value",
                                       file->path.string, file->line);
}

/* A body goes on after a backslash at the end of a line. A password may end in one. */
static bool goes_on(Text line) {
    return text_starts_with(line, text_of("http.body")) && text_ends_with(line, text_of("\\"));
}

static bool read_file(SettingsFile *file, const char *path) {
    FILE *stream = fopen(path, "re");
    if (!stream) {
        return fault_of_usage(file->fault, "cannot read %s: %s", file->path.string,
                              strerror(errno));
    }
    char *line = NULL;
    size_t capacity = 0;
    ByteQueue joined = {0};
    bool is_good = true;
    while (is_good && getline(&line, &capacity, stream) >= 0) {
        file->line++;
        byte_queue_append(&joined, text_trimmed(utf8_without_bom(text_of(line))));
        if (goes_on(byte_queue_text(&joined))) {
            joined.end--;
            continue;
        }
        is_good = joined.lacks_memory ? fault_of_running(file->fault, "out of memory")
                                      : read_line(file, byte_queue_text(&joined));
        byte_queue_clear(&joined);
    }
    if (is_good && ferror(stream)) {
        is_good =
            fault_of_usage(file->fault, "cannot read %s: %s", file->path.string, strerror(errno));
    }
    is_good = is_good && read_line(file, byte_queue_text(&joined));
    byte_queue_free(&joined);
    free(line);
    fclose(stream);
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

static bool read_seconds(const BrokerSettings *settings, BrokerSetting setting,
                         int64_t *milliseconds, BrokerFault *fault) {
    const char *value = settings->values[setting];
    if (!value) {
        return true;
    }
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS)) {
        return fault_of_usage(fault, "http.%s is a number from 0.001 to %d", known[setting].name,
                              MAX_SECONDS);
    }
    *milliseconds = (int64_t)(seconds * 1000);
    return true;
}

bool broker_settings_read(BrokerSettings *settings, const char *scheme, const char *address,
                          const char *path, BrokerFault *fault) {
    SettingsFile file = {settings, scheme, address, text_shown(text_of(path ? path : "")),
                         .fault = fault};
    settings->timeout_ms = USUAL_TIMEOUT_MS;
    settings->give_up_ms = strcmp(scheme, "http") == 0 ? USUAL_WEBHOOK_GIVE_UP_MS : 0;
    return read_environment(settings, scheme, fault) && (!path || read_file(&file, path)) &&
           check_each(settings, scheme, fault) && check_together(settings, scheme, fault) &&
           read_seconds(settings, SETTING_TIMEOUT, &settings->timeout_ms, fault) &&
           read_seconds(settings, SETTING_GIVE_UP, &settings->give_up_ms, fault);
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
