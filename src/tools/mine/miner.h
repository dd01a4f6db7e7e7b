/* A miner extracts a reference from recorded logs. It lives in an engine that runs no rules, which
 * gives it memory under --max-memory and an evaluator for the distances. */
#ifndef TOOLS_MINE_MINER_H
#define TOOLS_MINE_MINER_H

#include "ensue.h"
#include "tools/mine/findings.h"

/* Null unless the engine has concluded a reference. */
const MineFindings *miner_findings(Ensue *engine);

#endif
