/* The rules that give each log's trend. What the user wrote stands on lines of its own, so that an
 * error shows just that. */
#include "tools/mine/mine.h"

#include <stdlib.h>

static bool is_plain_path(Text field) {
    for (size_t i = 0; i < field.length; i++) {
        char c = field.bytes[i];
        if (!is_letter(c) && c != '_' && (i == 0 || (c != '.' && !is_digit(c)))) {
            return false;
        }
    }
    return true;
}

/* Fields need no quotes on the command line. Text with quotes or brackets is left as it is. */
static void append_source(Buffer *out, const char *stream, const char *by) {
    buffer_format(out, "FROM %s%s", stream, by ? " BY\n" : "");
    if (!by || strpbrk(by, "\"([")) {
        buffer_append(out, text_of(by ? by : ""));
        return;
    }
    const char *separator = "";
    for (Text rest = text_of(by), field; text_split(&rest, ',', &field); separator = ", ") {
        field = text_trimmed(field);
        const char *quote = is_plain_path(field) ? "" : "\"";
        buffer_format(out, "%s%s%.*s%s", separator, quote, (int)field.length, field.bytes, quote);
    }
}

/* The number of events in a window, or 0 if it is a duration. */
static unsigned long events_in(Context *cx, const char *window) {
    char *rest;
    unsigned long count = strtoul(window, &rest, 10);
    Text unit = text_trimmed(text_of(rest));
    bool counts_events = text_is_word(unit, "events") || text_is_word(unit, "event");
    if (!is_digit(window[0]) || unit.length == 0 || (counts_events && count - 1 >= UINT32_MAX)) {
        fail(cx, FAILURE_USAGE,
             "--window takes a duration such as 1h, or a count such as '200 EVENTS', not '%s'",
             SHOWN(text_of(window)));
    }
    return counts_events ? count : 0;
}

const char *rules_for_logs(Context *cx, const Settings *settings) {
    const char *by = settings->given[MINE_BY];
    const char *window = settings->given[MINE_WINDOW];
    unsigned long events = window ? events_in(cx, window) : 0;
    Buffer out = buffer_make(cx);
    if (by && text_trimmed(text_of(by)).length == 0) {
        fail(cx, FAILURE_USAGE, "--by takes the name of a field");
    }
    buffer_append(&out, text_of(events ? "STREAM parts = " : ""));
    append_source(&out, "log", by);
    if (events) {
        buffer_format(&out, "\nLET _part = ceil(count(*) OVER ALL / %lu);\n", events);
        append_source(&out, "parts", by);
        buffer_append(&out, text_of(by ? "\n, _part" : " BY _part"));
    }
    buffer_format(&out, "\nAGGREGATE count(*) AS " LENGTH_MEMBER ",\n(%s)\nAS " TREND_MEMBER,
                  settings->given[MINE_TREND]);
    if (events) {
        /* A short last window would stray further than the threshold is meant for. */
        buffer_format(&out, "\nHAVING " LENGTH_MEMBER " = %lu", events);
    } else if (window) {
        buffer_format(&out, " WITHIN\n%s", window);
    }
    return buffer_string(&out);
}
