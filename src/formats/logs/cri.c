#include "formats/logs/cri.h"

#include "formats/logs/lines.h"
#include "time/time_text.h"

enum { TIME, STREAM, MESSAGE, FIELD_COUNT };

static const LineField fields[] = {
    {"_time", LINE_HIDDEN | LINE_TEXT},
    {"stream", LINE_TEXT},
    {"message", LINE_TEXT},
};

bool cri_parse(Text rest, CriLine *line) {
    line->time = take_token(&rest);
    line->stream = take_token(&rest);
    line->is_error = text_is(line->stream, "stderr");
    line->is_partial = take_byte(&rest, 'P');
    if (!time_looks_iso(line->time) || (!line->is_error && !text_is(line->stream, "stdout")) ||
        (!line->is_partial && !take_byte(&rest, 'F'))) {
        return false;
    }
    /* Further tags may follow, after colons. */
    for (bool has_more = take_byte(&rest, ':');
         has_more && rest.length > 0 && *rest.bytes != ' ';) {
        rest = text_after(rest, 1);
    }
    bool is_apart = take_byte(&rest, ' ');
    line->message = rest;
    return is_apart || rest.length == 0;
}

static const char *split(const LineFormat *format, Text text, Text *cells, Arena *arena) {
    (void)format, (void)arena;
    CriLine line;
    if (!cri_parse(text, &line)) {
        return "it is not a line of a CRI log: a time, stdout or stderr, F or P, and a message";
    }
    cells[TIME] = line.time;
    cells[STREAM] = line.stream;
    cells[MESSAGE] = line.message;
    return NULL;
}

const LineFormat cri_format = {fields, FIELD_COUNT, split};

bool looks_like_cri(Text text) {
    CriLine line;
    return cri_parse(text, &line);
}
