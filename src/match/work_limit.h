/* The bound on searches that backtrack. It counts steps, so a run gives up the same searches on any
 * machine.
 *
 * A key's steps add up, and each search and each match takes an allowance off the sum. A search is
 * given up when the sum passes the limit. So no event costs more than the limit, and a key whose
 * searches are all slow soon gets only the allowance for each, until they are quick again. */
#ifndef MATCH_WORK_LIMIT_H
#define MATCH_WORK_LIMIT_H

#include "match/matcher.h"

enum { SEARCHES_FOR_A_WHOLE_LIMIT = 400, STEPS_FOR_A_HELD_EVENT = 8 };

typedef struct Work {
    uint64_t steps, allowance;
    bool is_given_up;
} Work;

static inline void work_allow(Work *work) {
    work->steps -= MIN(work->steps, work->allowance);
}

/* `owed` is what the key's last search left. The allowance grows with the events that the key
 * holds, so that searches which look at each of them a few times never add up. */
static inline Work work_begin(const Matcher *matcher, uint64_t owed, uint64_t held_events) {
    Work work = {owed,
                 matcher->ev->work_limit / SEARCHES_FOR_A_WHOLE_LIMIT +
                     held_events * STEPS_FOR_A_HELD_EVENT,
                 false};
    work_allow(&work);
    return work;
}

static inline uint64_t work_owed(const Matcher *matcher, const Work *work) {
    return MIN(work->steps, matcher->ev->work_limit);
}

/* Notes a fault of the search that is for `event`. */
void work_give_up(const Matcher *matcher, Work *work, const StoredEvent *event);

/* Returns false if the search must stop. */
static inline bool work_take_step(const Matcher *matcher, Work *work, const StoredEvent *event) {
    if (UNLIKELY(++work->steps > matcher->ev->work_limit)) {
        work_give_up(matcher, work, event);
    }
    return !work->is_given_up;
}

#endif
