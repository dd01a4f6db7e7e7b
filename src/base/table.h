/* A hash table of pointers, with linear probing. A zeroed one is empty.
 *
 * It knows only hashes: TABLE_MATCHES visits the items with a given hash, and the caller says
 * which of them is the one. All operations take expected O(1) time. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/memory.h"

typedef struct TableSlot {
    uint64_t hash;
    void *item; /* null in a free slot */
} TableSlot;

typedef struct Table {
    TableSlot *slots;
    size_t capacity, count;
    bool is_sparse; /* while it is small, so that a lookup nearly always ends at its first slot */
} Table;

void table_insert(Context *cx, Table *table, uint64_t hash, void *item);
void table_remove(Table *table, uint64_t hash, const void *item);
void table_shrink(Context *cx, Table *table); /* if it is large and mostly empty */
void table_destroy(Context *cx, Table *table);

/* The first slot from `index` on that has this hash, or null. */
static inline const TableSlot *table_probe(const Table *table, uint64_t hash, size_t index) {
    if (table->count == 0) {
        return NULL;
    }
    for (;; index++) {
        const TableSlot *slot = &table->slots[index & (table->capacity - 1)];
        if (!slot->item) {
            return NULL;
        }
        if (slot->hash == hash) {
            return slot;
        }
    }
}

/* Asks for the memory that a probe will need. The table must not be empty. */
static inline void table_fetch(const Table *table, uint64_t hash) {
    __builtin_prefetch(&table->slots[hash & (table->capacity - 1)]);
}

#define TABLE_MATCHES(slot, table, hash)                                   \
    for (const TableSlot *(slot) = table_probe(table, hash, hash); (slot); \
         (slot) = table_probe(table, hash, (size_t)((slot) - (table)->slots) + 1))

#endif
