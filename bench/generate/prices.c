/* Independent prices, uniform from 0.01 to 10000.00, one a millisecond. */
#include "generate.h"

enum { MAX_CENTS = 1000000 };

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: generate-prices SEED ROWS\n", stderr);
        return 2;
    }
    uint64_t state = (uint64_t)positive_argument(argv[1]);
    long long rows = positive_argument(argv[2]);

    puts("ts,price");
    for (long long row = 0; row < rows; row++) {
        long long cents = 1 + random_below(&state, MAX_CENTS);
        printf("%lld,%lld.%02lld\n", START_MS + row, cents / 100, cents % 100);
    }
    return finish_output();
}
