/* The start of a table as people save it: empty rows, `sep=;`, a title, and any usual delimiter.
 * Each choice looks at no more lines than it needs, so it does not depend on how bytes arrive,
 * unless the input falls silent first. */
#ifndef FORMATS_CSV_TABLE_TOP_H
#define FORMATS_CSV_TABLE_TOP_H

#include "formats/reader.h"

enum { MAX_TITLE_LINES = 20 };

typedef struct TopLine {
    Text text;
    size_t end; /* past its newline, in the buffer */
    uint64_t number, next_number;
    char delimiter;
    ARRAY(Text) cells;
    uint32_t filled, known; /* cells that are not empty; that name a field which is wanted */
} TopLine;

typedef struct TableTop {
    Reader *reader;
    char delimiter; /* if it is given */
    TopLine lines[MAX_TITLE_LINES + 3];
    uint32_t count;
    size_t at;
    uint64_t line;
    bool needs_bytes;
} TableTop;

/* The nth line that is not empty, or null. */
TopLine *table_top_line(TableTop *top, uint32_t index);
void table_top_split(Reader *reader, TopLine *line, char delimiter);

/* The first line that is wider than those above it and names a known field; failing that, the
 * first with two names. */
uint32_t table_top_find_header(TableTop *top);

/* What is called TSV has tabs, unless its header has none and shows another delimiter. Returns the
 * tab or 0, and says whether more bytes may change that. */
char table_top_tsv_delimiter(Reader *reader, bool *needs_bytes);

void table_top_destroy(TableTop *top);

#endif
