/* The cells of CSV as values. */
#include "formats/csv.h"
#include "value/number.h"

Text csv_unwrapped(Text cell, Arena *arena) {
    cell = text_trimmed(cell);
    if (cell.length < 2 || cell.bytes[0] != '"' || cell.bytes[cell.length - 1] != '"') {
        return cell;
    }
    cell = (Text){cell.bytes + 1, cell.length - 2};
    if (!memchr(cell.bytes, '"', cell.length)) {
        return cell;
    }
    char *bytes = arena_allocate(arena, cell.length);
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i += 1 + (cell.bytes[i] == '"')) {
        bytes[length++] = cell.bytes[i];
    }
    return (Text){bytes, length};
}

/* Where semicolons part the cells, it is because the comma is the decimal sign. */
static Value number_with_comma(Text text, Arena *arena) {
    const char *comma = memchr(text.bytes, ',', text.length);
    if (!comma || comma == text.bytes || comma == text.bytes + text.length - 1) {
        return value_null();
    }
    Text copy = arena_copy(arena, text);
    ((char *)copy.bytes)[comma - text.bytes] = '.';
    return number_from_cell(copy, arena);
}

static NOT_INLINE Value any_cell(const Csv *csv, Text cell, bool is_text, Arena *arena) {
    Text text = csv_unwrapped(cell, arena);
    Value number = value_null();
    if (text.length == 0) {
        return number;
    }
    if (!is_text && !is_letter(text.bytes[0])) {
        /* A copy in the arena has no padding after it. */
        if (text.bytes >= cell.bytes && text.bytes <= cell.bytes + cell.length &&
            number_from_short_cell(text, &number)) {
            return number;
        }
        number = number_from_cell(text, arena);
        number = number.kind == VALUE_NULL && csv->delimiter == ';' ? number_with_comma(text, arena)
                                                                    : number;
    }
    return number.kind == VALUE_NULL ? value_text(text) : number;
}

/* `likely` is the kind for which the loop has a shortcut. */
ALWAYS_INLINE void decode_cells(Reader *reader, uint32_t source, const Wanted *wanted,
                                ValueKind likely, bool may_end_in_cr) {
    const Csv *csv = reader->format;
    const char *bytes = reader->buffer.bytes + csv->chunk;
    const uint32_t *bounds = csv->bounds + source;
    size_t stride = csv->stride;
    uint16_t field = wanted->column < reader->first_extra ? (uint16_t)wanted->column : 0;
    Value *value = batch_column(&reader->batch, wanted->column);
    for (Value *end = value + reader->batch.count; value < end; value++, bounds += stride) {
        Text cell = {bytes + (uint32_t)(bounds[0] + 1), (uint32_t)(bounds[1] - bounds[0] - 1)};
        if (may_end_in_cr && cell.length > 0 && cell.bytes[cell.length - 1] == '\r') {
            cell.length--;
        }
        if (likely == VALUE_TEXT && LIKELY((unsigned char)cell.bytes[0] > '9' && cell.length > 0 &&
                                           (unsigned char)cell.bytes[cell.length - 1] > ' ')) {
            *value = value_tagged(VALUE_TEXT, 0, field, cell.length);
            value->text = cell.bytes;
        } else if (UNLIKELY(likely == VALUE_TEXT ||
                            (likely == VALUE_REAL ? !decimal_from_short_cell(cell, value)
                                                  : !integer_from_short_cell(cell, value)))) {
            *value = any_cell(csv, cell, wanted->is_text, &reader->arena);
            value->field = field;
        }
    }
}

static Text cells_between(const Reader *reader, uint32_t row, uint32_t first, uint32_t end) {
    const Csv *csv = reader->format;
    const uint32_t *bounds = csv->bounds + (size_t)row * csv->stride;
    const char *bytes = reader->buffer.bytes + csv->chunk;
    return text_between(bytes + (uint32_t)(bounds[first] + 1), bytes + bounds[end]);
}

/* A column mostly holds one kind of value, so its first cell picks the loop. */
static NOT_INLINE void decode_column(Reader *reader, uint32_t source, const Wanted *wanted) {
    Text first = cells_between(reader, 0, source, source + 1);
    ValueKind kind = any_cell(reader->format, first, wanted->is_text, &reader->arena).kind;
    bool has_cr = text_ends_with(first, text_of("\r"));
    if (kind == VALUE_TEXT || wanted->is_text) {
        decode_cells(reader, source, wanted, VALUE_TEXT, has_cr);
    } else if (kind == VALUE_REAL) {
        decode_cells(reader, source, wanted, VALUE_REAL, has_cr);
    } else {
        decode_cells(reader, source, wanted, VALUE_INTEGER, has_cr);
    }
}

static bool fill(Reader *reader) {
    const Csv *csv = reader->format;
    if (!csv_find_rows(reader)) {
        return false;
    }
    for (uint32_t i = 0; reader->batch.count > 0 && i < reader->wanted.count; i++) {
        if (csv->sources.items[i] != NOT_FOUND) {
            decode_column(reader, csv->sources.items[i], &reader->wanted.items[i]);
        }
    }
    return true;
}

static Value record(Reader *reader, uint32_t row, Arena *arena) {
    const Csv *csv = reader->format;
    Value *pairs = ARENA_ARRAY(arena, Value, 2 * (size_t)csv->columns.count);
    size_t count = 0;
    for (uint32_t i = 0; i < csv->columns.count; i++) {
        const CsvColumn *column = &csv->columns.items[i];
        Text cell = cells_between(reader, row, i, i + 1);
        Value value = any_cell(csv, cell, column->is_text, arena);
        if (!column->is_skipped && (column->name.length > 0 || value.kind != VALUE_NULL)) {
            pairs[2 * count] = value_text(column->name);
            pairs[2 * count++ + 1] = value;
        }
    }
    return value_of_items(VALUE_RECORD, pairs, count);
}

static Text written(const Reader *reader, uint32_t row) {
    return cells_between(reader, row, 0, ((const Csv *)reader->format)->columns.count);
}

const ReaderKind csv_reader = {csv_start, fill, record, written};
