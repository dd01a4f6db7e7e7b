/* The files that commands write, and their last line on standard error. */
#include "base/clock.h"
#include "cli/cli.h"
#include "cli/signals.h"

#include <unistd.h>

bool is_same_file(const struct stat *a, const struct stat *b) {
    return S_ISREG(a->st_mode) && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

EnsueStatus refuse_output_in_use(const char *path) {
    return complain(ENSUE_REFUSED,
                    "the output %s is a file that this run also uses; choose another",
                    SHOWN(text_of(path)));
}

EnsueStatus output_checked(const char *path, int error) {
    return error ? complain(ENSUE_FAILED, "cannot write %s: %s", SHOWN(text_of(path)),
                            strerror(error))
                 : ENSUE_OK;
}

EnsueStatus output_open(FileSink *sink, const char *path) {
    return output_checked(path, file_sink_open(sink, path));
}

EnsueStatus output_close(FileSink *sink, const char *path, EnsueStatus status) {
    int error = path && is_done(status) ? file_sink_close(sink) : 0;
    return error ? output_checked(path, error) : status;
}

double seconds_now(void) {
    return (double)steady_clock() / 1e9;
}

void print_summary(const CommandLine *line, const char *summary, double start) {
    if (line->wants_stats || is_stop_asked() || isatty(STDERR_FILENO)) {
        fprintf(stderr, "%s, %.2f s\n", summary, seconds_now() - start);
    }
}
