#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CHUNK_SIZE = 4096, SMALL_CHUNK_SIZE = 128, LARGEST_PLAIN_CHUNK = 1 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;
    char bytes[];
} ArenaChunk;

static ArenaChunk *chunk_create(Context *cx, size_t size) {
    ArenaChunk *chunk = memory_allocate(cx, sizeof *chunk + size);
    chunk->next = NULL;
    chunk->size = size;
    return chunk;
}

static void chunks_free(Context *cx, ArenaChunk **link) {
    while (*link) {
        ArenaChunk *chunk = *link;
        *link = chunk->next;
        memory_free(cx, chunk, sizeof *chunk + chunk->size);
    }
}

static void enter(Arena *arena, ArenaChunk *chunk) {
    arena_rewind(arena, (ArenaMark){chunk, chunk->bytes, chunk->size});
}

static Arena arena_of_size(Context *cx, size_t size) {
    Arena arena = {.cx = cx, .first = chunk_create(cx, size)};
    arena_reset(&arena);
    return arena;
}

Arena arena_make(Context *cx) {
    return arena_of_size(cx, FIRST_CHUNK_SIZE);
}

Arena arena_make_small(Context *cx) {
    return arena_of_size(cx, SMALL_CHUNK_SIZE);
}

void arena_destroy(Arena *arena) {
    chunks_free(arena->cx, &arena->first);
}

void arena_reset(Arena *arena) {
    enter(arena, arena->first);
}

void arena_grow(Arena *arena, size_t size) {
    ArenaChunk *current = arena->current;
    if (!current->next || current->next->size < size) {
        chunks_free(arena->cx, &current->next);
        size_t doubled = MIN(current->size * 2, LARGEST_PLAIN_CHUNK);
        current->next = chunk_create(arena->cx, MAX(size, doubled));
    }
    enter(arena, current->next);
}

Text arena_copy(Arena *arena, Text text) {
    char *bytes = arena_allocate(arena, text.length + 1);
    if (text.length > 0) {
        memcpy(bytes, text.bytes, text.length);
    }
    bytes[text.length] = '\0';
    return (Text){bytes, text.length};
}

const char *arena_format(Arena *arena, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return arena_copy(arena, text_of(message)).bytes;
}
