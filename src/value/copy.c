#include "value/copy.h"

/* Items mostly point to nothing, and a recursion that is unrolled would cost more than they do. */
static NOT_INLINE size_t items_size(const Value *items, size_t count) {
    return count * sizeof(Value) + values_extra_size(items, count);
}

static NOT_INLINE const Value *copy_items(const Value *items, size_t count, char **room) {
    Value *copies = (Value *)*room;
    *room += count * sizeof(Value);
    for (size_t i = 0; i < count; i++) {
        copies[i] = items[i];
        if (UNLIKELY(items[i].kind >= VALUE_NUMERAL)) {
            copies[i] = value_copy_pointee(items[i], room);
        }
    }
    return copies;
}

size_t value_pointee_size(Value value) {
    return value_has_bytes(value)
               ? value_prefix_size(value) + (((size_t)value.length + 7) & ~(size_t)7)
               : items_size(value.items, value_item_count(value));
}

Value value_copy_pointee(Value value, char **room) {
    if (value_has_bytes(value)) {
        size_t prefix = value_prefix_size(value);
        memcpy(*room, value.text - prefix, prefix + value.length);
        value.text = *room + prefix;
        *room += value_pointee_size(value);
    } else if (value.kind != VALUE_UNPARSED) {
        value.items = copy_items(value.items, value_item_count(value), room);
    }
    return value;
}

Value value_copy_to_arena(Value value, Arena *arena) {
    char *room = arena_allocate(arena, value_extra_size(value));
    return value_copy(value, &room);
}

Value value_own(Context *cx, Value value) {
    if (value.kind < VALUE_NUMERAL) {
        return value;
    }
    char *room = memory_allocate(cx, value_pointee_size(value));
    return value_copy_pointee(value, &room);
}

void value_disown(Context *cx, Value value) {
    if (value.kind >= VALUE_NUMERAL) {
        memory_free(cx, (char *)value.text - value_prefix_size(value), value_pointee_size(value));
    }
}
