/* Bytes that grow at the end. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include "base/memory.h"
#include "base/text.h"

typedef struct Buffer {
    Context *cx;
    char *bytes;
    size_t length, capacity;
} Buffer;

Buffer buffer_make(Context *cx);
void buffer_destroy(Buffer *buffer);
void buffer_grow(Buffer *buffer, size_t extra);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_repeat(Buffer *buffer, char byte, size_t count);

/* The contents with a zero byte after them. */
const char *buffer_string(Buffer *buffer);

/* Appends a whole file, read by the host. Returns 0 or an errno value. */
int buffer_read_file(Buffer *buffer, const char *path);

/* Where `extra` more bytes may be written. The caller then adds to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (UNLIKELY(buffer->capacity - buffer->length < extra)) {
        buffer_grow(buffer, extra);
    }
    return buffer->bytes + buffer->length;
}

static inline void buffer_append(Buffer *buffer, Text text) {
    if (text.length > 0) {
        memcpy(buffer_reserve(buffer, text.length), text.bytes, text.length);
        buffer->length += text.length;
    }
}

static inline void buffer_put(Buffer *buffer, char byte) {
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline Text buffer_text(const Buffer *buffer) {
    return text_between(buffer->bytes, buffer->bytes + buffer->length);
}

#endif
