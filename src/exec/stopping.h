/* At --max-memory, the rule that holds most is stopped, with the rules that read it.
 *
 *   running ──▶ stopping: it gets nothing more ──▶ stopped: its scope, keys and timers are freed
 *
 * Rules are freed only between batches. So that the others can finish theirs, a batch may pass the
 * limit by a margin. A rule that needs more than that jumps out of its turn, to a trap that is set
 * only while memory is tight. Its states are then half changed, and are never looked into again. */
#ifndef EXEC_STOPPING_H
#define EXEC_STOPPING_H

#include "exec/executor.h"

#include <stdatomic.h>

typedef void TurnWork(Pipeline *pipeline, void *argument);

void pipeline_prepare_guard(Pipeline *pipeline); /* once it is open */

/* Whether its next turn must go through pipeline_guard. */
ALWAYS_INLINE bool pipeline_needs_guard(const Pipeline *pipeline) {
    return UNLIKELY(atomic_load_explicit(pipeline->rt->reserved, memory_order_relaxed) >=
                    pipeline->guarded_from);
}

/* Does nothing for a rule that is not running, and stops one that runs out of memory. */
void pipeline_guard(Pipeline *pipeline, TurnWork *work, void *argument);

static inline bool pipeline_is_running(const Pipeline *pipeline) {
    return pipeline->health == RULE_RUNNING;
}

/* The main runtime calls the first before its rules work, and the second when they have. */
void stopping_begin_work(Runtime *rt);
void stopping_end_work(Runtime *rt);
void stopping_end_input(Runtime *rt); /* in place of that: a rule that has ended is not stopped */

void stopping_spread(Runtime *rt); /* from one shard to all parts, after a round */
void stopping_pass_on(Runtime *shard, const Runtime *main); /* to a new shard */
void stopping_restore(Runtime *rt, uint32_t rule);          /* as a checkpoint says */

#endif
