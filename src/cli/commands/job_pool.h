/* Runs the same rules over shares of the inputs, on several threads, with an engine for each share.
 * What the engines write is kept, and handed over in the order of the inputs, so that the number of
 * threads changes nothing. */
#ifndef CLI_COMMANDS_JOB_POOL_H
#define CLI_COMMANDS_JOB_POOL_H

#include "cli/cli.h"

typedef struct JobOutcome {
    const char *source;
    EnsueStatus status;
    Text rows, rejects, messages;
} JobOutcome;

typedef struct JobOrders {
    const CommandLine *line;
    size_t inputs_per_share; /* which divides their number */
    size_t threads;
    /* Called on the caller's thread. A failure that it returns ends the work. */
    EnsueStatus (*take)(void *user, const JobOutcome *outcome);
    void *user;
} JobOrders;

/* Shows its progress on a terminal. Gives ENSUE_SET_ASIDE if `take` did for any share. */
EnsueStatus job_pool_run(const JobOrders *orders);

#endif
