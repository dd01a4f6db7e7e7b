/* Divides the work on a batch among threads.
 *
 *            by rows                         by the hash of one field
 *          ┌─▶ shard 0: filter, hash ─┐   ┌─▶ shard 0: operators, encode ─▶ journal ─┐
 *   batch ─┼─▶ shard 1: filter, hash ─┼───┼─▶ shard 1: operators, encode ─▶ journal ─┼─▶ merge
 *          └─▶ ...                   ─┘   └─▶ the main runtime, with the other rules ─┘
 *
 * A shard is a runtime of its own, for the rules that can be sharded and for some of their keys.
 * In a round, all shards run one batch and write down what they would have handed on. The main
 * runtime then runs the same batch, and replays each entry at the moment when the rule itself would
 * have made it. So rows, derived streams, warnings and failures keep the order of one thread. */
#ifndef EXEC_PARALLEL_SHARDS_H
#define EXEC_PARALLEL_SHARDS_H

#include "exec/executor.h"

/* Null if the runtime must keep to one thread. */
Shards *shards_create(Runtime *rt);
void shards_push(Runtime *rt, const Batch *batch);
/* After these three, the main runtime does the same. */
void shards_advance(Runtime *rt, Time time);
void shards_drain(Runtime *rt, Time until);
void shards_finish(Runtime *rt);

#endif
