/* What a miner found, for whoever wants more than the reference file. */
#ifndef TOOLS_MINE_FINDINGS_H
#define TOOLS_MINE_FINDINGS_H

#include "expr/evaluator.h"

typedef struct MinedLog {
    Value trend;
    uint32_t nearest; /* among the references */
    double distance;
} MinedLog;

typedef struct MineFindings {
    Evaluator *ev;
    const char *trend, *method, *metric;
    bool are_sets;
    Value references; /* a list, in the order of the file */
    double threshold;
    const MinedLog *logs;
    uint32_t log_count;
} MineFindings;

#endif
