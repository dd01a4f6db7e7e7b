/* The system's clocks, in nanoseconds. */
#ifndef BASE_CLOCK_H
#define BASE_CLOCK_H

#include <stdint.h>

int64_t wall_clock(void);   /* since 1970 in UTC */
int64_t steady_clock(void); /* which never goes back, from no fixed start */

#endif
