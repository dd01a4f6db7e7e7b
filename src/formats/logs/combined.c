/* The access logs of web servers. The common format ends after the bytes.
 *
 *   [vhost:port] ip ident user [time] "method path protocol" status bytes "referer" "agent" ... */
#include "formats/logs/lines.h"

enum { TIME, IP, USER, METHOD, PATH, PROTOCOL, STATUS, BYTES, REFERER, AGENT };
enum { VIRTUAL_HOST = AGENT + 1, EXTRA, FIELD_COUNT };

static const LineField fields[] = {
    {"_time", LINE_HIDDEN},
    {"ip", 0},
    {"user", LINE_ESCAPED},
    {"method", LINE_ESCAPED},
    {"path", LINE_ESCAPED},
    {"protocol", LINE_ESCAPED},
    {"status", 0},
    {"bytes", 0},
    {"referer", LINE_ESCAPED},
    {"agent", LINE_ESCAPED},
    {"vhost", LINE_IF_SENT},
    {"extra", LINE_IF_SENT},
};

static const char malformed[] = "it is not in the combined or common log format; for others, use "
                                "--regex";
static const char cut_short[] = "it is cut short: a quote is never closed";

/* A user's name may have spaces, so a virtual host is known by the address that follows it. */
static bool split_client(Text rest, Text *cells) {
    cells[IP] = take_token(&rest);
    Text ident = take_token(&rest);
    if (!text_is(ident, "-") && memchr(rest.bytes, ' ', rest.length)) {
        if (text_ends_with(cells[IP], text_of(","))) {
            return false;
        }
        cells[VIRTUAL_HOST] = cells[IP];
        cells[IP] = ident;
        take_token(&rest);
    }
    cells[USER] = text_is(rest, "\"\"") ? (Text){0} : unless_dash(rest);
    return rest.length > 0;
}

/* Clients send anything. What has no method is all path. */
static void split_request(Text request, Text *cells) {
    Text rest = request;
    Text method = take_token(&rest);
    if (rest.length == 0 || method.length == 0 || !is_letter(method.bytes[0])) {
        cells[PATH] = unless_dash(request);
        return;
    }
    cells[METHOD] = method;
    cells[PATH] = rest;
    const char *space = memrchr(rest.bytes, ' ', rest.length);
    Text last = text_between(space ? space + 1 : rest.bytes, rest.bytes + rest.length);
    if (space && text_starts_with(last, text_of("HTTP/"))) {
        cells[PATH] = text_between(rest.bytes, space);
        cells[PROTOCOL] = last;
    }
}

static bool take_count(Text *rest, Text *cell) {
    Text token = take_token(rest);
    *cell = unless_dash(token);
    return is_all_digits(token) || cell->length < token.length;
}

static const char *split(const LineFormat *format, Text line, Text *cells, Arena *arena) {
    (void)format, (void)arena;
    const char *close = text_find(line, text_of("] \""));
    const char *open = close ? memrchr(line.bytes, '[', (size_t)(close - line.bytes)) : NULL;
    if (!open || !split_client(text_trimmed(text_between(line.bytes, open)), cells)) {
        return malformed;
    }
    cells[TIME] = text_between(open + 1, close);
    Text rest = text_between(close + 2, line.bytes + line.length);
    Text quoted;
    if (!take_quoted(&rest, &quoted)) {
        return cut_short;
    }
    split_request(quoted, cells);
    if (!take_byte(&rest, ' ') || !take_count(&rest, &cells[STATUS]) ||
        !take_count(&rest, &cells[BYTES])) {
        return malformed;
    }
    for (int field = REFERER; field <= AGENT && text_starts_with(rest, text_of("\"")); field++) {
        if (!take_quoted(&rest, &quoted)) {
            return cut_short;
        }
        if (rest.length > 0 && !take_byte(&rest, ' ')) {
            return "a quoted part goes on after its closing quote";
        }
        cells[field] = unless_dash(quoted);
    }
    cells[EXTRA] = text_trimmed(rest);
    return NULL;
}

const LineFormat combined_format = {fields, FIELD_COUNT, split};

bool looks_like_combined(Text line) {
    Text cells[FIELD_COUNT] = {{0}};
    return !split(NULL, line, cells, NULL);
}
