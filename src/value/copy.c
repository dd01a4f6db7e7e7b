#include "value/copy.h"

size_t value_pointee_size(Value value) {
    if (value_has_bytes(value)) {
        return value_prefix_size(value) + (((size_t)value.length + 7) & ~(size_t)7);
    }
    size_t count = value_item_count(value);
    return count * sizeof(Value) + values_extra_size(value.items, count);
}

Value value_copy_pointee(Value value, char **room) {
    if (value_has_bytes(value)) {
        size_t prefix = value_prefix_size(value);
        memcpy(*room, value.text - prefix, prefix + value.length);
        value.text = *room + prefix;
        *room += value_pointee_size(value);
    } else if (value.kind != VALUE_UNPARSED) {
        size_t count = value_item_count(value);
        Value *items = (Value *)*room;
        *room += count * sizeof(Value);
        for (size_t i = 0; i < count; i++) {
            items[i] = value_copy(value.items[i], room);
        }
        value.items = items;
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
