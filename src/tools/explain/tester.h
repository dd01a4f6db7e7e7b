/* Runs the TEST statements of a rule file, each on a fresh engine. */
#ifndef TOOLS_EXPLAIN_TESTER_H
#define TOOLS_EXPLAIN_TESTER_H

#include "ensue.h"

typedef struct TestOutcome {
    size_t passed, failed;
    const char *text; /* on the tests that failed; it lasts as long as the engine */
} TestOutcome;

/* `engine` has compiled the file, and serves for nothing else. If the tests cannot be run,
 * ensue_message says why. */
EnsueStatus run_tests(Ensue *engine, TestOutcome *outcome);

#endif
