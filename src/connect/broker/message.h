/* A broker's message as one run of bytes, for queues and journals:
 *
 *   | timestamp | its kind | payload | subject | key | header's name | header's value | ...
 *
 * Each part from the payload on has its length before it. */
#ifndef CONNECT_BROKER_MESSAGE_H
#define CONNECT_BROKER_MESSAGE_H

#include "connect/byte_queue.h"
#include "ensue.h"

static inline EnsueBytes message_part(Text text) {
    return (EnsueBytes){text.bytes, text.length};
}

static inline Text message_payload(const EnsueMessage *message) {
    return message->payload.bytes ? (Text){message->payload.bytes, message->payload.length}
                                  : text_of("");
}

/* `list` holds the message's array of headers, and starts empty. It lacks memory if this fails. */
void message_add_header(EnsueMessage *message, ByteQueue *list, EnsueBytes name, EnsueBytes value);

void message_pack(ByteQueue *out, const EnsueMessage *message);

/* The message points into `packed` and `list`. False if the bytes are no message. */
bool message_unpack(Text packed, EnsueMessage *message, ByteQueue *list);

#endif
