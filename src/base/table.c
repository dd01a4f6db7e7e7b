#include "base/table.h"

enum { FIRST_CAPACITY = 4, MAX_SPARSE_SLOTS = 16384, SPARSE_SLOTS_PER_ITEM = 16 };

static void place(Table *table, TableSlot slot) {
    size_t mask = table->capacity - 1;
    size_t index = slot.hash & mask;
    while (table->slots[index].item) {
        index = (index + 1) & mask;
    }
    table->slots[index] = slot;
    table->count++;
}

static void resize(Context *cx, Table *table, size_t capacity) {
    Table grown = {NEW_ARRAY(cx, TableSlot, capacity), capacity, 0, table->is_sparse};
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].item) {
            place(&grown, table->slots[i]);
        }
    }
    table_destroy(cx, table);
    *table = grown;
}

void table_insert(Context *cx, Table *table, uint64_t hash, void *item) {
    bool is_sparse = table->is_sparse && table->capacity < MAX_SPARSE_SLOTS;
    if (table->count * (is_sparse ? SPARSE_SLOTS_PER_ITEM : 2) >= table->capacity) {
        resize(cx, table, MAX(table->capacity * 2, FIRST_CAPACITY));
    }
    place(table, (TableSlot){hash, item});
}

void table_remove(Table *table, uint64_t hash, const void *item) {
    size_t mask = table->capacity - 1;
    size_t hole = hash & mask;
    while (table->slots[hole].item != item) {
        hole = (hole + 1) & mask;
    }
    /* Later items move back into the hole, so that no probe has to step over a tombstone. */
    for (size_t i = (hole + 1) & mask; table->slots[i].item; i = (i + 1) & mask) {
        if (((i - table->slots[i].hash) & mask) >= ((i - hole) & mask)) {
            table->slots[hole] = table->slots[i];
            hole = i;
        }
    }
    table->slots[hole].item = NULL;
    table->count--;
}

void table_shrink(Context *cx, Table *table) {
    size_t capacity = MAX_SPARSE_SLOTS;
    while (capacity <= 2 * table->count) {
        capacity *= 2;
    }
    if (capacity <= table->capacity / 4) {
        resize(cx, table, capacity);
    }
}

void table_destroy(Context *cx, Table *table) {
    FREE_ARRAY(cx, table->slots, table->capacity);
    *table = (Table){0};
}
