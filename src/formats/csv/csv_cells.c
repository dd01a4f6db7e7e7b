/* The cells of CSV as values. */
#include "base/vector.h"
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

/* Among text, most cells that start as a number might show at a glance that they are none: paths,
 * addresses and dates. The cell is padded. */
ALWAYS_INLINE bool is_no_number(Text cell) {
    if ((unsigned char)cell.bytes[0] > '9') {
        return true;
    }
    Bytes bytes = bytes_at(cell.bytes);
    uint32_t inside = (1U << MIN(cell.length, VECTOR_SIZE)) - 1;
    uint32_t digits = bits_of((Bytes)(bytes - '0') <= 9) & inside;
    uint32_t dots = bits_of(bytes == '.') & inside;
    uint32_t inner_dashes = bits_of(bytes == '-') & digits << 1 & digits >> 1;
    uint32_t marks = bits_of(((Bytes)(bytes - '+') <= '.' - '+') | ((bytes | 0x20) == 'e'));
    return (inside & ~(digits | marks)) | (dots & (dots - 1)) | inner_dashes;
}

/* Whether the cell has something in it, and no padding or quotes around that. */
ALWAYS_INLINE bool is_bare(Text cell) {
    return (unsigned char)cell.bytes[0] > '"' && cell.length > 0 &&
           (unsigned char)cell.bytes[cell.length - 1] > ' ';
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
    if (!is_letter(text.bytes[0]) &&
        !(column->exponents == HOLDS_TEXT && has_bare_exponent(text))) {
        /* A copy in the arena has no padding after it. */
        bool is_padded = text.bytes >= cell.bytes && text.bytes <= cell.bytes + cell.length;
        if (is_padded && column->holds != HOLDS_NUMBERS && is_no_number(text)) {
            return value_text(text);
        }
        if (is_padded && (integer_from_short_cell(text, &number) ||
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
    bool is_text = wanted->is_text;
    uint16_t field = wanted->column < reader->first_extra ? (uint16_t)wanted->column : 0;
    Value *value = batch_column(&reader->batch, wanted->column);
    for (Value *end = value + reader->batch.count; value < end; value++, bounds += stride) {
        Text cell = {bytes + (uint32_t)(bounds[0] + 1), (uint32_t)(bounds[1] - bounds[0] - 1)};
        if (may_end_in_cr && cell.length > 0 && cell.bytes[cell.length - 1] == '\r') {
            cell.length--;
        }
        if (likely == VALUE_TEXT && LIKELY(is_bare(cell) && (is_text || is_no_number(cell)))) {
            *value = value_tagged(VALUE_TEXT, 0, field, cell.length);
            value->text = cell.bytes;
        } else if (UNLIKELY(likely == VALUE_TEXT ||
                            !((likely == VALUE_REAL && decimal_with_mark(cell, mark, value)) ||
                              integer_from_short_cell(cell, value)))) {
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

ALWAYS_INLINE bool read_usual_cell(const CsvColumn *column, Text cell, Value *value) {
    if (column->holds == HOLDS_NUMBERS) {
        return integer_from_short_cell(cell, value) ||
               decimal_with_mark(cell, short_cell_mark(column), value);
    }
    *value = value_text(cell);
    return is_bare(cell) && (column->is_text || is_no_number(cell));
}

static Value record(Reader *reader, uint32_t row, Arena *arena) {
    const Csv *csv = reader->format;
    const char *bytes = reader->buffer.bytes + csv->chunk;
    const uint32_t *bounds = csv->bounds + (size_t)row * csv->stride;
    const CsvColumn *column = csv->columns.items;
    Value *pairs = ARENA_ARRAY(arena, Value, 2 * (size_t)csv->columns.count);
    Value *pair = pairs;
    for (uint32_t i = 0, count = csv->columns.count; i < count; i++, column++) {
        Text cell = {bytes + (uint32_t)(bounds[i] + 1), (uint32_t)(bounds[i + 1] - bounds[i] - 1)};
        if (!read_usual_cell(column, cell, &pair[1])) {
            pair[1] = any_cell(reader, row, i, column->is_text, arena);
        }
        pair[0] = value_text(column->name);
        if (LIKELY(column->name.length > 0) ||
            (!column->is_skipped && pair[1].kind != VALUE_NULL)) {
            pair += 2;
        }
    }
    return value_of_items(VALUE_RECORD, pairs, (size_t)(pair - pairs) / 2);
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
                               csv_serialize, csv_pass_seam, knowledge, .take_over = take_over};
