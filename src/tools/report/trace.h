/* A series of any length in bounded memory: each interval's least and greatest value, and how many
 * there were. When it is full, its intervals grow and neighbours merge, so no spike is lost. */
#ifndef TOOLS_REPORT_TRACE_H
#define TOOLS_REPORT_TRACE_H

#include "base/array.h"
#include "time/time.h"

typedef struct Cell {
    Time start;
    double least, greatest;
    uint64_t count;
} Cell;

/* A zeroed one is empty. */
typedef struct Trace {
    ARRAY(Cell) cells;
    Time width; /* 0 while each cell is one instant */
} Trace;

/* Times should not go back. One that does counts with the newest. */
void trace_add(Context *cx, Trace *trace, Time time, double value);

/* The next of the round lengths, each of which is a multiple of those before it. */
Time width_after(Time width);
void trace_widen(Trace *trace, Time width);

#endif
