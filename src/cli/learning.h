/* What learn and score share: a job whose engine reads the history for a learner. */
#ifndef CLI_LEARNING_H
#define CLI_LEARNING_H

#include "cli/cli.h"
#include "tools/learn/learner.h"

typedef struct Learning {
    CommandLine line; /* with only the engine's flags */
    Job job;
    Learner *learner;
} Learning;

/* Reads the whole history. Whatever it returns, learning_close must follow. */
EnsueStatus learning_read(Learning *learning, const CommandLine *line, LearnPurpose purpose);

/* Complains if a call of the learner has failed. */
EnsueStatus learning_checked(const Learning *learning, EnsueStatus status);

/* To -o or to standard output. The file is opened only now, so that a failure leaves none. */
EnsueStatus learning_write(const Learning *learning, const char *text);
void learning_close(Learning *learning);

#endif
