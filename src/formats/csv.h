/* What the parts of the CSV reader share: csv_header.c finds the columns, csv_rows.c finds the
 * cells, and csv_cells.c decodes the wanted ones, a column at a time. */
#ifndef FORMATS_CSV_H
#define FORMATS_CSV_H

#include "formats/csv_scan.h"
#include "formats/reader.h"

typedef struct CsvColumn {
    Text name;
    bool is_text;
    bool is_skipped; /* R's row names */
} CsvColumn;

typedef struct Csv {
    char delimiter;
    ARRAY(CsvColumn) columns;
    Indexes sources; /* the column of each wanted field, or NOT_FOUND */

    /* The chunk of bytes that was last scanned. Its first mark is the offset -1. */
    Scanner *scanner;
    Scan scan;
    Indexes marks;
    size_t chunk; /* where it starts in the buffer */
    uint32_t chunk_length;
    uint32_t next_mark;
    uint32_t plain_rows; /* that are left, if all its rows are well formed and have no quotes */
    bool has_chunk, may_be_invalid;

    /* Cell c of the batch's row r lies between the offsets bounds[r * stride + c] and the next. */
    const uint32_t *bounds;
    uint32_t stride;
    Indexes found_bounds;
} Csv;

bool csv_start(Reader *reader);
bool csv_find_rows(Reader *reader);

/* A cell without its padding and quotes. */
Text csv_unwrapped(Text cell, Arena *arena);

#endif
