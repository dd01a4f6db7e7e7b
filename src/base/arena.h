/* Memory that is freed all at once, or back to a mark. Blocks are aligned to 8 bytes. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/memory.h"
#include "base/text.h"

typedef struct Arena {
    Context *cx;
    struct ArenaChunk *first;
    struct ArenaChunk *current; /* chunks after this one are kept for reuse */
    char *next;
    size_t room;
} Arena;

typedef struct ArenaMark {
    struct ArenaChunk *chunk;
    char *next;
    size_t room;
} ArenaMark;

Arena arena_make(Context *cx);
Arena arena_make_small(Context *cx); /* for one that mostly stays empty */
void arena_destroy(Arena *arena);
void arena_reset(Arena *arena);
void arena_grow(Arena *arena, size_t size);

/* Both results end with a zero byte. */
Text arena_copy(Arena *arena, Text text);
const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

static inline void *arena_allocate(Arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (UNLIKELY(size > arena->room)) {
        arena_grow(arena, size);
    }
    void *block = arena->next;
    arena->next += size;
    arena->room -= size;
    return block;
}

static inline ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->current, arena->next, arena->room};
}

static inline void arena_rewind(Arena *arena, ArenaMark mark) {
    arena->current = mark.chunk;
    arena->next = mark.next;
    arena->room = mark.room;
}

#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))
#define ARENA_ZEROED(arena, Type, count) \
    ((Type *)memset(ARENA_ARRAY(arena, Type, count), 0, sizeof(Type) * (count)))

#endif
