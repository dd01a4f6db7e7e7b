/* For a host that goes back and forth between the files of one input. */
#include "engine/api/call.h"
#include "engine/engine.h"
#include "formats/csv/csv.h"

static void put_quoted(Buffer *out, Text name) {
    buffer_put(out, '"');
    for (size_t i = 0; i < name.length; i++) {
        buffer_repeat(out, name.bytes[i], name.bytes[i] == '"' ? 2 : 1);
    }
    buffer_put(out, '"');
}

static void write_header(Ensue *engine, const Arguments *arguments) {
    engine_require(engine, arguments->input < engine->inputs.count);
    const Reader *reader = &engine->inputs.items[arguments->input]->reader;
    if (reader->kind != &csv_reader || !reader->is_started || reader->decoder.transcoder ||
        reader->options->columns.count > 0) {
        return;
    }
    const Csv *csv = reader->format;
    Buffer *out = &engine->replies.header;
    *out = (Buffer){.cx = &engine->cx, .bytes = out->bytes, .capacity = out->capacity};
    buffer_reserve(out, 1);
    EACH (column, csv->columns) {
        if (!column->is_skipped) {
            buffer_repeat(out, csv->delimiter, out->length > 0);
            put_quoted(out, column->name);
        }
    }
    buffer_put(out, reader->newline);
    *arguments->result = (EnsueBytes){out->bytes, out->length};
}

EnsueBytes ensue_input_header(Ensue *engine, size_t input) {
    EnsueBytes header = {"", 0};
    engine_call(engine, write_header, (Arguments){.input = input, .result = &header});
    return header;
}
