/* Deep copies, packed into one block that their owner frees. */
#ifndef VALUE_COPY_H
#define VALUE_COPY_H

#include "value/value.h"

size_t value_pointee_size(Value value);
Value value_copy_pointee(Value value, char **room);

/* The bytes that a copy needs beyond the value itself: a multiple of 8. */
static inline size_t value_extra_size(Value value) {
    return value.kind < VALUE_NUMERAL ? 0 : value_pointee_size(value);
}

/* Copies what the value points to into `*room`, and moves that on. */
static inline Value value_copy(Value value, char **room) {
    return value.kind < VALUE_NUMERAL ? value : value_copy_pointee(value, room);
}

static inline size_t values_extra_size(const Value *values, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += value_extra_size(values[i]);
    }
    return size;
}

/* What the values point to goes right after the copies. */
static inline void values_pack(Value *copies, const Value *values, size_t count) {
    char *room = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = value_copy(values[i], &room);
    }
}

Value value_copy_to_arena(Value value, Arena *arena);

/* A copy in a block of its own, until value_disown. */
Value value_own(Context *cx, Value value);
void value_disown(Context *cx, Value value);

#endif
