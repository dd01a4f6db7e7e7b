/* Finds the records in a payload that may be JSON: one object, several in a row, or an array of
 * them, each perhaps over many lines and perhaps behind the prefix of Confluent's schema registry.
 * Nothing is validated here, so a damaged record is left for the reader to set aside. Any other
 * payload is one record. It all takes time in proportion to the payload's length. */
#ifndef CONNECT_BROKER_PAYLOAD_H
#define CONNECT_BROKER_PAYLOAD_H

#include "connect/byte_queue.h"

typedef enum PayloadShape {
    PAYLOAD_WHOLE,
    PAYLOAD_EMPTY_ARRAY, /* which is also given whole */
    PAYLOAD_OBJECTS,
    PAYLOAD_ARRAY,
} PayloadShape;

typedef struct PayloadSplit {
    Text rest;
    PayloadShape shape;
} PayloadSplit;

PayloadSplit payload_split(Text payload);
bool payload_next(PayloadSplit *split, Text *record); /* never a blank one */

/* Appends a record and a line's end. The line ends inside an object or an array become blanks. */
void payload_append_line(ByteQueue *out, Text record);

#endif
