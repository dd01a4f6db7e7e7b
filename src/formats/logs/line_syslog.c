/* Syslog, as it is sent and as it is kept in files:
 *
 *   <34>Oct 11 22:14:15 host su[7]: message                        RFC 3164; a file has no <34>
 *   2003-10-11T22:14:15.003+02:00 host su[7]: message              rsyslog and journalctl
 *   <34>1 2003-10-11T22:14:15Z host su 7 ID47 [id a="b"] message   RFC 5424 */
#include "base/utf8.h"
#include "formats/logs/lines.h"
#include "time/time_text.h"

enum { TIME, HOST, PROGRAM, PID, MESSAGE, FACILITY, SEVERITY, MESSAGE_ID, DATA, FIELD_COUNT };
enum { HIGHEST_PRIORITY = 191, SEVERITY_COUNT = 8 };

static const LineField fields[] = {
    {"_time", LINE_HIDDEN},
    {"host", 0},
    {"program", 0},
    {"pid", 0},
    {"message", 0},
    {"facility", LINE_IF_SENT},
    {"severity", LINE_IF_SENT},
    {"msgid", LINE_IF_SENT},
    {"data", LINE_IF_SENT},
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
    cells[FACILITY] = digits_of(priority / SEVERITY_COUNT);
    cells[SEVERITY] = digits_of(priority % SEVERITY_COUNT);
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
    static const int header[] = {TIME, HOST, PROGRAM, PID, MESSAGE_ID};
    for (size_t i = 0; i < COUNT_OF(header); i++) {
        cells[header[i]] = unless_dash(take_token(&rest));
    }
    if (!take_structured_data(&rest, &cells[DATA]) || (rest.length > 0 && !take_byte(&rest, ' '))) {
        return "it starts as RFC 5424 syslog, but its header or structured data is malformed";
    }
    cells[MESSAGE] = utf8_without_bom(rest);
    return NULL;
}

static bool is_clock(Text text) {
    return text.length >= 8 && is_digit(text.bytes[0]) && text.bytes[2] == ':' &&
           text.bytes[5] == ':';
}

/* Some devices put a year before the clock, or a colon after it. */
static bool take_time(Text *rest, Text *time) {
    Text first = take_token(rest);
    Text last = first;
    if (!time_looks_iso(first)) {
        if (first.length != 3 || !is_letter(first.bytes[0]) || !is_all_digits(take_token(rest))) {
            return false;
        }
        last = take_token(rest);
        last = last.length == 4 && is_all_digits(last) ? take_token(rest) : last;
    } else if (first.length == 10) {
        last = take_token(rest);
    }
    *time = text_between(first.bytes, last.bytes + last.length);
    time->length -= text_ends_with(*time, text_of(":"));
    return last.bytes == first.bytes ? first.bytes[10] == 'T' : is_clock(last);
}

/* "program:" or "program[pid]:". Without either, all is message. */
static void take_tag(Text *rest, Text *cells) {
    size_t length = 0;
    while (length < rest->length && rest->bytes[length] != ':' && rest->bytes[length] != '[' &&
           rest->bytes[length] != ' ') {
        length++;
    }
    Text after = text_after(*rest, length);
    Text pid = {after.bytes, 0};
    const char *close = take_byte(&after, '[') ? memchr(after.bytes, ']', after.length) : NULL;
    if (close) {
        pid = text_between(after.bytes, close);
        after = text_after(after, pid.length + 1);
    }
    if (length > 0 && (take_byte(&after, ':') || is_all_digits(pid))) {
        cells[PROGRAM] = (Text){rest->bytes, length};
        cells[PID] = pid;
        take_byte(&after, ' ');
        *rest = after;
    }
}

static const char *split(const LineFormat *format, Text rest, Text *cells) {
    (void)format;
    if (take_byte(&rest, '<')) {
        if (!take_priority(&rest, cells)) {
            return "its syslog priority is not a number from <0> to <191>";
        }
        if (text_starts_with(rest, text_of("1 "))) {
            return split_rfc5424(text_after(rest, 2), cells);
        }
    }
    if (!take_time(&rest, &cells[TIME])) {
        return "it does not start with a time as syslog writes it; for other logs, use --regex";
    }
    /* What a program sends to its own machine has no host. */
    Text after_host = rest;
    Text host = take_token(&after_host);
    if (!text_ends_with(host, text_of(":")) || text_ends_with(host, text_of("::"))) {
        cells[HOST] = host;
        rest = after_host;
    }
    take_tag(&rest, cells);
    cells[MESSAGE] = rest;
    return NULL;
}

const LineFormat syslog_format = {fields, FIELD_COUNT, split};

bool looks_like_syslog(Text line) {
    Text cells[FIELD_COUNT] = {{0}};
    return !split(NULL, line, cells) && (cells[PROGRAM].length > 0 || cells[FACILITY].length > 0);
}
