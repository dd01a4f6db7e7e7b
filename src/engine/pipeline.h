/* Inputs, merged by time, through the runtime to the writer. */
#ifndef ENGINE_PIPELINE_H
#define ENGINE_PIPELINE_H

#include "ensue.h"

/* Each gives ENSUE_OK when all is done, and else sets the merge's `waited_for` or the clock's
 * `wait`. */
EnsueStatus pipeline_run(Ensue *engine);
EnsueStatus pipeline_check(Ensue *engine);

void pipeline_start(Ensue *engine, bool has_times);

#endif
