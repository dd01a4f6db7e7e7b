/* What threads that work behind the main one have in common. */
#ifndef CONNECT_BACKGROUND_H
#define CONNECT_BACKGROUND_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Threads that start between these two leave all signals to the main thread. */
sigset_t signals_block(void);
void signals_restore(const sigset_t *before);

/* By a clock that never jumps. */
int64_t milliseconds_now(void);

/* Returns false once `deadline`, in the terms of milliseconds_now, has passed. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

/* A flag for poll: its descriptor is readable while it is raised.
 * Its user holds a lock around changes. */
typedef struct ReadyFlag {
    int descriptor;
    _Atomic bool is_raised;
} ReadyFlag;

bool ready_flag_open(ReadyFlag *ready);
void ready_flag_close(ReadyFlag *ready);
void ready_flag_set(ReadyFlag *ready, bool is_raised);

#endif
