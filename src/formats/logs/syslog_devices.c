/* The syslog of network devices, which keep to no RFC. Each part before the tag may be missing:
 *
 *   12: router: 000034: *Mar  3 2025 09:00:00.123 CET: %SYS-5-CONFIG_I: message    Cisco IOS
 *   Mar 03 2025 09:00:00 firewall : %ASA-6-302013: message                         Cisco ASA
 *   2025 Mar  3 09:00:00 switch %ETHPORT-5-IF_UP: message                          Cisco NX-OS
 *   date=2025-03-03 time=09:00:00 devname="gate" tz="+0100" key=value              FortiGate */
#include "formats/logs/logfmt.h"
#include "formats/logs/syslog.h"
#include "time/time_text.h"

enum {
    MAX_HEADER_PARTS = 8,
    MAX_ZONE_LETTERS = 5,
    DIGITS_OF_SECONDS = 10,
    DIGITS_OF_NANOSECONDS = 19
};

/* The digit in %FACILITY-5-MNEMONIC, if such a tag starts the text; or null. */
static const char *severity_in_tag(Text text) {
    Text tag = take_token(&text);
    if (!take_byte(&tag, '%')) {
        return NULL;
    }
    for (size_t i = 1; i + 3 < tag.length; i++) {
        if (tag.bytes[i] == '-' && tag.bytes[i + 1] >= '0' && tag.bytes[i + 1] <= '7' &&
            tag.bytes[i + 2] == '-') {
            return tag.bytes + i + 1;
        }
    }
    return NULL;
}

/* A device that lacks a clock writes how long it has run: 00:20:10, or 2y10w. */
static bool is_uptime(Text text) {
    if (take_digits(&text).length == 0 || text.length == 0) {
        return false;
    }
    bool is_clock = take_byte(&text, ':') && take_digits(&text).length == 2 &&
                    take_byte(&text, ':') && take_digits(&text).length == 2;
    return is_clock ? text.length == 0 || text.bytes[0] == '.'
                    : text.length >= 3 && text.length <= 4 && strchr("ywd", text.bytes[0]) &&
                          is_digit(text.bytes[1]) && strchr("wdh", text.bytes[text.length - 1]);
}

/* A zone's name is whatever the device's owner chose. One that may be an abbreviation joins the
 * time. A firewall has its own name in that place. */
static void take_zone(Text *rest, SyslogLine *line) {
    Text after = *rest;
    Text name = take_token(&after);
    bool has_colon = text_ends_with(name, text_of(":"));
    name.length -= has_colon;
    bool is_universal = text_is(name, "UTC") || text_is(name, "GMT");
    bool is_firewall = text_starts_with(after, text_of("%ASA-")) ||
                       text_starts_with(after, text_of("%FTD-")) ||
                       text_starts_with(after, text_of("%PIX-"));
    bool is_word = name.length > 0;
    bool is_abbreviation = name.length <= MAX_ZONE_LETTERS;
    for (size_t i = 0; i < name.length; i++) {
        is_word &= is_letter(name.bytes[i]);
        is_abbreviation &= name.bytes[i] <= 'Z';
    }
    if (is_universal || (is_word && has_colon && !is_firewall)) {
        if (is_abbreviation) {
            syslog_join_time(line, line->cells[SYSLOG_TIME], name);
        }
        *rest = after;
    }
}

/* A star or a dot in front says that the clock is not in step with a server. */
static bool take_device_time(Text *text, SyslogLine *line) {
    Text rest = *text;
    if (!take_byte(&rest, '*')) {
        take_byte(&rest, '.');
    }
    if (!syslog_take_time(&rest, line)) {
        return false;
    }
    if (!text_ends_with(text_trimmed(text_between(text->bytes, rest.bytes)), text_of(":"))) {
        take_zone(&rest, line);
    }
    *text = rest;
    return true;
}

/* A counter, a name or an uptime. After a host, only a counter makes a further name a device's,
 * and not a program's. */
static bool take_header_part(Text *rest, Text *cells) {
    Text part = take_token(rest);
    bool has_colon = text_ends_with(part, text_of(":"));
    part.length -= has_colon;
    if (has_colon && (part.length == 0 || is_uptime(part))) {
        return true;
    }
    if (has_colon && is_all_digits(part)) {
        while (part.length > 1 && take_byte(&part, '0')) {
        }
        cells[SYSLOG_SEQUENCE] = part;
        return true;
    }
    if (part.length == 0 || memchr(part.bytes, '[', part.length)) {
        return false;
    }
    if (cells[SYSLOG_HOST].length > 0) {
        return has_colon && cells[SYSLOG_SEQUENCE].length > 0;
    }
    cells[SYSLOG_HOST] = part;
    return has_colon || cells[SYSLOG_TIME].length > 0 || text_starts_with(*rest, text_of(":"));
}

static void accept(SyslogLine *line, const SyslogLine *found, Text rest) {
    *line = *found;
    if (found->cells[SYSLOG_TIME].bytes == found->time) {
        line->cells[SYSLOG_TIME].bytes = line->time;
    }
    const char *severity = severity_in_tag(rest);
    if (severity && line->cells[SYSLOG_SEVERITY].length == 0) {
        line->cells[SYSLOG_SEVERITY] = (Text){severity, 1};
    }
    syslog_take_tag(&rest, line);
    line->cells[SYSLOG_MESSAGE] = rest;
}

/* A relay puts its own time and the sender's address in front, and those count. The output of
 * debugging has no tag, and is known by a counter or a mark before its time. */
bool syslog_parse_cisco(Text text, SyslogLine *line) {
    SyslogLine found = *line;
    found.cells[SYSLOG_TIME] = (Text){0};
    Text rest = text;
    for (int part = 0; part < MAX_HEADER_PARTS && !severity_in_tag(rest); part++) {
        bool is_marked = found.cells[SYSLOG_SEQUENCE].length > 0 ||
                         text_starts_with(rest, text_of("*")) ||
                         text_starts_with(rest, text_of("."));
        SyslogLine ignored;
        bool is_first = found.cells[SYSLOG_TIME].length == 0;
        if (!take_device_time(&rest, is_first ? &found : &ignored)) {
            if (!take_header_part(&rest, found.cells)) {
                return false;
            }
        } else if (is_first && is_marked) {
            accept(line, &found, rest);
            return true;
        }
    }
    if (!severity_in_tag(rest)) {
        return false;
    }
    accept(line, &found, rest);
    return true;
}

/* Older firmware counts seconds from 1970, and newer nanoseconds. */
static bool set_epoch_time(SyslogLine *line, Text count) {
    if (count.length < DIGITS_OF_SECONDS || count.length > DIGITS_OF_NANOSECONDS ||
        !is_all_digits(count) || count.bytes[0] == '9') {
        return false;
    }
    Time time = 0;
    for (size_t i = 0; i < DIGITS_OF_NANOSECONDS; i++) {
        time = 10 * time + (i < count.length ? count.bytes[i] - '0' : 0);
    }
    line->cells[SYSLOG_TIME] = (Text){line->time, time_write_rfc3339(time, NULL, line->time)};
    return true;
}

bool syslog_parse_fortigate(Text text, SyslogLine *line) {
    Text rest = text;
    if (!take_prefix(&rest, "date=") && !take_prefix(&rest, "logver=")) {
        return false;
    }
    enum { DATE, CLOCK, ZONE, DEVICE, EPOCH, PART_COUNT };
    static const char *const keys[PART_COUNT] = {"date", "time", "tz", "devname", "eventtime"};
    Text parts[PART_COUNT] = {{0}};
    LogfmtPair pair;
    for (LogfmtLine pairs = logfmt_device_line(text);
         pairs.rest.length > 0 && !logfmt_take_pair(&pairs, &pair);) {
        for (int i = 0; i < PART_COUNT; i++) {
            parts[i] = !parts[i].bytes && text_is(pair.key, keys[i]) ? pair.value : parts[i];
        }
    }
    if (parts[DATE].length == 0 || parts[CLOCK].length == 0) {
        return false;
    }
    Text *cells = line->cells;
    if (cells[SYSLOG_TIME].length == 0 &&
        (parts[ZONE].length > 0 || !set_epoch_time(line, parts[EPOCH]))) {
        syslog_join_time(line, parts[DATE], parts[CLOCK]);
        if (parts[ZONE].length > 0) {
            syslog_join_time(line, cells[SYSLOG_TIME], parts[ZONE]);
        }
    }
    cells[SYSLOG_HOST] = cells[SYSLOG_HOST].length > 0 ? cells[SYSLOG_HOST] : parts[DEVICE];
    cells[SYSLOG_MESSAGE] = cells[SYSLOG_PAIRS] = text;
    return true;
}
