/* Counts the prices more than three standard deviations from the mean of their symbol's last 200.
 */
#include "ticks.h"

enum { SYMBOLS = 100, WIDTH = 200 };

typedef struct {
    int64_t sum, squares;
    uint32_t seen;
    int32_t cents[WIDTH];
} Window;

static Window windows[SYMBOLS];

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: yardstick-sigma TICKS\n", stderr);
        return 2;
    }
    TickReader in = open_ticks(argv[1]);
    long long count = 0;

    for (Tick t; read_tick(&in, &t);) {
        Window *w = &windows[t.symbol];
        int32_t *slot = &w->cents[w->seen++ % WIDTH];
        int64_t old = *slot;
        *slot = (int32_t)t.cents;
        w->sum += t.cents - old;
        w->squares += t.cents * t.cents - old * old;

        /* Both sides squared and cleared of fractions, so that the test is exact. */
        int64_t gap = WIDTH * t.cents - w->sum;
        int64_t spread = WIDTH * w->squares - w->sum * w->sum;
        count += w->seen >= WIDTH && gap * gap * (WIDTH - 1) > 9 * spread * WIDTH;
    }
    printf("%lld\n", count);
    return 0;
}
