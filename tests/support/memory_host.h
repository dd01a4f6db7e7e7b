/* Runs an engine through the public API, with its inputs, files, rows and scratch space in memory.
 */
#ifndef TESTS_MEMORY_HOST_H
#define TESTS_MEMORY_HOST_H

#include "base/text.h"
#include "ensue.h"

#include <stdio.h>

enum { MAX_TRIAL_OPTIONS = 6, MAX_TRIAL_INPUTS = 2 };

typedef struct TrialInput {
    const char *stream, *source;
    Text bytes;
} TrialInput;

/* Each list ends at its first null. */
typedef struct Trial {
    const char *rules_name; /* whose extension gives the language; by default the usual one */
    Text rules;
    const char *options[MAX_TRIAL_OPTIONS]; /* "name=value" or "name" */
    TrialInput inputs[MAX_TRIAL_INPUTS];
    Text file;              /* what any path holds, such as that of load() */
    size_t read_size;       /* the most bytes to supply at once, or 0 for any number */
    size_t first_read_size; /* if not 0, in place of that for the first */
    Text damage; /* with reloads, the first checkpoint has these bytes added to its own, by XOR */
    FILE *rows, *rejects;     /* or null */
    size_t failed_allocation; /* counted from 1, or 0 for none */
    bool keeps_failing;       /* from that one on */
    bool reloads; /* the engine is saved whenever it can be, and a new one goes on from that */
    bool pushes;  /* with ensue_feed and ensue_finish, in place of ensue_run and ensue_supply */
} Trial;

typedef struct TrialResult {
    EnsueStatus status;
    uint64_t row_hash;
    size_t row_bytes, spilled_bytes;
    size_t allocation_count, leak_count;
    char message[256];
} TrialResult;

TrialResult trial_run(const Trial *trial);

#endif
