#include "formats/writer.h"

enum { WRITE_SIZE = 64 << 10 };

void writer_init(Writer *writer, const Names *columns, bool is_open) {
    writer->out = buffer_make(writer->cx);
    if (writer->format != OUTPUT_JSONL) {
        grid_create(writer, columns, is_open);
    }
}

static void add_json(Writer *writer, Text rule, Time time, Value record) {
    Buffer *out = &writer->out;
    buffer_append(out, text_of("{\"_rule\":"));
    print_json_text(out, rule);
    if (writer->has_times) {
        buffer_append(out, text_of(",\"_time\":"));
        print_json(out, writer_time(time), writer->style);
    }
    for (const Value *pair = record.items; pair < record.items + value_item_count(record);
         pair += 2) {
        if (!writer_omits(writer, text_in(*pair))) {
            buffer_put(out, ',');
            print_json_text(out, text_in(*pair));
            buffer_put(out, ':');
            print_json(out, pair[1], writer->style);
        }
    }
    buffer_append(out, text_of("}\n"));
}

static void write_out(Writer *writer) {
    Text bytes = {writer->out.bytes, writer->whole_length};
    writer->out.length = writer->whole_length = 0;
    if (bytes.length > 0) {
        writer->write(writer->owner, bytes);
    }
}

void writer_add(Writer *writer, Text rule, Time time, Value record) {
    (writer->grid ? grid_add : add_json)(writer, rule, time, record);
    writer->whole_length = writer->out.length;
    if (writer->whole_length >= WRITE_SIZE) {
        write_out(writer);
    }
}

void writer_flush(Writer *writer, bool is_last) {
    writer->out.length = writer->whole_length;
    if (writer->grid) {
        grid_flush(writer, is_last);
    }
    writer->whole_length = writer->out.length;
    write_out(writer);
}
