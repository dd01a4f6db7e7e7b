/* Runs a plan: takes events in time order, moves the clock, and hands out rows.
 *
 * The order of calls is create; push and advance, any number of times; finish. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "expr/evaluator.h"
#include "state/timers.h"

typedef struct Runtime Runtime;

/* Where a row stands among all rows, whichever way the work is divided. */
typedef struct Stamp {
    Time time;
    Phase phase;
    uint64_t cause; /* the number of the input event; else the oldest event involved */
    uint32_t rule;
    uint64_t ordinal; /* among the rule's rows */
} Stamp;

typedef struct RowSink {
    void (*take)(void *user, const Stamp *stamp, Value record);
    void *user;
    uint64_t limit; /* after this many printed rows, the context fails with FAILURE_ENOUGH */
} RowSink;

typedef struct RuleTotals {
    uint64_t rows;
    uint64_t null_keys; /* events that a pattern ignored */
    uint64_t pending;   /* absences that were not yet due at the end */
} RuleTotals;

Runtime *runtime_create(Evaluator *ev, RowSink sink);
void runtime_push(Runtime *rt, const Batch *batch);

/* Moves the clock past `time`; with TIME_NEVER, past every deadline. */
void runtime_advance(Runtime *rt, Time time);
void runtime_finish(Runtime *rt);

const RuleTotals *runtime_totals(const Runtime *rt, uint32_t rule);
uint64_t runtime_event_count(const Runtime *rt, uint32_t stream);

/* Names the rule that holds the most memory, and its largest key. Returns the rule's bytes. */
size_t runtime_describe_memory(Runtime *rt, Buffer *out);

#endif
