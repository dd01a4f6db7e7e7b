/* Counts each symbol's runs of three or more rising prices. */
#include "ticks.h"

static struct { int64_t cents, length; } runs[MAX_SYMBOLS];

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: yardstick-runs TICKS\n", stderr);
        return 2;
    }
    TickReader in = open_ticks(argv[1]);
    long long count = 0;

    for (Tick t; read_tick(&in, &t);) {
        /* A product, because a branch on a random walk is mispredicted half the time. */
        int64_t length = 1 + runs[t.symbol].length * (t.cents > runs[t.symbol].cents);
        runs[t.symbol].length = length;
        runs[t.symbol].cents = t.cents;
        count += length == 3;
    }
    printf("%lld\n", count);
    return 0;
}
