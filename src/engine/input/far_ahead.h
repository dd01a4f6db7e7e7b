/* An event of a stream that is dated more than --max-ahead past the clock. It waits among the
 * input's held events, and moves the clock only if the next event or the end bears it out. */
#ifndef ENGINE_INPUT_FAR_AHEAD_H
#define ENGINE_INPUT_FAR_AHEAD_H

#include "value/snapshot.h"

typedef struct Input Input;

typedef struct FarAhead {
    bool has_event;
    bool is_doubted; /* events have come since, from long before it */
    Time time;
    Time step;     /* by which the input's clock last moved */
    Time heard_at; /* by the steady clock, when the last batch came; or 0 */
} FarAhead;

/* How far past the clock an event can be without a second look. */
Time far_ahead_reach(const Input *input);

/* For each event's time, in turn. The first judges the event that waits, and the second has this
 * one move the clock, or wait. */
void far_ahead_judge(Input *input, Time time);
void far_ahead_move_clock(Input *input, Time time);

void far_ahead_settle(Input *input); /* no event comes, for now or for good */
void far_ahead_serialize(FarAhead *far, Snapshot *s);

#endif
