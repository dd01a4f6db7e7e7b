#include "value/packed.h"

/* The first byte has the kind, and says whether the tag's rarer parts follow. */
enum { KIND_BITS = 0x0F, HAS_DECIMALS = 0x10, HAS_FIELD = 0x20, HAS_MEASURE = 0x40 };
enum { MAX_HEAD_BYTES = 32 };

_Static_assert((int)VALUE_UNPARSED <= (int)KIND_BITS, "a kind fits its bits");

ALWAYS_INLINE void pack(Buffer *out, Value value) {
    char *at = buffer_reserve(out, MAX_HEAD_BYTES);
    bool has_measure = value.kind < VALUE_NUMERAL && value.length;
    *at++ = (char)(value.kind | (value.decimals ? HAS_DECIMALS : 0) |
                   (value.field ? HAS_FIELD : 0) | (has_measure ? HAS_MEASURE : 0));
    at = value.decimals ? number_pack(at, value.decimals) : at;
    at = value.field ? number_pack(at, value.field) : at;
    at = has_measure ? number_pack(at, value.length) : at;
    if (value.kind == VALUE_REAL) {
        at = mempcpy(at, &value.real, sizeof value.real);
    } else if (value.kind != VALUE_NULL) {
        at = number_pack(at, value.kind < VALUE_NUMERAL ? (uint64_t)value.integer : value.length);
    }
    out->length = (size_t)(at - out->bytes);
    if (value.kind == VALUE_TEXT || value.kind == VALUE_NUMERAL) {
        size_t prefix = value_prefix_size(value);
        buffer_append(out, (Text){value.text - prefix, prefix + value.length});
    }
    if (value_item_count(value) > 0) {
        value_pack_all(out, value.items, value_item_count(value), 1);
    }
}

void value_pack(Buffer *out, Value value) {
    pack(out, value);
}

void value_pack_all(Buffer *out, const Value *values, size_t count, size_t stride) {
    for (size_t i = 0; i < count; i++) {
        pack(out, value_fresh(&values[i * stride]));
    }
}

ALWAYS_INLINE Value unpack(const char **at, Arena *arena) {
    unsigned head = (unsigned char)*(*at)++;
    ValueKind kind = head & KIND_BITS;
    size_t decimals = head & HAS_DECIMALS ? number_unpack(at) : 0;
    uint16_t field = head & HAS_FIELD ? (uint16_t)number_unpack(at) : 0;
    Value value = value_tagged(kind, decimals, field,
                               kind >= VALUE_NUMERAL || head & HAS_MEASURE ? number_unpack(at) : 0);
    if (kind == VALUE_REAL) {
        memcpy(&value.real, *at, sizeof value.real);
        *at += sizeof value.real;
    } else if (kind == VALUE_TEXT || kind == VALUE_NUMERAL) {
        value.text = *at + value_prefix_size(value);
        *at = value.text + value.length;
    } else if (kind > VALUE_TEXT) {
        Value *items = ARENA_ARRAY(arena, Value, value_item_count(value));
        const char *rest = *at;
        value_unpack_all(&rest, arena, items, value_item_count(value), 1);
        *at = rest;
        value.items = items;
    } else if (kind != VALUE_NULL) {
        value.integer = (int64_t)number_unpack(at);
    }
    return value;
}

Value value_unpack(const char **at, Arena *arena) {
    const char *rest = *at;
    Value value = unpack(&rest, arena);
    *at = rest;
    return value;
}

void value_unpack_all(const char **at, Arena *arena, Value *values, size_t count, size_t stride) {
    const char *rest = *at;
    for (size_t i = 0; i < count; i++) {
        values[i * stride] = unpack(&rest, arena);
    }
    *at = rest;
}
