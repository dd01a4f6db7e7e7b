/* Counts the small trades that a middling and then a large one of their symbol follow in time. */
#include "ticks.h"

/* Starts are numbered from 1 and kept in a ring, which holds any window of 1,000 s of ticks. */
enum { RING = 1 << 20 };

static struct {
    int64_t ms;
    uint32_t older; /* the same symbol's start before this one */
} starts[RING];

/* The symbol's newest start, the newest that has its second step, and the newest that is done. */
static struct { uint32_t newest, armed, done; } symbols[MAX_SYMBOLS];

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: yardstick-sequence TICKS WITHIN_MS LARGE_VOLUME\n", stderr);
        return 2;
    }
    TickReader in = open_ticks(argv[1]);
    int64_t within = atoll(argv[2]);
    int64_t large = atoll(argv[3]);
    uint32_t started = 0;
    long long count = 0;

    for (Tick t; read_tick(&in, &t);) {
        if (t.volume <= 100) {
            started++;
            starts[started % RING].ms = t.ms;
            starts[started % RING].older = symbols[t.symbol].newest;
            symbols[t.symbol].newest = started;
        } else if (t.volume > 450 && t.volume <= 550) {
            symbols[t.symbol].armed = symbols[t.symbol].newest;
        } else if (t.volume > large) {
            uint32_t s = symbols[t.symbol].armed;
            uint32_t done = symbols[t.symbol].done;
            symbols[t.symbol].done = s;
            for (; s != done && started - s < RING && t.ms - starts[s % RING].ms <= within;
                 s = starts[s % RING].older)
                count++;
        }
    }
    printf("%lld\n", count);
    return 0;
}
