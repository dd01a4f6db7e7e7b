/* The trends of one window, for whoever takes a pattern's rows: they can be counted, summed up,
 * or listed from any rank on. */
#ifndef MATCH_TRENDS_TRENDS_H
#define MATCH_TRENDS_TRENDS_H

#include "ir/window.h"
#include "match/matcher.h"
#include "value/snapshot.h"
#include "value/wide.h"

typedef struct TrendWindow TrendWindow;
typedef struct Listing Listing;

Wide trends_count(TrendWindow *window);

/* Whether trends_aggregate can work out all of a rule's AGGREGATE. */
bool trends_can_aggregate(const Pattern *pattern, const GroupPlan *group);

/* Puts each statistic in its slot. Returns false if there is no trend. */
bool trends_aggregate(TrendWindow *window, const GroupPlan *group, Value *slots);

/* It lasts as long as the window. `piece_budget` is the bytes that it may spend on pieces. */
Listing *listing_make(TrendWindow *window, size_t piece_budget);
uint64_t listing_total(const Listing *listing); /* 2^64 - 1 if there are more */

/* Whether several threads, each with its own context, may run it at once. */
bool listing_is_shareable(const Listing *listing);

/* Reports `count` trends, from the one of rank `first`. */
void listing_run(const Listing *listing, Context *cx, uint64_t first, uint64_t count,
                 void (*report)(void *listener, const Candidate *candidate), void *listener);

/* All that another process needs to run it. What is loaded lasts as long as the snapshot. */
void listing_save(const Listing *listing, Snapshot *s);
Listing *listing_load(TrendWindow *window, size_t piece_budget, Snapshot *s);

#endif
