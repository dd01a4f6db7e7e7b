#include "connect/background.h"

#include "time/time.h"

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
    return steady_time() / (SECOND / 1000);
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
    struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

bool beacon_open(Beacon *beacon) {
    beacon->is_raised = false;
    beacon->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return beacon->descriptor >= 0;
}

void beacon_close(Beacon *beacon) {
    if (beacon->descriptor >= 0) {
        close(beacon->descriptor);
    }
}

void beacon_set(Beacon *beacon, bool is_raised) {
    if (beacon->is_raised == is_raised) {
        return;
    }
    beacon->is_raised = is_raised;
    eventfd_t count = 1;
    if (is_raised) {
        eventfd_write(beacon->descriptor, count);
    } else {
        eventfd_read(beacon->descriptor, &count);
    }
}
