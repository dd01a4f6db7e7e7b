#include "connect/mqtt/journal_entry.h"

#include "base/hash.h"

#include <assert.h>

typedef struct EntryHead {
    uint32_t length, body_checksum;
    uint64_t checksum;
} EntryHead;

static uint64_t checksum_of_head(const EntryHead *head, int64_t offset) {
    return hash_long_text((Text){(const char *)head, offsetof(EntryHead, checksum)},
                          (uint64_t)offset);
}

void journal_entry_append(ByteQueue *out, Text body, int64_t offset) {
    assert(body.length <= UINT32_MAX);
    EntryHead head = {(uint32_t)body.length, (uint32_t)hash_long_text(body, 0), 0};
    head.checksum = checksum_of_head(&head, offset);
    byte_queue_append(out, (Text){(const char *)&head, sizeof head});
    byte_queue_append(out, body);
}

static void pass(JournalScan *scan, size_t length) {
    scan->rest = text_after(scan->rest, length);
    scan->offset += (int64_t)length;
}

bool journal_scan_next(JournalScan *scan, Text *body) {
    for (EntryHead head; scan->rest.length >= sizeof head;) {
        memcpy(&head, scan->rest.bytes, sizeof head);
        if (head.checksum != checksum_of_head(&head, scan->offset)) {
            scan->damaged++;
            pass(scan, 1);
            continue;
        }
        if (head.length > scan->rest.length - sizeof head) {
            break;
        }
        *body = (Text){scan->rest.bytes + sizeof head, head.length};
        pass(scan, sizeof head + head.length);
        if (head.body_checksum == (uint32_t)hash_long_text(*body, 0)) {
            return true;
        }
        scan->damaged += (int64_t)(sizeof head + head.length);
    }
    pass(scan, scan->rest.length);
    return false;
}
