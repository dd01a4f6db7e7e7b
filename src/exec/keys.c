#include "exec/keys.h"

#include "value/copy.h"

static size_t key_size(const Keys *keys, const Value *values) {
    return sizeof(Key) + keys->width * sizeof(Value) + values_extra_size(values, keys->width);
}

Keys keys_make(uint32_t width) {
    return (Keys){.table.is_sparse = true, .width = width};
}

Key *keys_add(Context *cx, Keys *keys, const Value *values, uint64_t hash) {
    Key *key = memory_allocate(cx, key_size(keys, values));
    *key = (Key){.hash = hash, .holders = &key->only, .capacity = 1, .only.rule = UINT32_MAX};
    values_pack(key->values, values, keys->width);
    table_insert(cx, &keys->table, hash, key);
    return key;
}

static void free_holders(Context *cx, Key *key) {
    if (key->holders != &key->only) {
        FREE_ARRAY(cx, key->holders, key->capacity);
    }
}

void key_attach(Context *cx, Key *key, uint32_t rule, void *state) {
    if (key->count == key->capacity) {
        Holder *holders = NEW_ARRAY(cx, Holder, 2 * (size_t)key->capacity);
        memcpy(holders, key->holders, key->count * sizeof *holders);
        free_holders(cx, key);
        key->holders = holders;
        key->capacity *= 2;
    }
    uint32_t place = key->count++;
    for (; place > 0 && key->holders[place - 1].rule > rule; place--) {
        key->holders[place] = key->holders[place - 1];
    }
    key->holders[place] = (Holder){rule, state};
}

static void remove_holder(Key *key, uint32_t rule) {
    uint32_t place = key_place_of(key, rule);
    memmove(key->holders + place, key->holders + place + 1,
            (--key->count - place) * sizeof(Holder));
    key->holders[key->count].rule = UINT32_MAX;
}

static void remove_key(Context *cx, Keys *keys, Key *key) {
    table_remove(&keys->table, key->hash, key);
    free_holders(cx, key);
    memory_free(cx, key, key_size(keys, key->values));
}

void key_detach(Context *cx, Keys *keys, Key *key, uint32_t rule) {
    remove_holder(key, rule);
    if (key->count == 0 && !key->awaits_sweep) {
        key->awaits_sweep = true;
        ARRAY_PUSH(cx, keys->emptied, key);
    }
}

void key_searches_finish(const KeySearch *begin, const KeySearch *end) {
    for (const KeySearch *search = begin; search < end; search++) {
        const TableSlot *slot = table_probe(search->keys, search->hash, search->hash);
        *search->found = slot ? slot->item : NULL;
        if (slot) {
            prefetch_bytes(slot->item, FETCHED_KEY_BYTES);
        }
    }
    for (const KeySearch *search = begin; search < end; search++) {
        *search->found = key_if_same(*search->found, search->value);
    }
}

void keys_sweep(Context *cx, Keys *keys) {
    EACH (emptied, keys->emptied) {
        table_fetch(&keys->table, (*emptied)->hash);
    }
    EACH (emptied, keys->emptied) {
        Key *key = *emptied;
        key->awaits_sweep = false;
        if (key->count == 0) {
            remove_key(cx, keys, key);
        }
    }
    keys->emptied.count = 0;
}

void keys_drop_rule(Context *cx, Keys *keys, uint32_t rule) {
    keys_sweep(cx, keys);
    ARRAY_FREE(cx, keys->emptied);
    /* A removal moves later keys back, so its slot is looked at again. */
    for (size_t i = 0; i < keys->table.capacity;) {
        Key *key = keys->table.slots[i].item;
        if (key && key->count > 0 && key_state(key, rule)) {
            remove_holder(key, rule);
        }
        if (key && key->count == 0) {
            remove_key(cx, keys, key);
        } else {
            i++;
        }
    }
    table_shrink(cx, &keys->table);
}
