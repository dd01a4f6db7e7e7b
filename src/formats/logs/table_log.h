/* Logs that are tables, with directives such as #fields that may come again anywhere. A dialect
 * says what its directives and cells mean; table_log.c finds the lines and fills the batches. */
#ifndef FORMATS_LOGS_TABLE_LOG_H
#define FORMATS_LOGS_TABLE_LOG_H

#include "formats/csv/csv_scan.h"
#include "formats/reader.h"

enum { MAX_DIRECTIVES = 8 };

typedef struct LogColumn {
    Text name;
    uint8_t type; /* the dialect's own */
    bool is_list;
    bool is_text;
    bool is_hidden; /* no record has it */
} LogColumn;

typedef struct TableLog TableLog;

typedef struct Dialect {
    const char *fields_directive;
    size_t size; /* of its state, which starts with a TableLog */
    void (*take_directive)(TableLog *log, Text line);
    /* Adds the columns that the directives give: the cells of a line, after those it makes up. */
    void (*lay_out)(TableLog *log);
    /* Sets the cells, as far as they fit. Returns how many the line has. */
    uint32_t (*split)(TableLog *log, Text line);
    Value (*value)(TableLog *log, uint32_t column, bool is_text, Arena *arena);
} Dialect;

struct TableLog {
    Reader *reader;
    const Dialect *dialect;
    Buffer directives[MAX_DIRECTIVES]; /* the last value of each, numbered by the dialect */
    uint64_t change_count;
    bool is_laid_out;
    bool is_sequential; /* a row's time depends on the row before */
    Time previous;      /* that time, or TIME_MIN */

    ARRAY(LogColumn) columns;
    uint32_t width;    /* of a line */
    ARRAY(Text) cells; /* of the line that was split last */
    Indexes sources;   /* the column of each wanted field, or NOT_FOUND */
    Text *written;     /* for each row of the batch */
    Scanner *scanner;
    uint32_t *marks;
};

extern const Dialect zeek_dialect, w3c_dialect;
extern const ReaderKind zeek_reader, w3c_reader;

/* Whether a line shows that the log is in the dialect. */
bool is_zeek_directive(Text line);
bool is_w3c_directive(Text line);

void table_log_set(TableLog *log, uint32_t directive, Text value);
void table_log_add_column(TableLog *log, LogColumn column);

/* A dialect's `split` for a line in which every separator counts. */
uint32_t table_log_split_at(TableLog *log, Text line, char separator);

static inline Text table_log_get(const TableLog *log, uint32_t directive) {
    const Buffer *value = &log->directives[directive];
    return value->length > 0 ? buffer_text(value) : text_of("");
}

#endif
