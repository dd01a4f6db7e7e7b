/* The whole history in memory: a list of events in time order, and a column of cells for each
 * field of each stream.
 *
 *   events:     | 9:00 temp, row 0 | 9:01 smoke, row 0 | 9:02 temp, row 1 | ...
 *   temp.value: | row 0: 21        | row 1: 54         | ...
 *
 * The calls are history_make, history_add for each event, and history_close, after which it can
 * be read. Adding takes O(1) for each field while a stream's records keep their fields in one
 * order, and reading a cell is O(1). An event takes 16 bytes, and 8 more for each field of its
 * stream. */
#ifndef TOOLS_LEARN_DATA_HISTORY_H
#define TOOLS_LEARN_DATA_HISTORY_H

#include "tools/learn/data/cells.h"
#include "tools/learn/feed.h"

#include <assert.h>

enum { MAX_HISTORY_STREAMS = 2000, MAX_HISTORY_COLUMNS = 10000 };

#define NO_COLUMN UINT32_MAX

typedef struct HistoryEvent {
    Time time;
    uint32_t stream;
    uint32_t row; /* among the events of its stream */
} HistoryEvent;

typedef struct HistoryColumn {
    uint32_t stream, field;
    ARRAY(HistoryCell) cells;
    bool is_bookkeeping; /* the time or the type, which has no cells */
    bool is_usable;      /* by a rule's conditions */
    bool has_numbers, has_lists;
    /* A moving mean of another column is worked out only when a rule asks for it. */
    uint32_t mean_of; /* that column, or NO_COLUMN */
    uint32_t reference_count;
    Time mean_over;
} HistoryColumn;

typedef struct HistoryStream {
    uint32_t row_count, mark_count;
    Indexes columns; /* that the input gave */
    Indexes usable;  /* of those */
    bool is_usable;
} HistoryStream;

typedef struct History {
    Context *cx;
    Symbols symbols;
    Names streams, fields;
    ARRAY(HistoryEvent) events;
    ARRAY(HistoryStream) stream_infos; /* one for each stream */
    ARRAY(HistoryColumn) columns;
    Indexes marks; /* their indexes in `events` */
    Buffer path;
    uint64_t untyped_count;
} History;

History history_make(Context *cx);
void history_add(History *history, const FedEvent *event);

/* Ends the reading, and settles which streams and fields a rule may use. */
void history_close(History *history, const Feed *feed);

/* The stream's column for a field, spelt in any way that a rule could; or NO_COLUMN. */
uint32_t history_column(const History *history, uint32_t stream, Text field);

static inline HistoryCell history_cell(const History *history, uint32_t column, uint32_t row) {
    assert(row < history->columns.items[column].cells.count);
    return history->columns.items[column].cells.items[row];
}

static inline Text column_name(const History *history, uint32_t column) {
    return history->fields.items[history->columns.items[column].field];
}

#endif
