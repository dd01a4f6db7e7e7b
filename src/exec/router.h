/* Says which rules, and which steps of their patterns, each row of a batch reaches.
 *
 * The conditions on a stream form a tree, so rules that start alike share the work, and each runs
 * over the rows that passed its parent. Many tests of one field against constants become one hash
 * lookup. */
#ifndef EXEC_ROUTER_H
#define EXEC_ROUTER_H

#include "expr/evaluator.h"

typedef struct Router Router;
typedef uint16_t RowNumber;

typedef struct Hit {
    uint32_t rule;
    uint32_t next; /* of the same row, or 0 */
    StepMask steps;
} Hit;

/* The result for one batch. Whoever reads `rows` and `first` zeroes them for the next. */
typedef struct Hits {
    uint64_t rows[MAX_BATCH_ROWS / 64]; /* a bit for each that has a hit */
    uint32_t first[MAX_BATCH_ROWS];
    ARRAY(Hit) all;
    ARRAY(Hit) sorted;
} Hits;

Router *router_create(Evaluator *ev);
void router_route(Router *router, const Batch *batch, Hits *hits);
uint64_t *router_event_count(const Router *router, uint32_t stream);

const Hit *hits_sorted(Context *cx, Hits *hits, uint32_t first, uint32_t *count);

/* A row's hits: one for each rule, in file order. They last until the next call. */
static inline const Hit *hits_from(Context *cx, Hits *hits, uint32_t first, uint32_t *count) {
    *count = first != 0;
    return hits->all.items[first].next ? hits_sorted(cx, hits, first, count)
                                       : &hits->all.items[first];
}

#endif
