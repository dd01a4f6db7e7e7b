/* What a shard would have handed on in a round, and its replay by the main runtime. */
#ifndef EXEC_JOURNAL_H
#define EXEC_JOURNAL_H

#include "exec/operators.h"

typedef struct Entry {
    Stamp stamp;
    /* A row that has passed all stages, with the slots that are read of it. */
    Event event;
    EventHead head;
    Value *slots;
    /* Or else a warning, which is given once for its subject, or a failure. */
    const char *message;
    uint32_t subject;
    Failure failure;
} Entry;

struct Journal {
    ARRAY(Entry) entries; /* in the order of their stamps */
    uint32_t merged;
    Arena arena;
    size_t bytes;
};

/* In a shard. */
void journal_clear(Journal *journal);
void journal_add_row(Operator *op, const Event *event);
void journal_add_warning(void *shard, const char *message);
void journal_add_failure(Runtime *shard);

/* In the main runtime. What timers made gets a timer there; the rest waits for replay_turn. */
void journals_merge(Runtime *rt, bool is_at_end);
void replay(Runtime *rt, const Entry *entry);
/* What the rule made of the event at hand; or at the end of input, all that it made. */
void replay_turn(Runtime *rt, uint32_t rule, bool is_at_end);

#endif
