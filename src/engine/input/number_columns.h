/* Which fields of an input are columns of numbers, so that min and max can skip a text such as
 * "unavailable" even where a key or a window has nothing else. Such text gets MARK_AMONG_NUMBERS.
 *
 * Each stream's field has a balance, which rises with each number and falls with each text that
 * differs from the last. Text is marked while that is positive, and once it is far from 0 it stays.
 * A row costs O(fields), and nothing unless a rule has such an aggregate. */
#ifndef ENGINE_INPUT_NUMBER_COLUMNS_H
#define ENGINE_INPUT_NUMBER_COLUMNS_H

#include "ir/program.h"
#include "value/batch.h"
#include "value/snapshot.h"

typedef struct ColumnBalance {
    int16_t now, surveyed;
    uint32_t last_text; /* its hash */
} ColumnBalance;

/* A zeroed one knows nothing. */
typedef struct NumberColumns {
    ARRAY(ColumnBalance)
    balances; /* of each field: for an input of one stream, then for each type */
} NumberColumns;

bool program_skips_stray_text(const Program *program);

/* Takes a record that is looked at ahead. True if no more of them could make a difference. */
bool number_columns_survey(Context *cx, NumberColumns *columns, const Program *program,
                           const Batch *batch, uint32_t row, Arena *arena);

/* Starts from what a survey has found. */
void number_columns_adopt(Context *cx, NumberColumns *columns, const NumberColumns *survey);

/* Forgets all but the survey, when the input is read from its start. */
void number_columns_restart(NumberColumns *columns);

/* The rows come in the order of the input, and have their streams. */
void number_columns_mark(Context *cx, NumberColumns *columns, const Program *program, Batch *batch,
                         uint32_t row, Arena *arena);

void number_columns_serialize(NumberColumns *columns, const Program *program, Snapshot *s);

#endif
