/* One rule's state for one key, as bytes. */
#ifndef EXEC_SAVING_STATES_H
#define EXEC_SAVING_STATES_H

#include "exec/executor.h"

typedef ARRAY(State *) States;

void state_save(Pipeline *pipeline, State *state, Snapshot *s); /* with its key */
State *state_load(Pipeline *pipeline, Snapshot *s);

#endif
