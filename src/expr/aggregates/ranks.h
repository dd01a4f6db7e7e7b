/* Numbers in order, for exact quantiles: a treap in which each node knows how many numbers lie
 * under it. Each operation takes O(log n). A null pointer is the empty one. */
#ifndef EXPR_AGGREGATES_RANKS_H
#define EXPR_AGGREGATES_RANKS_H

#include "value/snapshot.h"

typedef struct Ranks Ranks;

/* Numbers are integers or reals. One that is removed must be there. */
void ranks_add(Context *cx, Ranks **root, Value number);
void ranks_remove(Context *cx, Ranks **root, Value number);
Value ranks_at(const Ranks *root, uint64_t rank); /* from 0 */
void ranks_destroy(Context *cx, Ranks *root);
void ranks_serialize(Ranks **root, Snapshot *s);

#endif
