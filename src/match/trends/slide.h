/* A pattern with SLIDE. A key's windows share its events, and each is answered when it closes.
 *
 * push     O(1): it only keeps the event
 * advance  closes a window: O(n log n) to index its n events if trends are paths, and else a search
 */
#ifndef MATCH_TRENDS_SLIDE_H
#define MATCH_TRENDS_SLIDE_H

#include "match/trends/trends.h"

typedef struct SlideListener {
    /* Brackets each window that has events. */
    void (*open)(void *listener, Time start, Time end);
    void (*close)(void *listener);
    /* Its trends, if they are paths. Otherwise they are searched for, and go to `report`. */
    void (*take)(void *listener, TrendWindow *window);
} SlideListener;

Matcher *slide_open(Evaluator *ev, const PatternPlan *plan, Text rule_name, SlideListener listener);

/* For a pattern whose trends are paths: the window in which each graph is built. */
TrendWindow *slide_window(Matcher *matcher);

#endif
