#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128 };

/* A handler can reach nothing else. */
static atomic_int stop_signal, wake_descriptor = -1;
static atomic_bool wants_reload;
static int signal_pipe[2] = {-1, -1};

static void note_signal(int number) {
    int saved = errno;
    if (number == SIGHUP) {
        wants_reload = true;
    } else {
        stop_signal = number;
        signal(SIGINT, SIG_DFL); /* a second one of either ends the process */
        signal(SIGTERM, SIG_DFL);
    }
    if (wake_descriptor >= 0) {
        (void)!write(wake_descriptor, "", 1);
    }
    errno = saved;
}

static void set_blocked(int number, int how) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, NULL);
}

void hold_reloads(void) {
    set_blocked(SIGHUP, SIG_BLOCK);
}

void release_reloads(bool are_wanted) {
    if (are_wanted) {
        sigaction(SIGHUP, &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART},
                  NULL);
    }
    set_blocked(SIGHUP, SIG_UNBLOCK);
}

bool take_reload(void) {
    return atomic_exchange(&wants_reload, false);
}

/* It is safe in a handler. The first process of a container outlives the signal. */
static _Noreturn void end_by(int number, const char *consequence) {
    char message[256];
    char *end = stpcpy(message, isatty(STDERR_FILENO) ? "\r\033[K" : "");
    end = stpcpy(end, "ensue: cut short by ");
    end = stpcpy(end, number == SIGINT ? "SIGINT; " : "SIGTERM; ");
    end = stpncpy(end, consequence, sizeof message / 2);
    *end++ = '\n';
    (void)!write(STDERR_FILENO, message, (size_t)(end - message));
    signal(number, SIG_DFL);
    set_blocked(number, SIG_UNBLOCK);
    raise(number);
    _exit(SIGNAL_STATUS_BASE + number);
}

static void announce_stop(int number) {
    end_by(number, "the output is incomplete");
}

/* A shell starts a job in the background with SIGINT ignored, and that stays so. */
void announce_stops(void) {
    struct sigaction once = {.sa_handler = announce_stop,
                             .sa_flags = (int)SA_RESETHAND | SA_NODEFER};
    struct sigaction before;
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
        sigaction(SIGINT, &once, NULL);
    }
    sigaction(SIGTERM, &once, NULL);
}

void catch_stops(void) {
    struct sigaction once = {.sa_handler = note_signal};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
}

bool is_stop_asked(void) {
    return stop_signal;
}

void end_by_stop(const char *consequence) {
    end_by(stop_signal, consequence);
}

int signal_descriptor(void) {
    if (signal_pipe[0] < 0 && pipe2(signal_pipe, O_NONBLOCK) == 0) {
        wake_descriptor = signal_pipe[1];
    }
    return signal_pipe[0];
}

void signal_descriptor_drain(void) {
    char signals[16];
    (void)!read(signal_pipe[0], signals, sizeof signals);
}
