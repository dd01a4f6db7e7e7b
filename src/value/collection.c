#include "value/collection.h"

#include "base/array.h"
#include "value/identity.h"
#include "value/number.h"

#include <stdlib.h>

Value map_from_pairs(Value *pairs, size_t count) {
    /* glibc's qsort is stable, which is what keeps the last of equal keys last. */
    sort_items(pairs, count, 2 * sizeof(Value), identity_order);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        kept -= kept > 0 && identical(pairs[2 * kept - 2], pairs[2 * i]);
        memmove(&pairs[2 * kept++], &pairs[2 * i], 2 * sizeof(Value));
    }
    return value_of_items(VALUE_MAP, pairs, kept);
}

const Value *pairs_find(Value pairs, Value key) {
    if (pairs.kind == VALUE_MAP && pairs.length > 0) {
        const Value *pair =
            bsearch(&key, pairs.items, pairs.length, 2 * sizeof(Value), identity_order);
        return pair ? pair + 1 : NULL;
    }
    for (size_t i = value_item_count(pairs); i > 0; i -= 2) {
        if (identical(pairs.items[i - 2], key)) {
            return &pairs.items[i - 1];
        }
    }
    return NULL;
}

static const Value *find_member(Value pairs, Text name) {
    const Value *found = pairs_find(pairs, value_text(name));
    if (found) {
        return found;
    }
    for (size_t i = 0; i < value_item_count(pairs); i += 2) {
        if (pairs.items[i].kind == VALUE_TEXT && names_alike(text_in(pairs.items[i]), name)) {
            if (found && !text_equal(text_in(found[-1]), text_in(pairs.items[i]))) {
                return NULL;
            }
            found = &pairs.items[i + 1];
        }
    }
    return found;
}

static Value of_each_item(Value list, Value (*look)(Value, Text, Arena *), Text name,
                          Arena *arena) {
    Value *members = ARENA_ARRAY(arena, Value, list.length);
    for (size_t i = 0; i < list.length; i++) {
        members[i] = look(list.items[i], name, arena);
    }
    return value_list(members, list.length);
}

Value value_member(Value value, Text name, Arena *arena) {
    if (value.kind == VALUE_LIST) {
        return of_each_item(value, value_member, name, arena);
    }
    const Value *member = value_has_pairs(value) ? find_member(value, name) : NULL;
    return member ? *member : value_null();
}

Value value_at_path(Value value, Text path, Arena *arena) {
    if (value.kind == VALUE_LIST) {
        return of_each_item(value, value_at_path, path, arena);
    }
    Value found = value_member(value, path, arena);
    for (size_t dot = 0; found.kind == VALUE_NULL && value_has_pairs(value) && dot < path.length;
         dot++) {
        if (path.bytes[dot] == '.') {
            Value inner = value_member(value, (Text){path.bytes, dot}, arena);
            found = value_at_path(inner, text_after(path, dot + 1), arena);
        }
    }
    return found;
}

Value value_element(Value value, Value index, Arena *arena) {
    if (value_has_pairs(value) && !(value_is_element(value) && value_is_number(index))) {
        const Value *found = index.kind == VALUE_NULL ? NULL : pairs_find(value, index);
        return found ? *found : value_null();
    }
    if (index.kind == VALUE_TEXT) {
        index = number_from_text(text_in(index), arena);
    }
    Value list = value_as_list(&value);
    double place = value_is_number(index) ? real_in(index) : 0;
    place += place < 0 ? list.length + 1.0 : 0;
    bool exists = place >= 1 && place <= list.length && place == trunc(place);
    return exists ? list.items[(size_t)place - 1] : value_null();
}

Value record_joined(Value first, Value second, Arena *arena) {
    size_t count = value_item_count(first);
    Value *items = ARENA_ARRAY(arena, Value, count + value_item_count(second));
    size_t old_count = count;
    if (count > 0) {
        memcpy(items, first.items, count * sizeof *items);
    }
    for (size_t i = 0; i < value_item_count(second); i += 2) {
        size_t place = 0;
        while (place < old_count && !identical(items[place], second.items[i])) {
            place += 2;
        }
        if (place < old_count) {
            items[place + 1] = second.items[i + 1];
        } else {
            items[count++] = second.items[i];
            items[count++] = second.items[i + 1];
        }
    }
    return value_of_items(VALUE_RECORD, items, count / 2);
}
