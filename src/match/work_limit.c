#include "match/work_limit.h"

#include "expr/fault.h"

void work_give_up(const Matcher *matcher, Work *work, const StoredEvent *event) {
    work->is_given_up = true;
    evaluator_search_fault(
        matcher->ev, &event->head,
        "the search for a match passed the work limit and was given up, because of conditions "
        "between events that are not neighbours; add a BY key, shorten WITHIN, bound the counts, "
        "or raise --work-limit");
}
