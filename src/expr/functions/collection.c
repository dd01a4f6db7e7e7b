#include "value/collection.h"
#include "expr/function.h"
#include "value/identity.h"

#include <stdlib.h>

static Value collected(const Call *call) {
    Value *items = ARENA_ARRAY(&call->ev->arena, Value, call->count);
    for (uint32_t i = 0; i < call->count; i++) {
        items[i] = call->arguments[i];
    }
    if (call->variant == VALUE_MAP) {
        return map_from_pairs(items, call->count / 2);
    }
    return value_of_items(call->variant, items, call->count / (1 + (call->variant != VALUE_LIST)));
}

static Value joined(const Call *call) {
    return record_joined(call->arguments[0], call->arguments[1], &call->ev->arena);
}

static Value member(const Call *call) {
    return value_at_path(call->arguments[0], text_in(call->arguments[1]), &call->ev->arena);
}

static Value element(const Call *call) {
    return value_element(call->arguments[0], call->arguments[1], &call->ev->arena);
}

static Value item_count(const Call *call) {
    const Value *value = call->arguments;
    return value_integer(value_has_pairs(*value) && !value_is_element(*value)
                             ? value->length
                             : value_as_list(value).length);
}

static Value first_present(const Call *call) {
    uint32_t i = 0;
    while (i + 1 < call->count && call->arguments[i].kind == VALUE_NULL) {
        i++;
    }
    return call->arguments[i];
}

/* What IN looks among: a list's items or a map's keys. */
static const Value *choice_at(const Value *choices, size_t index) {
    if (value_has_pairs(*choices)) {
        return index < choices->length ? &choices->items[2 * index] : NULL;
    }
    Value list = value_as_list(choices);
    return index < list.length ? &list.items[index] : NULL;
}

static bool set_has(const Context *cx, const Table *set, Value value) {
    uint64_t hash = identity_hash(value, cx->hash_seed);
    TABLE_MATCHES (slot, set, hash) {
        if (identical(*(const Value *)slot->item, value)) {
            return true;
        }
    }
    return false;
}

typedef struct ConstantSet {
    Value choices;
    Table table;
    bool has_null;
} ConstantSet;

static const void *prepare_set(Evaluator *ev, Value constant, int variant, const char **fault) {
    (void)variant, (void)fault;
    ConstantSet *set = NEW(ev->cx, ConstantSet);
    set->choices = constant;
    const Value *choice;
    for (size_t i = 0; (choice = choice_at(&set->choices, i)); i++) {
        set->has_null |= choice->kind == VALUE_NULL;
        if (!set_has(ev->cx, &set->table, *choice)) {
            table_insert(ev->cx, &set->table, identity_hash(*choice, ev->cx->hash_seed),
                         (void *)choice);
        }
    }
    return set;
}

static Value is_among(const Call *call) {
    const ConstantSet *set = call->prepared;
    Value value = call->arguments[0];
    Value choices = call->arguments[1];
    if (value_is_sorted_list(choices) && choices.length > 0) {
        return value_boolean(
            bsearch(&value, choices.items, choices.length, sizeof value, identity_order));
    }
    bool has_null = set && set->has_null;
    bool is_found = set && set_has(call->ev->cx, &set->table, value);
    const Value *choice;
    for (size_t i = 0; !set && !is_found && (choice = choice_at(&call->arguments[1], i)); i++) {
        has_null |= choice->kind == VALUE_NULL;
        is_found = identical(*choice, value);
    }
    return is_found || !has_null ? value_boolean(is_found) : value_null();
}

const Function collection_functions[] = {
    {"(list)", 0, ANY_NUMBER, collected, VALUE_LIST, .traits = SEES_NULL},
    {"(map)", 0, ANY_NUMBER, collected, VALUE_MAP, .traits = SEES_NULL},
    {"(record)", 0, ANY_NUMBER, collected, VALUE_RECORD, .traits = SEES_NULL},
    {"(join)", 2, 2, joined, .traits = SEES_NULL},
    {"(member)", 2, 2, .run = member},
    {"(element)", 2, 2, .run = element},
    {"(in)", 2, 2, is_among, .prepare = prepare_set},
    {"len", 1, 1, item_count, .traits = SEES_NULL},
    {"coalesce", 1, ANY_NUMBER, first_present, .traits = SEES_NULL},
    {"if", 2, 3, .run = NULL}, /* compiled to skips, so that one branch runs */
    {0},
};
