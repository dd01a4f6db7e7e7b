/* Rows that a sink has not delivered, as words on one line of a checkpoint's note:
 *
 *     the count of fields; each field's name; for each row, the row and each cell's JSON and text
 *
 * The topic, the key and the body are made anew from those, so that no setting is saved. */
#ifndef CONNECT_BROKER_SAVED_ROWS_H
#define CONNECT_BROKER_SAVED_ROWS_H

#include "connect/broker/broker_sink.h"
#include "connect/byte_queue.h"

/* A blank, and then the bytes with no blank, newline or 0 among them. */
void saved_word_append(ByteQueue *out, Text bytes);

typedef struct SavedRows {
    Text rest;
    size_t field_count;
    Text names[MAX_MESSAGE_FIELDS];
    Text row;
    RowCell cells[MAX_MESSAGE_FIELDS];
} SavedRows;

/* The words are decoded in place. The second gives false after the last row. */
void saved_rows_open(SavedRows *rows, char *words);
bool saved_rows_next(SavedRows *rows);

/* Gives the row's cells in the order of the sink's fields. False if one was not saved. */
bool saved_rows_cells(const SavedRows *rows, const BrokerSink *sink, RowCell *cells);

#endif
