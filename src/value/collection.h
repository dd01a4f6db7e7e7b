/* Building maps and records, and looking into them and into lists. */
#ifndef VALUE_COLLECTION_H
#define VALUE_COLLECTION_H

#include "value/value.h"

/* Sorts `count` pairs in place. Of pairs with one key, the last stays. */
Value map_from_pairs(Value *pairs, size_t count);

/* The value under a key of a map or a record, or a null pointer. */
const Value *pairs_find(Value pairs, Value key);

/* `value.name`, where the name may be only alike. Of a list, the list of its items' members. */
Value value_member(Value value, Text name, Arena *arena);

/* `value.a.b` for the path "a.b", which may also be one member's whole name. */
Value value_at_path(Value value, Text path, Arena *arena);

/* `value[index]`: lists count from 1, and from -1 at their end. */
Value value_element(Value value, Value index, Arena *arena);

/* The fields of `first` and then those of `second`, which replace any of the same name. */
Value record_joined(Value first, Value second, Arena *arena);

#endif
