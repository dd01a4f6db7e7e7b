/* Finds the fields that may be a key: those that most events have, and whose values are names or
 * whole numbers that recur. */
#include "base/hash.h"
#include "tools/learn/trainer.h"

enum { MAX_KEY_CHOICES = 3, CELLS_LOOKED_AT = 4096, MIN_VARIETY = 4 };

typedef struct KeyField {
    uint32_t field;
    double events;   /* that have it */
    double variety;  /* different values in a sample */
    bool is_measure; /* it has fractions */
    bool is_marked;
} KeyField;

static void look_at_column(const History *history, const HistoryColumn *column, KeyField *field,
                           Table *seen) {
    Context *cx = history->cx;
    uint32_t count = MIN(column->cells.count, CELLS_LOOKED_AT);
    double filled = 0;
    for (HistoryCell *cell = column->cells.items; cell < column->cells.items + count; cell++) {
        uint64_t hash = hash_word(*cell, 0);
        filled += *cell != NULL_CELL;
        field->is_measure |=
            cell_is_number(*cell) && cell_number(*cell) != trunc(cell_number(*cell));
        if (*cell != NULL_CELL && !table_probe(seen, hash, hash)) {
            table_insert(cx, seen, hash, cell);
        }
    }
    field->events += filled / count * column->cells.count;
}

static KeyField look_at_field(const History *history, uint32_t number) {
    KeyField field = {.field = number};
    Table seen = {0};
    double looked_at = 0;
    EACH (column, history->columns) {
        const HistoryStream *stream_info = &history->stream_infos.items[column->stream];
        if (column->field == number && column->is_usable) {
            look_at_column(history, column, &field, &seen);
            looked_at += MIN(column->cells.count, CELLS_LOOKED_AT);
        }
        field.is_marked |= column->field == number && column->cells.count > 0 &&
                           stream_info->mark_count == stream_info->row_count;
    }
    /* A serial number never recurs. */
    field.variety = (double)seen.count < looked_at ? (double)seen.count : 0;
    table_destroy(history->cx, &seen);
    return field;
}

static int likeliest_first(const void *left, const void *right) {
    const KeyField *a = left;
    const KeyField *b = right;
    return a->is_marked != b->is_marked ? b->is_marked - a->is_marked
           : a->variety != b->variety   ? COMPARE(b->variety, a->variety)
                                        : COMPARE(a->field, b->field);
}

KeyChoices choose_key_fields(const History *history, bool has_labels) {
    double events = 0;
    EACH (stream_info, history->stream_infos) {
        events += stream_info->is_usable ? stream_info->row_count : 0;
    }
    ARRAY(KeyField) fields = {0};
    for (uint32_t number = 0; number < history->fields.count; number++) {
        KeyField field = look_at_field(history, number);
        if (field.variety > 1 && !field.is_measure &&
            (field.is_marked || field.events > events / 2)) {
            ARRAY_PUSH(history->cx, fields, field);
        }
    }
    ARRAY_SORT(fields, likeliest_first);
    KeyChoices choices = {0};
    for (uint32_t i = 0; i < MIN(fields.count, MAX_KEY_CHOICES); i++) {
        ARRAY_PUSH(history->cx, choices.fields, fields.items[i].field);
        /* Labelled events have all their fields, so there only variety tells a key. */
        choices.likely_count += has_labels ? i == 0 && fields.items[i].variety >= MIN_VARIETY
                                           : fields.items[i].is_marked;
    }
    ARRAY_FREE(history->cx, fields);
    return choices;
}
