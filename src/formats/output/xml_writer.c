/* Rows as XML documents, one to a line, which ensue reads back with the same fields. */
#include "formats/output/writer.h"
#include "xml/markup.h"

static bool is_plain_name(Text name) {
    bool is_plain = name.length > 0 && xml_starts_name(name.bytes[0]);
    for (size_t i = 0; i < name.length; i++) {
        /* Not every other character may stand in a name. Letters from À to ˿ all may, but × and ÷.
         */
        unsigned char c = (unsigned char)name.bytes[i];
        is_plain &=
            xml_continues_name((char)c) && c != ':' && (c < 0xC0 || (c >= 0xC3 && c <= 0xCB));
    }
    return is_plain && !text_find(name, text_of("×")) && !text_find(name, text_of("÷"));
}

static void write_text(Writer *writer, Value value, bool is_attribute) {
    if (value.kind == VALUE_TEXT) {
        xml_escape(&writer->out, text_in(value), is_attribute);
    } else {
        print_plain(&writer->out, value, writer->style);
    }
}

static void write_attribute(Writer *writer, Text name, Value value) {
    buffer_put(&writer->out, ' ');
    buffer_append(&writer->out, name);
    buffer_append(&writer->out, text_of("=\""));
    write_text(writer, value, true);
    buffer_put(&writer->out, '"');
}

static bool is_attribute(const Value *pair, bool is_row) {
    Text name = pair[0].kind == VALUE_TEXT ? text_in(pair[0]) : text_of("");
    if (!text_starts_with(name, text_of("@")) || pair[1].kind >= VALUE_LIST) {
        return false;
    }
    name = text_after(name, 1);
    return is_plain_name(name) && !xml_declares_namespace(name) &&
           !(is_row ? text_is(name, "_rule") || text_is(name, "_time") : text_is(name, "_name"));
}

static void write_element(Writer *writer, Value name, Value value);

/* From inside the start tag, up to the end tag. A list is its name repeated, and null is left out.
 */
static void write_members(Writer *writer, Value record, bool is_row) {
    const Value *end = record.items + value_item_count(record);
    for (const Value *pair = record.items; pair < end; pair += 2) {
        if (is_attribute(pair, is_row) && pair[1].kind != VALUE_NULL) {
            write_attribute(writer, text_after(text_in(pair[0]), 1), pair[1]);
        }
    }
    buffer_put(&writer->out, '>');
    for (const Value *pair = record.items; pair < end; pair += 2) {
        Value items = value_as_list(&pair[1]);
        bool is_left_out =
            is_attribute(pair, is_row) || (is_row && writer_omits(writer, text_in(pair[0])));
        for (uint32_t i = 0; i < items.length && !is_left_out; i++) {
            write_element(writer, pair[0], items.items[i]);
        }
    }
}

static void write_element(Writer *writer, Value name, Value value) {
    Buffer *out = &writer->out;
    bool is_plain = name.kind == VALUE_TEXT && is_plain_name(text_in(name));
    Text tag = is_plain ? text_in(name) : text_of("field");
    buffer_put(out, '<');
    buffer_append(out, tag);
    if (!is_plain && name.kind < VALUE_LIST) {
        write_attribute(writer, text_of("_name"), name);
    }
    if (value_has_pairs(value)) {
        write_members(writer, value, false);
    } else {
        buffer_put(out, '>');
        for (uint32_t i = 0; value.kind == VALUE_LIST && i < value.length; i++) {
            write_element(writer, value_text(text_of("item")), value.items[i]);
        }
        write_text(writer, value.kind == VALUE_LIST ? value_null() : value, false);
    }
    buffer_append(out, text_of("</"));
    buffer_append(out, tag);
    buffer_put(out, '>');
}

void xml_add_row(Writer *writer, Text rule, Time time, Value record) {
    Buffer *out = &writer->out;
    if (writer->has_documents) {
        buffer_append(out, text_in(record.items[1]));
        buffer_put(out, '\n');
        return;
    }
    buffer_append(out, text_of("<row"));
    write_attribute(writer, text_of("_rule"), value_text(rule));
    if (writer_shows_time(writer, time)) {
        write_attribute(writer, text_of("_time"), writer_time(time));
    }
    write_members(writer, record, true);
    buffer_append(out, text_of("</row>\n"));
}
