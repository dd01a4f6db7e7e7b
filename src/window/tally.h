/* How often each value is in a window. Zeroed ones are empty. */
#ifndef WINDOW_TALLY_H
#define WINDOW_TALLY_H

#include "base/array.h"
#include "base/table.h"
#include "expr/aggregates/aggregate.h"
#include "value/snapshot.h"

/* For distinct, counts and distribution. It is kept as the sorted list or map that they give, so
 * a result is a view and costs nothing; a value that comes or goes moves those after it. */
typedef struct Tally {
    ARRAY(Value) items;
    ARRAY(uint64_t) counts;
    uint64_t whole; /* of which the shares in `items` are shares */
} Tally;

/* `change` is 1 or -1. */
void tally_change(Context *cx, Tally *tally, Aggregate aggregate, Value value, int change);
Value tally_result(Tally *tally, Aggregate aggregate, uint64_t whole);
void tally_destroy(Context *cx, Tally *tally, Aggregate aggregate);
void tally_serialize(Tally *tally, Aggregate aggregate, Snapshot *s);

/* For count_distinct, which needs no order: O(1) for each change. */
void bag_change(Context *cx, Table *bag, Value value, int change);
void bag_destroy(Context *cx, Table *bag);
void bag_serialize(Table *bag, Snapshot *s);

#endif
