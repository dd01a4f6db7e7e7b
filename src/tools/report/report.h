/* Pages of HTML that need no other file and no network. Whatever the input, one is under 2 MB.
 *
 * A page lasts as long as its engine or miner. If there is none, `*page` says why. */
#ifndef TOOLS_REPORT_REPORT_H
#define TOOLS_REPORT_REPORT_H

#include "tools/learn/learner.h"
#include "tools/mine/miner.h"

typedef struct RunReport RunReport;

/* After the options and before the run. Null if there is no memory. */
RunReport *run_report_begin(Ensue *engine);
EnsueStatus run_report_page(RunReport *report, const char **page);

EnsueStatus mine_report_page(const MineResult *result, const char **page);
EnsueStatus learn_report_page(Ensue *engine, const LearnResult *result, const char **page);

#endif
