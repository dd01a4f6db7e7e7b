/* Extracts a reference from recorded logs. The order of calls is
 *
 *   miner_create, miner_option..., miner_plan, miner_add..., miner_finish, miner_destroy.
 *
 * The host runs the planned rules on engines of its own, perhaps several at once, and hands over
 * the rows that they write. After a call has failed, only miner_message and miner_destroy are left.
 */
#ifndef TOOLS_MINE_MINER_H
#define TOOLS_MINE_MINER_H

#include "ensue.h"

typedef struct Miner Miner;

typedef struct MinePlan {
    const char *rules;  /* they give one row for each log */
    bool merges_inputs; /* since a log may span them; otherwise each has an engine to itself */
} MinePlan;

typedef struct MineResult {
    const char *json, *summary;
    const struct MineFindings *findings;
} MineResult;

/* Null if there is no memory. */
Miner *miner_create(const EnsueHost *host);
void miner_destroy(Miner *miner);
Ensue *miner_engine(const Miner *miner); /* in which it lives */

/* Each of the miner's own options takes a value. It checks those of an engine too. */
bool miner_has_option(const char *name);
EnsueStatus miner_option(Miner *miner, const char *name, const char *value);

/* What these give lasts as long as the miner. `rows` is JSON Lines, and `source` is for messages.
 */
EnsueStatus miner_plan(Miner *miner, MinePlan *plan);
EnsueStatus miner_add(Miner *miner, const char *source, const char *rows, size_t length);
EnsueStatus miner_finish(Miner *miner, MineResult *result);

const char *miner_message(const Miner *miner);

#endif
