/* JSON Lines; and objects that span lines, one after another or in an array. Lines of logfmt
 * give the same tokens, so they are read here too. */
#include "formats/json/json_fields.h"
#include "formats/logs/logfmt.h"

enum { MOST_RECORDS_WITHOUT_TIME = 100, MOST_OPEN_BRACES = 2 * MOST_JSON_DEPTH };

typedef struct JsonReader {
    JsonParser json;
    const char *(*parse)(JsonParser *json, Text text);
    JsonFields *fields;
    bool spans_lines;
    uint64_t array_line; /* where the array that is open began, or 0 */
    Text *written;       /* for each row of the batch */
} JsonReader;

/* The next record, and where it is. */
typedef struct Extent {
    Text text;
    uint64_t line;
} Extent;

/* The end of the object at `at`, or null if it goes on. If braces only open, it is given its
 * first line, or each of them would be followed as far as the longest record. */
static const char *object_end(const char *at, const char *end, char newline) {
    const char *begin = at;
    for (size_t depth = 0; at < end; at++) {
        if (*at == '"') {
            for (at++; at < end && *at != '"' && *at != '\n'; at += 1 + (*at == '\\')) {
            }
        } else if (*at == '{' && ++depth > MOST_OPEN_BRACES) {
            return memchr(begin, newline, (size_t)(end - begin));
        } else if (*at == '}' && --depth == 0) {
            return at + 1;
        }
    }
    return NULL;
}

/* Moves past what lies between records, and gives the next one without moving past it. */
static bool peek_record(Reader *reader, Extent *record) {
    JsonReader *own = reader->format;
    bool spans_lines = own->spans_lines;
    const char *at = reader->buffer.bytes + reader->at;
    const char *end = reader->buffer.bytes + reader->buffer.length;
    for (; at < end && *at != '{' && (is_blank(*at) || (spans_lines && *at && strchr("[],", *at)));
         at++) {
        reader->line += *at == reader->newline;
        own->array_line = *at == '[' ? reader->line : *at == ']' ? 0 : own->array_line;
    }
    reader->at = (size_t)(at - reader->buffer.bytes);
    end = at + MIN((size_t)(end - at), MOST_RECORD_BYTES + 1);
    const char *stop = spans_lines && *at == '{' ? object_end(at, end, reader->newline)
                                                 : memchr(at, reader->newline, (size_t)(end - at));
    /* In an array, what is no object ends where the next one starts. */
    const char *brace =
        stop && spans_lines && *at != '{' ? memchr(at, '{', (size_t)(stop - at)) : NULL;
    *record = (Extent){text_between(at, brace ? brace : stop ? stop : at), reader->line};
    return stop;
}

static void pass_record(Reader *reader, Extent record) {
    JsonReader *own = reader->format;
    reader->at += record.text.length;
    if (own->spans_lines) {
        reader->line += reader_count_lines(reader, record.text);
        if (text_ends_with(text_trimmed(record.text), text_of("]"))) {
            own->array_line = 0;
        }
    }
}

/* An array, or an object whose first line holds no whole member. */
static bool spans_lines(const Reader *reader) {
    Text text = text_trimmed(reader_unread(reader));
    const char *line_end = memchr(text.bytes, reader->newline, text.length);
    Text line = text_trimmed(line_end ? text_between(text.bytes, line_end) : text);
    if (text_starts_with(line, text_of("["))) {
        Text rest = text_trimmed(text_after(line, 1));
        return reader->options->format != FORMAT_JSONL || rest.length == 0 || rest.bytes[0] == '{';
    }
    return text_is(line, "{") || (reader->options->format == FORMAT_JSON && line.length > 0 &&
                                  line.bytes[0] == '{' && text_ends_with(line, text_of(",")));
}

static JsonReader *create(Reader *reader) {
    JsonReader *own = reader->format = NEW(reader->cx, JsonReader);
    own->json = json_parser_make(reader->cx);
    own->parse = reader->options->format == FORMAT_LOGFMT ? logfmt_parse : json_parse;
    own->written = NEW_ARRAY(reader->cx, Text, reader->batch.capacity);
    return own;
}

/* Looks ahead for the field that holds the time, and then goes back. */
static bool start(Reader *reader) {
    JsonReader *own = reader->format ? reader->format : create(reader);
    own->spans_lines =
        own->parse == json_parse && !reader->options->has_messages && spans_lines(reader);
    size_t at = reader->at;
    uint64_t line = reader->line;
    uint64_t array_line = own->array_line;
    bool is_settled = false;
    Extent record;
    for (uint32_t count = 1; !is_settled && peek_record(reader, &record); count++) {
        bool is_valid = !own->parse(&own->json, record.text);
        const JsonToken *object = own->json.tokens.items;
        for (uint32_t i = 1; is_valid && i < object->size && reader->seen.count < MOST_NAMES_SEEN;
             i += object[i].size) {
            names_add(reader->cx, &reader->seen, json_key(&object[i]));
        }
        pass_record(reader, record);
        is_settled = reader_choose_time(reader) || (is_valid && !reader->needs_time) ||
                     count == MOST_RECORDS_WITHOUT_TIME;
    }
    reader->at = at;
    reader->line = line;
    own->array_line = array_line;
    if (!is_settled && !reader->has_ended && reader_unread(reader).length <= MOST_RECORD_BYTES) {
        reader_gives_up_record(reader, "");
        return false;
    }
    if (!is_settled) {
        reader_choose_time(reader);
    }
    own->fields = json_fields_create(reader);
    return true;
}

/* No whole record is left. Returns whether there is more to read now. */
static bool gives_up_rest(Reader *reader) {
    JsonReader *own = reader->format;
    if (reader_gives_up_record(reader, "it is not valid JSON: it is cut short")) {
        own->array_line = reader->has_ended ? 0 : own->array_line;
        return true;
    }
    if (reader->has_ended && own->array_line > 0) {
        reader->set_aside(reader->owner, own->array_line,
                          "the array that starts here is cut short: it has no closing ]",
                          text_of("["));
        own->array_line = 0;
    }
    return false;
}

/* A fault ends the batch, so that it is reported after the rows before it. */
static bool fill(Reader *reader) {
    JsonReader *own = reader->format;
    Batch *batch = &reader->batch;
    Extent record;
    while (batch->count < batch->capacity) {
        if (!peek_record(reader, &record)) {
            return batch->count > 0 || gives_up_rest(reader);
        }
        const char *fault = own->parse(&own->json, record.text);
        if (UNLIKELY(fault) && batch->count > 0) {
            break;
        }
        if (UNLIKELY(fault)) {
            reader->set_aside(reader->owner, record.line, fault, record.text);
        } else {
            json_fields_fill(own->fields, &own->json, batch->count);
            own->written[batch->count] = record.text;
            batch->heads[batch->count++].line = record.line;
        }
        pass_record(reader, record);
    }
    return true;
}

static Text written(const Reader *reader, uint32_t row) {
    return ((const JsonReader *)reader->format)->written[row];
}

static Value record(Reader *reader, uint32_t row, Arena *arena) {
    JsonReader *own = reader->format;
    JsonParser *json = &own->json;
    own->parse(json, written(reader, row));
    JsonToken *object = json->tokens.items;
    for (uint32_t i = 1; reader->options->text_fields.count > 0 && i < object->size;
         i += object[i].size) {
        if (json_may_be_number(&object[i]) && reader_is_text_field(reader, json_key(&object[i]))) {
            object[i].kind = JSON_STRING;
        }
    }
    return json_value(json, object, arena);
}

static void transfer(Reader *reader, Snapshot *s) {
    if (!reader->is_started) {
        return;
    }
    JsonReader *own = s->is_loading ? create(reader) : reader->format;
    SNAPSHOT(s, own->spans_lines);
    SNAPSHOT(s, own->array_line);
    reader_transfer_time(reader, s);
    own->fields = s->is_loading ? json_fields_create(reader) : own->fields;
    if (s->version == 1) {
        Names exact_keys = {0};
        snapshot_names(s, &exact_keys);
        names_destroy(s->cx, &exact_keys);
    }
}

static uint64_t knowledge(const Reader *reader) {
    const JsonReader *own = reader->format;
    return own->spans_lines ? 0 : 1 + (uint64_t)reader->wanted.count;
}

static void take_over(Reader *reader, const Reader *copy) {
    if (copy) {
        memcpy(((JsonReader *)reader->format)->written, ((const JsonReader *)copy->format)->written,
               copy->batch.count * sizeof(Text));
    }
}

const ReaderKind json_reader = {start, fill, record, written, transfer, NULL, knowledge, take_over};
