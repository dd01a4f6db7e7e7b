/* Runs the same rules over shares of the inputs, on several threads, with an engine for each share.
 * What the engines write is kept, and handed over in the order of the inputs, so that the number of
 * threads changes nothing. */
#ifndef CLI_CREW_H
#define CLI_CREW_H

#include "cli/cli.h"

typedef struct Outcome {
    const char *source;
    EnsueStatus status;
    Text rows, rejects, messages;
} Outcome;

typedef struct CrewOrders {
    const CommandLine *line;
    size_t inputs_per_share; /* which divides their number */
    size_t threads;
    /* Called on the caller's thread. A failure that it returns ends the work. */
    EnsueStatus (*take)(void *user, const Outcome *outcome);
    void *user;
} CrewOrders;

/* Shows its progress on a terminal. Gives ENSUE_SET_ASIDE if `take` did for any share. */
EnsueStatus crew_work(const CrewOrders *orders);

#endif
