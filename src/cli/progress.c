/* One line on a terminal, which is redrawn in place. Only the main thread may call these. */
#include "cli/cli.h"

#include <unistd.h>

enum { BAR_WIDTH = 30 };

static const double redraw_seconds = 0.1;

/* There is one terminal, and any message has to clear its line first. */
static bool is_showing;
static double next_drawing;

void progress_say(const char *text) {
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%s\033[K", text);
        is_showing = text[0] != '\0';
    }
}

void progress_show(size_t done, size_t all, size_t bytes) {
    double now = seconds_now();
    if (now < next_drawing) {
        return;
    }
    next_drawing = now + redraw_seconds;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', done * BAR_WIDTH / all);
    char line[128];
    snprintf(line, sizeof line, "[%-*s] %zu of %zu input%s, %.0f MB", BAR_WIDTH, bar, done, all,
             plural(all), (double)bytes / (1 << 20));
    progress_say(line);
}

void progress_clear(void) {
    if (is_showing) {
        progress_say("");
    }
}
