/* Divides the keys among threads.
 *
 *                       ┌─▶ shard 0: matchers and stages ─▶ journal ─┐
 *   batch ─▶ router ──▶ ┼─▶ shard 1: matchers and stages ─▶ journal ─┼─▶ merged by stamp
 *               │       by the hash of one field                     ▼
 *               └──────────────────────────────────▶ the main runtime, with the other rules
 *
 * A shard is a runtime of its own, for the rules that can be sharded and for some of their keys.
 * In a round, all shards run one batch and write down what they would have handed on. The main
 * runtime then runs the same batch, and replays each entry at the moment when the rule itself would
 * have made it. So rows, derived streams, warnings and failures keep the order of one thread. */
#ifndef EXEC_SHARDS_H
#define EXEC_SHARDS_H

#include "exec/operators.h"

/* shards.c. The first gives null if nothing could be sharded. */
Shards *shards_create(Runtime *rt);
void shards_push(Runtime *rt, const Batch *batch);
/* After these two, the main runtime does the same. */
void shards_advance(Runtime *rt, Time time);
void shards_finish(Runtime *rt);

/* shard_choice.c: the field that serves most rules, or FIELD_RECORD. */
uint32_t choose_shard_field(const Runtime *rt);
/* Where the field is in the rule's key, or NOT_FOUND if the rule cannot be sharded by it. */
uint32_t shard_field_place(const Operator *op, uint32_t field);

#endif
