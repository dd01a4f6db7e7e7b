/* The plots of a rule that holds a distance against a threshold: its trend, its reference, and the
 * distance with the alerts. */
#ifndef TOOLS_REPORT_DEVIATION_H
#define TOOLS_REPORT_DEVIATION_H

#include "tools/explain/profile.h"
#include "tools/report/chart.h"

enum { MAX_COMPONENTS = 4 };

/* Where those are in the rule. There may be no trend and reference. */
typedef struct Gauge {
    uint32_t stage, filter; /* the second counts if the first is FILTERS */
    const Term *distance, *threshold, *trend, *reference;
    const Term *metric; /* the call that compares the last two, or null */
} Gauge;

/* False if the rule is of another kind. */
bool gauge_find(const Rule *rule, Gauge *gauge);

typedef struct Deviation Deviation;

/* Null if the rule has no gauge. */
Deviation *deviation_create(const RuleProfile *rule);
void deviation_take_row(Deviation *deviation, uint32_t stage, Time time);
void deviation_write(Deviation *deviation, Page *page, const Period *period);

#endif
