#include "connect/broker/saved_rows.h"

#include <stdlib.h>

/* A byte is escaped by a percent sign and that byte plus ESCAPE_SHIFT. */
enum { ESCAPE_SHIFT = '@' };

void saved_word_append(ByteQueue *out, Text bytes) {
    byte_queue_append(out, text_of(" "));
    size_t start = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        char c = bytes.bytes[i];
        if (c == ' ' || c == '\n' || c == '\0' || c == '%') {
            byte_queue_append(out, (Text){bytes.bytes + start, i - start});
            byte_queue_append(out, (Text){(char[]){'%', (char)(c + ESCAPE_SHIFT)}, 2});
            start = i + 1;
        }
    }
    byte_queue_append(out, text_after(bytes, start));
}

static bool take_word(Text *rest, Text *word) {
    if (!text_split(rest, ' ', word)) {
        return false;
    }
    char *bytes = (char *)word->bytes;
    size_t length = 0;
    for (size_t i = 0; i < word->length; i++) {
        bool is_escape = bytes[i] == '%' && i + 1 < word->length;
        i += is_escape;
        bytes[length++] = (char)(bytes[i] - (is_escape ? ESCAPE_SHIFT : 0));
    }
    word->length = length;
    return true;
}

void saved_rows_open(SavedRows *rows, char *words) {
    size_t count = strtoul(words, &words, 10);
    *rows = (SavedRows){.rest = *words ? text_of(words + 1) : (Text){0}};
    while (rows->field_count < MIN(count, MAX_MESSAGE_FIELDS) &&
           take_word(&rows->rest, &rows->names[rows->field_count])) {
        rows->field_count++;
    }
}

bool saved_rows_next(SavedRows *rows) {
    bool has_row = take_word(&rows->rest, &rows->row);
    for (size_t i = 0; has_row && i < rows->field_count; i++) {
        has_row = take_word(&rows->rest, &rows->cells[i].json) &&
                  take_word(&rows->rest, &rows->cells[i].text);
    }
    return has_row;
}

bool saved_rows_cells(const SavedRows *rows, const BrokerSink *sink, RowCell *cells) {
    size_t count;
    const char *const *fields = broker_sink_fields(sink, &count);
    for (size_t i = 0; i < count; i++) {
        size_t saved = 0;
        while (saved < rows->field_count && !text_is(rows->names[saved], fields[i])) {
            saved++;
        }
        if (saved == rows->field_count) {
            return false;
        }
        cells[i] = rows->cells[saved];
    }
    return true;
}
