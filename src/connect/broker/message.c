#include "connect/broker/message.h"

#include <assert.h>

#define NO_PART UINT32_MAX

void message_add_header(EnsueMessage *message, ByteQueue *list, EnsueBytes name, EnsueBytes value) {
    EnsueBytes pair[] = {name.bytes ? name : (EnsueBytes){"", 0}, value};
    byte_queue_append(list, (Text){(const char *)pair, sizeof pair});
    message->headers = (const EnsueBytes *)list->bytes;
    message->header_count = byte_queue_length(list) / sizeof pair;
}

static void pack_part(ByteQueue *out, EnsueBytes part) {
    assert(part.length < NO_PART);
    uint32_t length = part.bytes ? (uint32_t)part.length : NO_PART;
    byte_queue_append(out, (Text){(const char *)&length, sizeof length});
    byte_queue_append(out, (Text){part.bytes, part.bytes ? part.length : 0});
}

void message_pack(ByteQueue *out, const EnsueMessage *message) {
    char kind = (char)message->timestamp_kind;
    byte_queue_append(out, (Text){(const char *)&message->timestamp, sizeof message->timestamp});
    byte_queue_append(out, (Text){&kind, 1});
    pack_part(out, message->payload);
    pack_part(out, message->subject);
    pack_part(out, message->key);
    for (size_t i = 0; i < 2 * message->header_count; i++) {
        pack_part(out, message->headers[i]);
    }
}

static bool unpack_part(Text *rest, EnsueBytes *part) {
    if (rest->length < sizeof(uint32_t)) {
        return false;
    }
    uint32_t length = load_32(rest->bytes);
    *rest = text_after(*rest, sizeof length);
    *part = length == NO_PART ? (EnsueBytes){0} : (EnsueBytes){rest->bytes, length};
    bool fits = part->length <= rest->length;
    *rest = text_after(*rest, fits ? part->length : 0);
    return fits;
}

bool message_unpack(Text packed, EnsueMessage *message, ByteQueue *list) {
    size_t kind_at = sizeof message->timestamp;
    if (packed.length <= kind_at || (unsigned char)packed.bytes[kind_at] > ENSUE_RECEIVED) {
        return false;
    }
    *message = (EnsueMessage){.timestamp = (int64_t)load_64(packed.bytes),
                              .timestamp_kind = (EnsueTimestampKind)packed.bytes[kind_at]};
    Text rest = text_after(packed, kind_at + 1);
    bool is_sound = unpack_part(&rest, &message->payload) &&
                    unpack_part(&rest, &message->subject) && unpack_part(&rest, &message->key);
    byte_queue_clear(list);
    while (is_sound && rest.length > 0) {
        EnsueBytes name;
        EnsueBytes value;
        is_sound = unpack_part(&rest, &name) && name.bytes && unpack_part(&rest, &value);
        if (is_sound) {
            message_add_header(message, list, name, value);
        }
    }
    return is_sound;
}
