/* Work that is split among threads. */
#ifndef BASE_THREADS_H
#define BASE_THREADS_H

#include <stdint.h>

enum { MOST_THREADS = 64 };

/* Calls `work(shared, part)` for each part, all at once, and returns when all have. A part must
 * not use a context that another does, nor fail one without a trap of its own. */
void run_together(uint32_t part_count, void (*work)(void *shared, uint32_t part), void *shared);

#endif
