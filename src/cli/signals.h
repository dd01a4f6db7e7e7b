/* What SIGHUP, SIGINT and SIGTERM do to the command. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <stdbool.h>

/* From the first moment until it is known whether SIGHUP reloads the rules or ends the process. */
void hold_reloads(void);
void release_reloads(bool are_wanted);
bool take_reload(void); /* whether one was asked for since the last call */

/* A stop ends the process at once, after a message that the work was cut short. */
void announce_stops(void);

/* Or it is only noted, and a second one ends the process. */
void catch_stops(void);
bool is_stop_asked(void);

/* After a stop that was noted: says that the work was cut short, and ends by that signal. */
_Noreturn void end_by_stop(const char *consequence);

/* For poll: it has bytes after a signal that was noted. -1 if it cannot be made. */
int signal_descriptor(void);
void signal_descriptor_drain(void);

#endif
