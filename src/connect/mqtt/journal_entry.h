/* An entry of a journal:
 *
 *   | length of the body | checksum of the body | checksum of those two | body |
 *
 * The last checksum depends on the entry's offset in the journal, so that after damage the next
 * entry can be found by trying each byte, and a payload cannot pass for one by chance. */
#ifndef CONNECT_MQTT_JOURNAL_ENTRY_H
#define CONNECT_MQTT_JOURNAL_ENTRY_H

#include "connect/byte_queue.h"

void journal_entry_append(ByteQueue *out, Text body, int64_t offset);

/* Goes through the bytes from an offset to the end of a file. */
typedef struct JournalScan {
    Text rest;
    int64_t offset; /* of `rest` */
    /* The bytes that were passed over, but for a last entry whose writing was cut short. */
    int64_t damaged;
} JournalScan;

/* False once nothing is left. */
bool journal_scan_next(JournalScan *scan, Text *body);

#endif
