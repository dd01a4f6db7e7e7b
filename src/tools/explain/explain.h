/* Says in words what rules do, and why they did or did not fire. The order of calls is
 *
 *   ensue_compile, explain_begin, perhaps the run, explain_text, ensue_destroy. */
#ifndef TOOLS_EXPLAIN_EXPLAIN_H
#define TOOLS_EXPLAIN_EXPLAIN_H

#include "ensue.h"

typedef struct Profile Profile;

/* The engine then writes no rows. `key` and `time` say what to look at, or are null, and must
 * outlast the engine. Null if there is no memory. */
Profile *explain_begin(Ensue *engine, const char *key, const char *time);

/* Each rule's plan and, after a run, what came of it. On a failure, the text says why. */
EnsueStatus explain_text(Profile *profile, const char **text);

#endif
