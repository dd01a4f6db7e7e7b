/* ArcSight's Common Event Format, with or without a syslog header in front:
 *
 *   CEF:0|vendor|product|device version|signature id|name|severity|key=a value key=value */
#include "formats/logs/escapes.h"
#include "formats/logs/pairs.h"
#include "formats/logs/syslog.h"
#include "time/time_text.h"

/* The standard has about thirty custom fields. Each label costs a search of its record. */
enum { MAX_LABELS = 64, MAX_DIGITS_OF_SECONDS = 10, MAX_DIGITS_OF_MILLISECONDS = 13 };
enum { VERSION, VENDOR, PRODUCT, DEVICE_VERSION, SIGNATURE_ID, NAME, SEVERITY, HEADER_COUNT };

typedef struct CefLine {
    Text prefix, header[HEADER_COUNT], extension;
} CefLine;

/* Up to a bar that no backslash guards. False if there is none, and then it takes all. */
static bool take_header_field(Text *rest, Text *field) {
    size_t at = 0;
    while (at < rest->length && rest->bytes[at] != '|') {
        at += 1 + (rest->bytes[at] == '\\' && at + 1 < rest->length);
    }
    *field = (Text){rest->bytes, at};
    *rest = text_after(*rest, at);
    return take_byte(rest, '|');
}

static const char *split_line(Text text, CefLine *line) {
    const char *mark = text_find(text, text_of("CEF:"));
    if (!mark) {
        return "it is not CEF: it has no 'CEF:' header";
    }
    line->prefix = text_between(text.bytes, mark);
    Text rest = text_after(text, line->prefix.length + strlen("CEF:"));
    take_byte(&rest, ' '); /* rsyslog takes the mark for a tag, and adds a space */
    for (int i = 0; i < HEADER_COUNT; i++) {
        if (!take_header_field(&rest, &line->header[i]) &&
            (i < SEVERITY || line->header[i].length == 0)) {
            return "its CEF header has fewer than seven fields";
        }
    }
    line->extension = text_trimmed(rest);
    return line->header[VERSION].length > 0 && is_digit(line->header[VERSION].bytes[0])
               ? NULL
               : "its CEF version is not a number";
}

static bool is_key_byte(char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '.' || c == '-' || c == '[' || c == ']';
}

/* A key is a word before an equals sign, after a blank. So the bare sign in a URL, which many
 * writers fail to escape, starts none. Empty, at the end of the text, if there is no key. */
static Text next_key(Text text, bool may_be_first) {
    const char *end = text.bytes + text.length;
    for (const char *sign = text.bytes; (sign = memchr(sign, '=', (size_t)(end - sign))); sign++) {
        const char *start = sign;
        while (start > text.bytes && is_key_byte(start[-1])) {
            start--;
        }
        if (start < sign && (start == text.bytes ? may_be_first : is_blank(start[-1]))) {
            return text_between(start, sign);
        }
    }
    return (Text){end, 0};
}

static Text decoded(JsonParser *json, Text value, const char *escapes) {
    return memchr(value.bytes, '\\', value.length)
               ? pairs_made(json, unescape(value, escapes, pairs_room(json)))
               : value;
}

/* A writer that leaves some backslash bare escapes only the separator. */
static const char *escapes_in(Text text, const char *escapes, const char *separator) {
    return !memchr(text.bytes, '\\', text.length) || is_escaped_throughout(text, escapes)
               ? escapes
               : separator;
}

static void add_header(JsonParser *json, const CefLine *line) {
    static const char *const names[HEADER_COUNT] = {
        "version", "vendor", "product", "device_version", "signature_id", "name", "severity"};
    for (int i = 0; i < HEADER_COUNT; i++) {
        Text field = text_trimmed(line->header[i]);
        pairs_add(json, text_of(names[i]), decoded(json, field, escapes_in(field, "\\|=", "|")),
                  i == DEVICE_VERSION ? JSON_STRING : JSON_CELL);
    }
}

/* Returns the prefix's time. What is more than a syslog header is kept as it is. */
static Text add_prefix(JsonParser *json, Text prefix) {
    SyslogLine line;
    bool is_header = !syslog_parse(prefix, &line) && line.cells[SYSLOG_MESSAGE].length == 0;
    if (line.cells[SYSLOG_HOST].length > 0) {
        pairs_add(json, text_of("host"), line.cells[SYSLOG_HOST], JSON_CELL);
    }
    if (line.cells[SYSLOG_PROGRAM].length > 0) {
        pairs_add(json, text_of("program"), line.cells[SYSLOG_PROGRAM], JSON_CELL);
    }
    if (!is_header && text_trimmed(prefix).length > 0) {
        pairs_add(json, text_of("prefix"), text_trimmed(prefix), JSON_STRING);
    }
    Text time = line.cells[SYSLOG_TIME];
    if (time.bytes != line.time) {
        return time;
    }
    memcpy(pairs_room(json), line.time, time.length);
    return pairs_made(json, time.length);
}

static void add_extension(JsonParser *json, Text rest) {
    const char *escapes = escapes_in(rest, "\\=|nr", "=");
    Text key = next_key(rest, true);
    if (key.bytes > rest.bytes) {
        pairs_add(json, text_of("extension"), text_trimmed(text_between(rest.bytes, key.bytes)),
                  JSON_STRING);
    }
    uint32_t header_count = json->tokens.count - 1;
    while (key.length > 0) {
        rest = text_between(key.bytes + key.length + 1, rest.bytes + rest.length);
        Text next = next_key(rest, false);
        Text value = decoded(json, text_trimmed(text_between(rest.bytes, next.bytes)), escapes);
        pairs_add(json, pairs_unused_key(json, key, header_count, "ext_"), value, JSON_CELL);
        key = next;
    }
}

/* With cs1Label=policy, the value of cs1 is also the field `policy`. */
static void add_labelled(JsonParser *json) {
    Text suffix = text_of("Label");
    uint32_t count = json->tokens.count;
    for (uint32_t i = 1, labels = 0; i < count && labels < MAX_LABELS; i++) {
        Text key = json_key(&json->tokens.items[i]);
        Text label = json_text(&json->tokens.items[i]);
        if (label.length == 0 || !text_ends_with(key, suffix)) {
            continue;
        }
        labels++;
        const JsonToken *custom =
            pairs_token_of(json, (Text){key.bytes, key.length - suffix.length}, count);
        if (custom && !pairs_token_of(json, label, json->tokens.count)) {
            pairs_add(json, label, json_text(custom), JSON_CELL);
        }
    }
}

/* The standard counts milliseconds, and some writers count seconds or finer units. */
static Text time_in_extension(JsonParser *json) {
    static const char *const keys[] = {"rt", "end", "start"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const JsonToken *token = pairs_token_of(json, text_of(keys[i]), json->tokens.count);
        if (!token || token->length == 0 || text_is(json_text(token), "0")) {
            continue;
        }
        Text time = json_text(token);
        if (!is_all_digits(time)) {
            return time;
        }
        Time unit = time.length <= MAX_DIGITS_OF_SECONDS ? SECOND : MILLISECOND;
        for (size_t digits = MAX_DIGITS_OF_MILLISECONDS; digits < time.length && unit > 1;
             digits += 3) {
            unit /= 1000;
        }
        Text date = pairs_date(json, time, unit, 0);
        return date.length > 0 ? date : time;
    }
    return (Text){0};
}

const char *cef_parse(JsonParser *json, Text text) {
    CefLine line;
    const char *fault = split_line(text_trimmed(text), &line);
    if (fault) {
        return fault;
    }
    pairs_begin(json, 2 * text.length + MAX_SYSLOG_TIME_BYTES + TIME_TEXT_SIZE);
    Text sent = add_prefix(json, line.prefix);
    add_header(json, &line);
    add_extension(json, line.extension);
    Text time = time_in_extension(json);
    if (time.length > 0 || sent.length > 0) {
        pairs_add(json, text_of("_time"), time.length > 0 ? time : sent, JSON_STRING);
    }
    add_labelled(json);
    pairs_end(json);
    return NULL;
}

bool looks_like_cef(Text text) {
    CefLine line;
    SyslogLine header;
    if (split_line(text, &line)) {
        return false;
    }
    bool is_header = !syslog_parse(line.prefix, &header);
    return is_header ? header.cells[SYSLOG_MESSAGE].length == 0
                     : line.prefix.length == 0 || header.cells[SYSLOG_FACILITY].length > 0;
}
