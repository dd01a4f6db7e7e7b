#include "expr/host_value.h"

#include "base/utf8.h"
#include "value/collection.h"
#include "value/number.h"

enum { MAX_DEPTH = 100, MAX_LENGTH = INT32_MAX };

static EnsueValue items_for_host(Value value, Arena *arena) {
    EnsueValue *items = ARENA_ARRAY(arena, EnsueValue, value_item_count(value));
    for (size_t i = 0; i < value_item_count(value); i++) {
        items[i] = value_for_host(value.items[i], arena);
    }
    EnsueKind kind = value.kind == VALUE_LIST  ? ENSUE_LIST
                     : value.kind == VALUE_MAP ? ENSUE_MAP
                                               : ENSUE_RECORD;
    return (EnsueValue){kind, value.length, {.items = items}};
}

EnsueValue value_for_host(Value value, Arena *arena) {
    switch ((ValueKind)value.kind) {
    case VALUE_NULL:
        return (EnsueValue){.kind = ENSUE_NULL};
    case VALUE_BOOLEAN:
        return (EnsueValue){ENSUE_BOOLEAN, 0, {value.integer}};
    case VALUE_INTEGER:
        return (EnsueValue){ENSUE_INTEGER, 0, {value.integer}};
    case VALUE_TIME:
        return (EnsueValue){ENSUE_TIME, 0, {value.time}};
    case VALUE_REAL:
        return (EnsueValue){ENSUE_REAL, 0, {.real = value.real}};
    case VALUE_NUMERAL:
        return number_is_big_integer(value) || number_plain(value).kind == VALUE_NULL
                   ? (EnsueValue){ENSUE_DIGITS, value.length, {.text = value.text}}
                   : value_for_host(number_plain(value), arena);
    case VALUE_TEXT:
        return (EnsueValue){ENSUE_TEXT, value.length, {.text = value.text}};
    case VALUE_UNPARSED:
        return value_for_host(value_parsed(value, arena), arena);
    default:
        return items_for_host(value, arena);
    }
}

static const char *take_value(const EnsueValue *given, Arena *arena, Value *value, int depth);

static const char *take_items(const EnsueValue *given, Arena *arena, Value *value, int depth) {
    if (depth == MAX_DEPTH) {
        return "values that are nested more than 100 deep";
    }
    size_t count = given->length << (given->kind != ENSUE_LIST);
    Value *items = ARENA_ARRAY(arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        const char *fault = take_value(&given->as.items[i], arena, &items[i], depth + 1);
        if (fault) {
            return fault;
        }
        if (given->kind == ENSUE_RECORD && i % 2 == 0 && items[i].kind != VALUE_TEXT) {
            return "a record with a name that is not text";
        }
    }
    *value = given->kind == ENSUE_MAP
                 ? map_from_pairs(items, given->length)
                 : value_of_items(given->kind == ENSUE_LIST ? VALUE_LIST : VALUE_RECORD, items,
                                  given->length);
    return NULL;
}

static const char *take_text(const EnsueValue *given, Arena *arena, Value *value) {
    Text text = arena_copy(arena, (Text){given->length > 0 ? given->as.text : "", given->length});
    if (given->kind == ENSUE_TEXT) {
        *value = value_text(text);
        return utf8_is_valid(text) ? NULL : "text that is not UTF-8";
    }
    *value = number_from_cell(text, arena);
    return value->kind != VALUE_NULL ? NULL : "digits that spell no number";
}

static const char *take_value(const EnsueValue *given, Arena *arena, Value *value, int depth) {
    *value = value_null();
    switch (given->kind) {
    case ENSUE_NULL:
        return NULL;
    case ENSUE_BOOLEAN:
        *value = value_boolean(given->as.integer != 0);
        return NULL;
    case ENSUE_INTEGER:
        *value = value_integer(given->as.integer);
        return NULL;
    case ENSUE_REAL:
        *value = value_real(given->as.real);
        return NULL;
    case ENSUE_TIME:
        *value = value_time(given->as.integer);
        return value->time == TIME_MIN || value->time == TIME_NEVER ? "a time that is out of range"
                                                                    : NULL;
    case ENSUE_DIGITS:
    case ENSUE_TEXT:
    case ENSUE_LIST:
    case ENSUE_MAP:
    case ENSUE_RECORD:
        return given->length > MAX_LENGTH             ? "a value that is too long"
               : given->length > 0 && !given->as.text ? "a value with a length and no contents"
               : given->kind <= ENSUE_TEXT            ? take_text(given, arena, value)
                                                      : take_items(given, arena, value, depth);
    }
    return "a value of no known kind";
}

const char *value_from_host(const EnsueValue *given, Arena *arena, Value *value) {
    return take_value(given, arena, value, 0);
}

const EnsueValue *ensue_field(const EnsueValue *record, const char *name) {
    bool has_pairs = record && (record->kind == ENSUE_RECORD || record->kind == ENSUE_MAP);
    for (size_t i = has_pairs ? record->length : 0; i-- > 0;) {
        const EnsueValue *key = &record->as.items[2 * i];
        if (key->kind == ENSUE_TEXT && text_is((Text){key->as.text, key->length}, name)) {
            return key + 1;
        }
    }
    return NULL;
}
