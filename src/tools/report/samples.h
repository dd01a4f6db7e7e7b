/* A few of a rule's matches and rows, spread evenly over however many there are. */
#ifndef TOOLS_REPORT_SAMPLES_H
#define TOOLS_REPORT_SAMPLES_H

#include "tools/explain/profile.h"
#include "tools/report/page.h"

enum { MAX_SAMPLES = 8 };

typedef struct RowSample {
    Time time;
    Buffer key;
    ARRAY(MatchedEvent) events; /* of a long match, some */
    uint32_t event_count;
    Buffer cells; /* the row's names and values, each with a zero byte after it */
} RowSample;

/* A zeroed one is empty. */
typedef struct Samples {
    RowSample items[MAX_SAMPLES];
    uint32_t count, halvings;
    uint64_t offered;
} Samples;

/* Each takes what is passing through the rule's stages. */
void samples_offer_match(Samples *samples, const RuleProfile *rule);
void samples_offer_row(Samples *samples, const RuleProfile *rule);

void samples_write_matches(const Samples *samples, const RuleProfile *rule, Page *page);
void samples_write_rows(const Samples *samples, const RuleProfile *rule, Page *page);

#endif
