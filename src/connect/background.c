#include "connect/background.h"

#include "base/clock.h"

#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

sigset_t signals_block(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    /* A fault that is blocked ends the process without any handler's report. */
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

void signals_restore(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

int64_t milliseconds_now(void) {
    return steady_clock() / 1000000;
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

bool ready_flag_open(ReadyFlag *ready) {
    ready->is_raised = false;
    ready->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return ready->descriptor >= 0;
}

void ready_flag_close(ReadyFlag *ready) {
    if (ready->descriptor >= 0) {
        close(ready->descriptor);
    }
}

void ready_flag_set(ReadyFlag *ready, bool is_raised) {
    if (ready->is_raised == is_raised) {
        return;
    }
    ready->is_raised = is_raised;
    eventfd_t count = 1;
    if (is_raised) {
        eventfd_write(ready->descriptor, count);
    } else {
        eventfd_read(ready->descriptor, &count);
    }
}
