/* Sorts any number of events by time. Equal times keep their order.
 *
 * The order of calls is sorter_add..., sorter_finish, sorter_next.... Events are packed until they
 * fill the budget, and then sorted and spilled as a run. At the end the runs are merged, in several
 * rounds if the budget has no buffer for each. */
#ifndef ENGINE_ORDER_SORTER_H
#define ENGINE_ORDER_SORTER_H

#include "engine/order/sort_keys.h"
#include "engine/order/spill.h"
#include "value/batch.h"

typedef struct Sorter {
    Context *cx;
    const Indexes *fields;
    Spill *spill;
    size_t budget;
    uint32_t source;
    bool is_finished;

    Value model; /* the first whole record. Others that have its names are packed without them */
    Buffer records;
    ARRAY(SortKey) keys, spare_keys;
    uint32_t next_key;
    Buffer pending; /* for the spill */
    ARRAY(SpilledRun) runs;
    SpillMerge *merge;

    Batch batch;
    Arena arena;
} Sorter;

Sorter *sorter_create(Context *cx, const Indexes *fields, Batch batch, Spill *spill, size_t budget);
void sorter_add(Sorter *sorter, const Batch *batch, uint32_t row);

/* A frugal one, of which there may be thousands, leaves its events in the spill as a single run. */
void sorter_finish(Sorter *sorter, bool is_frugal);

/* Fills `batch` with the next events, in place of those it had. False if there is none. */
bool sorter_next(Sorter *sorter);

#endif
