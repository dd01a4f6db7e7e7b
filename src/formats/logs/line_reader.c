/* Finds the lines of a log, and decodes the wanted cells of each. */
#include "base/utf8.h"
#include "formats/logs/lines.h"
#include "value/number.h"

const char line_past_work_limit[] = "--regex passed its work limit";
const char line_is_remark[] = "it is a remark";

typedef struct LineReader {
    const LineFormat *format;
    Text *cells;     /* of the line that was split last */
    bool *are_text;  /* by field */
    Indexes sources; /* the field of each wanted one, or NOT_FOUND */
    Text *written;   /* for each row of the batch */
} LineReader;

static bool start(Reader *reader) {
    Context *cx = reader->cx;
    const InputOptions *options = reader->options;
    LineReader *own = reader->format = NEW(cx, LineReader);
    own->format = options->format == FORMAT_SYSLOG     ? &syslog_format
                  : options->format == FORMAT_COMBINED ? &combined_format
                                                       : text_format_create(cx, options->regex);
    own->cells = NEW_ARRAY(cx, Text, own->format->field_count + 1);
    own->are_text = NEW_ARRAY(cx, bool, own->format->field_count);
    own->written = NEW_ARRAY(cx, Text, reader->batch.capacity);
    for (uint32_t i = 0; i < own->format->field_count; i++) {
        Text name = text_of(own->format->fields[i].name);
        names_add(cx, &reader->seen, name);
        own->are_text[i] = reader_is_text_field(reader, name);
    }
    reader_choose_time(reader);
    EACH (wanted, reader->wanted) {
        ARRAY_PUSH(cx, own->sources, reader_find_wanted(reader, wanted));
    }
    reader->has_fixed_fields = true;
    return true;
}

static const char *split(const LineReader *own, Text line, Arena *arena) {
    memset(own->cells, 0, own->format->field_count * sizeof *own->cells);
    return own->format->split(own->format, line, own->cells, arena);
}

/* Other escapes, such as \xe4, may stand for bytes that are not text, so they stay. */
static Text unescaped(Text cell, Arena *arena) {
    char *bytes = arena_allocate(arena, cell.length);
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++) {
        i += cell.bytes[i] == '\\' && i + 1 < cell.length &&
             (cell.bytes[i + 1] == '\\' || cell.bytes[i + 1] == '"');
        bytes[length++] = cell.bytes[i];
    }
    return (Text){bytes, length};
}

static Value cell_value(const LineReader *own, uint32_t field, bool is_text, Arena *arena) {
    Text cell = own->cells[field];
    if (cell.length == 0) {
        return value_null();
    }
    if (own->format->fields[field].flags & LINE_ESCAPED && memchr(cell.bytes, '\\', cell.length)) {
        cell = unescaped(cell, arena);
    }
    return is_text ? value_text(cell) : value_of_cell(cell, arena);
}

static void add_row(Reader *reader, Text line) {
    LineReader *own = reader->format;
    Batch *batch = &reader->batch;
    for (uint32_t i = 0; i < reader->wanted.count; i++) {
        const Wanted *wanted = &reader->wanted.items[i];
        if (own->sources.items[i] != NOT_FOUND) {
            Value value = cell_value(own, own->sources.items[i], wanted->is_text, &reader->arena);
            value.field = wanted->column < reader->first_extra ? (uint16_t)wanted->column : 0;
            batch_column(batch, wanted->column)[batch->count] = value;
        }
    }
    own->written[batch->count] = line;
    batch->heads[batch->count++].line = reader->line;
}

static void give_up_line(Reader *reader, Text line, const char *fault) {
    if (fault == line_past_work_limit) {
        fail(reader->cx, FAILURE_RUNNING, "%s:%llu: %s on '%s'; " REGEX_LIMIT_ADVICE,
             SHOWN(text_of(reader->name)), (unsigned long long)reader->line, fault, SHOWN(line));
    }
    reader->set_aside(reader->owner, reader->line, fault, line);
}

/* A fault ends the batch, so that it is reported after the rows before it. */
static bool fill(Reader *reader) {
    Batch *batch = &reader->batch;
    while (batch->count < batch->capacity) {
        Text unread = reader_unread(reader);
        const char *end =
            memchr(unread.bytes, reader->newline, MIN(unread.length, MOST_RECORD_BYTES + 1));
        if (!end) {
            return batch->count > 0 || reader_gives_up_record(reader, "it is cut short");
        }
        Text line = text_between(unread.bytes, end);
        while (line.length > 0 && line.bytes[line.length - 1] == '\r') {
            line.length--;
        }
        if (text_trimmed(line).length > 0) {
            const char *fault = utf8_is_valid(line) ? split(reader->format, line, &reader->arena)
                                                    : "it is " NOT_UTF8;
            if (LIKELY(!fault)) {
                add_row(reader, line);
            } else if (batch->count > 0) {
                break;
            } else {
                give_up_line(reader, line, fault);
            }
        }
        reader->at += (size_t)(end - unread.bytes) + 1;
        reader->line++;
    }
    return true;
}

static Text written(const Reader *reader, uint32_t row) {
    return ((const LineReader *)reader->format)->written[row];
}

static Value record(Reader *reader, uint32_t row, Arena *arena) {
    const LineReader *own = reader->format;
    split(own, written(reader, row), arena);
    Value *pairs = ARENA_ARRAY(arena, Value, 2 * (size_t)own->format->field_count);
    size_t count = 0;
    for (uint32_t i = 0; i < own->format->field_count; i++) {
        unsigned flags = own->format->fields[i].flags;
        if (!(flags & LINE_HIDDEN) && (own->cells[i].length > 0 || !(flags & LINE_IF_SENT))) {
            pairs[2 * count] = value_text(reader->seen.items[i]);
            pairs[2 * count++ + 1] = cell_value(own, i, own->are_text[i], arena);
        }
    }
    return value_of_items(VALUE_RECORD, pairs, count);
}

static void transfer(Reader *reader, Snapshot *s) {
    if (s->is_loading && reader->is_started) {
        start(reader);
    }
}

static uint64_t knowledge(const Reader *reader) {
    (void)reader;
    return 1;
}

static void take_over(Reader *reader, const Reader *copy) {
    if (copy) {
        memcpy(((LineReader *)reader->format)->written, ((const LineReader *)copy->format)->written,
               copy->batch.count * sizeof(Text));
    }
}

const ReaderKind line_reader = {start, fill, record, written, transfer, NULL, knowledge, take_over};
