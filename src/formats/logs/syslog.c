/* Syslog, as it is sent and as it is kept in files:
 *
 *   <34>Oct 11 22:14:15 host su[7]: message                        RFC 3164; a file has no <34>
 *   2003-10-11T22:14:15.003+02:00 host su[7]: message              rsyslog and journalctl
 *   Oct 11 22:14:15 host auth.crit su[7]: message                  BusyBox
 *   <34>1 2003-10-11T22:14:15Z host su 7 ID47 [id a="b"] message   RFC 5424 */
#include "formats/logs/syslog.h"

#include "base/utf8.h"
#include "time/time_text.h"

enum { HIGHEST_PRIORITY = 191, SEVERITY_COUNT = 8, MAX_PROGRAM_BYTES = 64, MAX_COUNT_DIGITS = 8 };

static const LineField fields[] = {
    {"_time", LINE_HIDDEN | LINE_TEXT},
    {"host", 0},
    {"program", 0},
    {"pid", 0},
    {"message", 0},
    {"facility", LINE_IF_SENT},
    {"severity", LINE_IF_SENT},
    {"msgid", LINE_IF_SENT},
    {"data", LINE_IF_SENT},
    {"sequence", LINE_IF_SENT},
};

static Text digits_of(unsigned number) {
    static const char pairs[] = " 0 1 2 3 4 5 6 7 8 91011121314151617181920212223";
    return text_trimmed((Text){pairs + 2 * number, 2});
}

static bool take_priority(Text *rest, Text *cells) {
    unsigned priority = 0;
    size_t count = 0;
    for (; count < 3 && count < rest->length && is_digit(rest->bytes[count]); count++) {
        priority = 10 * priority + (unsigned)(rest->bytes[count] - '0');
    }
    *rest = text_after(*rest, count);
    if (count == 0 || priority > HIGHEST_PRIORITY || !take_byte(rest, '>')) {
        return false;
    }
    cells[SYSLOG_FACILITY] = digits_of(priority / SEVERITY_COUNT);
    cells[SYSLOG_SEVERITY] = digits_of(priority % SEVERITY_COUNT);
    return true;
}

/* Elements in square brackets, with no space between them. */
static bool take_structured_data(Text *rest, Text *data) {
    const char *begin = rest->bytes;
    while (take_byte(rest, '[')) {
        while (!take_byte(rest, ']')) {
            Text value;
            if (rest->length > 0 && rest->bytes[0] != '"') {
                *rest = text_after(*rest, 1);
            } else if (!take_quoted(rest, &value)) {
                return false;
            }
        }
    }
    *data = text_between(begin, rest->bytes);
    return data->length > 0 || take_byte(rest, '-');
}

static const char *split_rfc5424(Text rest, Text *cells) {
    static const int header[] = {SYSLOG_TIME, SYSLOG_HOST, SYSLOG_PROGRAM, SYSLOG_PID,
                                 SYSLOG_MESSAGE_ID};
    for (size_t i = 0; i < COUNT_OF(header); i++) {
        cells[header[i]] = unless_dash(take_token(&rest));
    }
    if (!take_structured_data(&rest, &cells[SYSLOG_DATA]) ||
        (rest.length > 0 && !take_byte(&rest, ' '))) {
        return "it starts as RFC 5424 syslog, but its header or structured data is malformed";
    }
    cells[SYSLOG_MESSAGE] = utf8_without_bom(rest);
    return NULL;
}

static bool is_clock(Text text) {
    return text.length >= 8 && is_digit(text.bytes[0]) && text.bytes[2] == ':' &&
           text.bytes[5] == ':';
}

static bool is_year(Text text) {
    return text.length == 4 && is_all_digits(text) &&
           (text_starts_with(text, text_of("19")) || text_starts_with(text, text_of("20")));
}

static bool is_short_name(Text text) {
    return text.length == 3 && is_letter(text.bytes[0]);
}

static bool take_year(Text *rest, Text *year) {
    if (rest->length < 5 || rest->bytes[4] != ' ' || !is_year((Text){rest->bytes, 4})) {
        return false;
    }
    *year = take_token(rest);
    return true;
}

static bool take_weekday(Text *rest) {
    static const char *const days[] = {"Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "};
    for (size_t i = 0; rest->length > 4 && i < COUNT_OF(days); i++) {
        if (load_32(rest->bytes) == load_32(days[i])) {
            take_token(rest);
            return true;
        }
    }
    return false;
}

void syslog_join_time(SyslogLine *line, Text first, Text second) {
    first.length = MIN(first.length, sizeof line->time - 1);
    second.length = MIN(second.length, sizeof line->time - 1 - first.length);
    memmove(line->time, first.bytes, first.length);
    line->time[first.length] = ' ';
    memcpy(line->time + first.length + 1, second.bytes, second.length);
    line->cells[SYSLOG_TIME] = (Text){line->time, first.length + 1 + second.length};
}

/* The year may stand before the month, before the clock or after it. */
bool syslog_take_time(Text *text, SyslogLine *line) {
    Text rest = *text;
    Text year = {0};
    bool has_weekday = take_weekday(&rest);
    take_year(&rest, &year);
    Text first = take_token(&rest);
    Text last = first;
    if (!time_looks_iso(first)) {
        if (!is_short_name(first) || !is_all_digits(take_token(&rest))) {
            return false;
        }
        bool has_year = take_year(&rest, &last) || year.length > 0;
        if (!is_clock(last = take_token(&rest))) {
            return false;
        }
        if (!has_year && last.bytes[last.length - 1] != ':') {
            take_year(&rest, &last);
        }
    } else if (year.length > 0 || (first.length == 10 ? !is_clock(last = take_token(&rest))
                                                      : first.bytes[10] != 'T')) {
        return false;
    } else if (has_weekday && rest.length > 0) {
        last = take_token(&rest); /* the zone, in journalctl's short-full */
    }
    Text time = text_between(first.bytes, last.bytes + last.length);
    time.length -= time.bytes[time.length - 1] == ':';
    line->cells[SYSLOG_TIME] = time;
    if (year.length > 0) {
        const char *day_end = time.bytes + (last.bytes - first.bytes) - 1;
        syslog_join_time(line, text_trimmed(text_between(time.bytes, day_end)), year);
        syslog_join_time(line, line->cells[SYSLOG_TIME],
                         text_between(last.bytes, time.bytes + time.length));
    }
    *text = rest;
    return true;
}

/* The place of a name in a list whose entries may have two spellings, as in "err error"; or -1. */
static int place_of_name(Text name, const char *const *entries, int count) {
    for (int place = 0; place < count; place++) {
        for (Text rest = text_of(entries[place]); rest.length > 0;) {
            if (text_equal(take_token(&rest), name)) {
                return place;
            }
        }
    }
    return -1;
}

/* BusyBox spells the priority out, as in daemon.info. */
static bool take_named_priority(Text *rest, Text *cells) {
    static const char *const facilities[] = {
        "kern",   "user",   "mail",     "daemon", "auth",   "syslog", "lpr",    "news",
        "uucp",   "cron",   "authpriv", "ftp",    "",       "",       "",       "",
        "local0", "local1", "local2",   "local3", "local4", "local5", "local6", "local7"};
    static const char *const severities[] = {"emerg panic",  "alert",  "crit", "err error",
                                             "warning warn", "notice", "info", "debug"};
    Text after = *rest;
    Text word = take_token(&after);
    const char *dot = word.length > 0 && is_letter(word.bytes[word.length - 1])
                          ? memchr(word.bytes, '.', word.length)
                          : NULL;
    int severity = dot ? place_of_name(text_between(dot + 1, word.bytes + word.length), severities,
                                       COUNT_OF(severities))
                       : -1;
    int facility = severity < 0 ? -1
                                : place_of_name(text_between(word.bytes, dot), facilities,
                                                COUNT_OF(facilities));
    if (facility < 0) {
        return false;
    }
    cells[SYSLOG_FACILITY] = digits_of((unsigned)facility);
    cells[SYSLOG_SEVERITY] = digits_of((unsigned)severity);
    *rest = after;
    return true;
}

/* "program:" or "program[pid]:". Without either, all is message. A name may have blanks only if
 * both a pid and a colon follow it, since it could else be the start of a sentence. */
void syslog_take_tag(Text *rest, SyslogLine *line) {
    size_t length = 0;
    bool has_blank = false;
    for (; length < rest->length && rest->bytes[length] != ':' && rest->bytes[length] != '[' &&
           (!has_blank || length < MAX_PROGRAM_BYTES);
         length++) {
        has_blank |= is_blank(rest->bytes[length]);
    }
    Text after = text_after(*rest, length);
    Text pid = {after.bytes, 0};
    const char *close = take_byte(&after, '[') ? memchr(after.bytes, ']', after.length) : NULL;
    if (close) {
        pid = text_between(after.bytes, close);
        after = text_after(after, pid.length + 1);
    }
    bool has_colon = take_byte(&after, ':');
    if (has_blank ? has_colon && is_all_digits(pid) && !is_blank(rest->bytes[length - 1])
                  : length > 0 && (has_colon || is_all_digits(pid))) {
        line->cells[SYSLOG_PROGRAM] = (Text){rest->bytes, length};
        line->cells[SYSLOG_PID] = pid;
        take_byte(&after, ' ');
        *rest = after;
    }
}

/* What a program sends to its own machine has no host, and nor has a remark of the daemon. */
static void take_host(Text *rest, Text *cells) {
    Text after = *rest;
    Text host = take_token(&after);
    bool is_tag = text_ends_with(host, text_of(":")) && !text_ends_with(host, text_of("::"));
    if (!is_tag && !text_is(host, "---") && !text_starts_with(host, text_of("date=")) &&
        !text_starts_with(*rest, text_of("last message repeated "))) {
        cells[SYSLOG_HOST] = host;
        *rest = after;
    }
}

/* The length in front of a message that came over TCP (RFC 6587), or 0. */
static size_t take_octet_count(Text *rest) {
    size_t count = 0;
    size_t at = 0;
    for (; at < MIN(rest->length, MAX_COUNT_DIGITS) && is_digit(rest->bytes[at]); at++) {
        count = 10 * count + (size_t)(rest->bytes[at] - '0');
    }
    if (at == 0 || !text_starts_with(text_after(*rest, at), text_of(" <"))) {
        return 0;
    }
    *rest = text_after(*rest, at + 1);
    return count;
}

static const char *split_rfc3164(Text rest, SyslogLine *line) {
    Text whole = rest;
    bool has_time = syslog_take_time(&rest, line);
    if ((!has_time || memchr(rest.bytes, '%', rest.length)) && syslog_parse_cisco(whole, line)) {
        return NULL;
    }
    if (!has_time) {
        return syslog_parse_fortigate(rest, line) ? NULL
               : rest.length > 0 && is_blank(rest.bytes[0])
                   ? "it does not start with a time; if it goes on from the line before, say "
                     "--record-start '^\\S'"
                   : "it does not start with a time as syslog writes it; for other logs, use "
                     "--regex";
    }
    if (!take_named_priority(&rest, line->cells)) {
        take_host(&rest, line->cells);
        take_named_priority(&rest, line->cells);
    }
    if (!syslog_parse_fortigate(rest, line)) {
        syslog_take_tag(&rest, line);
        line->cells[SYSLOG_MESSAGE] = rest;
    }
    return NULL;
}

const char *syslog_parse(Text rest, SyslogLine *line) {
    memset(line->cells, 0, sizeof line->cells);
    size_t count = take_octet_count(&rest);
    if (count > 0 && count < rest.length) {
        Text next = text_after(rest, count);
        if (take_octet_count(&next) > 0) {
            return "it holds several syslog messages with a length before each; put each on a line";
        }
    }
    if (take_byte(&rest, '<')) {
        if (!take_priority(&rest, line->cells)) {
            return "its syslog priority is not a number from <0> to <191>";
        }
        if (text_starts_with(rest, text_of("1 "))) {
            const char *fault = split_rfc5424(text_after(rest, 2), line->cells);
            syslog_parse_fortigate(line->cells[SYSLOG_MESSAGE], line);
            return fault;
        }
        take_byte(&rest, ' ');
    }
    return split_rfc3164(rest, line);
}

/* What journalctl prints between the entries. */
static bool is_journal_remark(Text line) {
    static const char *const starts[] = {"-- Logs begin ", "-- Journal begins ", "-- Boot ",
                                         "-- Reboot --",   "-- No entries --",   "-- cursor: "};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(line, text_of(starts[i]))) {
            return !memchr(line.bytes, '\n', line.length);
        }
    }
    return false;
}

static const char *split(const LineFormat *format, Text text, Text *cells, Arena *arena) {
    (void)format;
    SyslogLine line;
    const char *fault = syslog_parse(text, &line);
    if (fault) {
        return is_journal_remark(text) ? line_is_remark : fault;
    }
    memcpy(cells, line.cells, sizeof line.cells);
    if (cells[SYSLOG_TIME].bytes == line.time) {
        cells[SYSLOG_TIME] = arena_copy(arena, cells[SYSLOG_TIME]);
    }
    return NULL;
}

const LineFormat syslog_format = {fields, COUNT_OF(fields), split};

bool looks_like_syslog(Text text) {
    SyslogLine line;
    const Text *cells = line.cells;
    return is_journal_remark(text) ||
           (!syslog_parse(text, &line) &&
            (cells[SYSLOG_PROGRAM].length > 0 || cells[SYSLOG_FACILITY].length > 0 ||
             cells[SYSLOG_PAIRS].length > 0));
}
