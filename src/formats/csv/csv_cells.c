/* The cells of CSV as values. */
#include "formats/csv/csv.h"
#include "formats/csv/typed_number.h"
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
    for (size_t i = 0; i < cell.length; i++) {
        bytes[length++] = cell.bytes[i];
        /* Its quotes are text, as in "a" or "b". */
        if (cell.bytes[i] == '"' && (++i == cell.length || cell.bytes[i] != '"')) {
            return (Text){cell.bytes - 1, cell.length + 2};
        }
    }
    return (Text){bytes, length};
}

static bool read_typed(const CsvColumn *column, Text text, char mark, Arena *arena, Value *number) {
    TypedNumber typed;
    if (!typed_number_read(text, mark, &typed) ||
        (typed.currency && typed.currency != column->currency)) {
        return false;
    }
    *number = number_from_cell(typed_number_digits(&typed), arena);
    return true;
}

/* A cell that is a number only under the other mark is not in doubt, though its column may be. */
static Value number_among_numbers(Reader *reader, const CsvColumn *column, uint32_t row, Text text,
                                  Arena *arena) {
    char mark = column->mark ? column->mark : '.';
    Value number = mark == '.' ? number_from_cell(text, arena) : value_null();
    if (number.kind != VALUE_NULL || read_typed(column, text, mark, arena, &number)) {
        return number;
    }
    if (read_typed(column, text, other_mark(mark), arena, &number)) {
        csv_note_mark(reader, row, text, other_mark(mark));
        return csv_allows_decimal_comma(reader) ? number : value_null();
    }
    return number_from_cell(text, arena);
}

/* Here only a plain decimal is a number, with a comma if the table has such. */
static Value number_among_text(Reader *reader, const CsvColumn *column, uint32_t row, Text text,
                               Arena *arena) {
    const Csv *csv = reader->format;
    TypedNumber typed;
    if (!memchr(text.bytes, ',', text.length) || !typed_number_read(text, ',', &typed) ||
        typed.length != text.length) {
        return number_from_cell(text, arena);
    }
    if (csv->fixed_mark ? csv->fixed_mark == ',' : csv->delimiter == ';') {
        return number_from_cell(typed_number_digits(&typed), arena);
    }
    if (column->is_named) {
        csv_note_mark(reader, row, text, ',');
    }
    return value_null();
}

static char short_cell_mark(const CsvColumn *column) {
    return column->holds == HOLDS_NUMBERS && column->mark == ',' ? ',' : '.';
}

static NOT_INLINE Value any_cell(Reader *reader, uint32_t row, uint32_t index, bool is_text,
                                 Arena *arena) {
    const CsvColumn *column = &((const Csv *)reader->format)->columns.items[index];
    Text cell = csv_cells_between(reader, row, index, index + 1);
    Text text = csv_unwrapped(cell, arena);
    if (text.length == 0 || is_text) {
        return text.length == 0 ? value_null() : value_text(text);
    }
    Value number = value_null();
    if (!is_letter(text.bytes[0])) {
        /* A copy in the arena has no padding after it. */
        if (text.bytes >= cell.bytes && text.bytes <= cell.bytes + cell.length &&
            (integer_from_short_cell(text, &number) ||
             decimal_with_mark(text, short_cell_mark(column), &number))) {
            return number;
        }
        number = column->holds == HOLDS_NUMBERS
                     ? number_among_numbers(reader, column, row, text, arena)
                     : number_among_text(reader, column, row, text, arena);
    }
    bool is_read = number.kind != VALUE_NULL ||
                   (column->holds == HOLDS_NUMBERS && missing_number_likelihood(text));
    return is_read ? number : value_text(text);
}

/* It takes few arguments, to leave the loops their registers. */
static NOT_INLINE void decode_odd_cell(Reader *reader, const Wanted *wanted, Value *value) {
    uint32_t source = ((const Csv *)reader->format)->sources.items[wanted - reader->wanted.items];
    uint32_t row = (uint32_t)(value - batch_column(&reader->batch, wanted->column));
    *value = any_cell(reader, row, source, wanted->is_text, &reader->arena);
    value->field = wanted->column < reader->first_extra ? (uint16_t)wanted->column : 0;
}

/* `likely` is the kind for which the loop has a shortcut. */
ALWAYS_INLINE void decode_cells(Reader *reader, uint32_t source, const Wanted *wanted,
                                ValueKind likely, char mark, bool may_end_in_cr) {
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
                            (likely == VALUE_REAL ? !decimal_with_mark(cell, mark, value)
                                                  : !integer_from_short_cell(cell, value)))) {
            decode_odd_cell(reader, wanted, value);
        }
    }
}

/* A column mostly holds one kind of value, so its first cell picks the loop. */
ALWAYS_INLINE void decode_as_first(Reader *reader, uint32_t source, const Wanted *wanted,
                                   bool has_cr) {
    const CsvColumn *column = &((const Csv *)reader->format)->columns.items[source];
    ValueKind kind = any_cell(reader, 0, source, wanted->is_text, &reader->arena).kind;
    if (wanted->is_text || (kind == VALUE_TEXT && column->holds != HOLDS_NUMBERS)) {
        decode_cells(reader, source, wanted, VALUE_TEXT, '.', has_cr);
    } else if (kind == VALUE_REAL && short_cell_mark(column) == '.') {
        decode_cells(reader, source, wanted, VALUE_REAL, '.', has_cr);
    } else if (kind == VALUE_REAL) {
        decode_cells(reader, source, wanted, VALUE_REAL, ',', has_cr);
    } else {
        decode_cells(reader, source, wanted, VALUE_INTEGER, '.', has_cr);
    }
}

static NOT_INLINE void decode_column(Reader *reader, uint32_t source, const Wanted *wanted) {
    if (text_ends_with(csv_cells_between(reader, 0, source, source + 1), text_of("\r"))) {
        decode_as_first(reader, source, wanted, true);
    } else {
        decode_as_first(reader, source, wanted, false);
    }
}

static bool fill(Reader *reader) {
    const Csv *csv = reader->format;
    if (!csv_find_rows(reader)) {
        if (reader->has_ended) {
            csv_survey_end(reader);
        }
        return false;
    }
    if (reader->batch.count > 0 && !csv_survey(reader)) {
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
        Value value = any_cell(reader, row, i, column->is_text, arena);
        if (!column->is_skipped && (column->name.length > 0 || value.kind != VALUE_NULL)) {
            pairs[2 * count] = value_text(column->name);
            pairs[2 * count++ + 1] = value;
        }
    }
    return value_of_items(VALUE_RECORD, pairs, count);
}

static Text written(const Reader *reader, uint32_t row) {
    return csv_cells_between(reader, row, 0, ((const Csv *)reader->format)->columns.count);
}

/* Without times, the last row is also watched, for totals. */
static uint64_t knowledge(const Reader *reader) {
    const Csv *csv = reader->format;
    bool is_settled =
        csv->has_closed_columns && csv->open_columns.count == 0 && reader->time_field.length > 0;
    return is_settled ? 1 + (uint64_t)csv->quoting : 0;
}

static void take_over(Reader *reader, const Reader *copy) {
    Csv *csv = reader->format;
    csv->has_chunk = false;
    csv->plain_rows = 0;
    if (!copy) {
        csv->open_columns.count = 0;
        return;
    }
    const Csv *other = copy->format;
    csv->chunk = other->chunk;
    csv->bounds = other->bounds;
    csv->stride = other->stride;
}

const ReaderKind csv_reader = {csv_start,     fill,          record,    written,
                               csv_serialize, csv_pass_seam, knowledge, take_over};
