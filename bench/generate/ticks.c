/* Stock ticks, one a millisecond. Both formats hold the same events for the same arguments. */
#include "generate.h"

#include <stdbool.h>
#include <string.h>

enum { OPENING_CENTS = 50000, MAX_STEP_CENTS = 10, MAX_VOLUME = 1000 };

int main(int argc, char **argv) {
    if (argc != 5 || (strcmp(argv[4], "csv") != 0 && strcmp(argv[4], "jsonl") != 0)) {
        fputs("usage: generate-ticks SEED ROWS SYMBOLS csv|jsonl\n", stderr);
        return 2;
    }
    uint64_t state = (uint64_t)positive_argument(argv[1]);
    long long rows = positive_argument(argv[2]);
    long long symbols = positive_argument(argv[3]);
    bool csv = strcmp(argv[4], "csv") == 0;
    long long *moved = calloc((size_t)symbols, sizeof *moved);
    if (!moved) {
        perror("generate-ticks");
        return 1;
    }

    if (csv)
        puts("ts,symbol,price,volume");
    for (long long row = 0; row < rows; row++) {
        long long symbol = random_below(&state, symbols);
        moved[symbol] += random_below(&state, 2 * MAX_STEP_CENTS + 1) - MAX_STEP_CENTS;
        long long cents = llabs(OPENING_CENTS + moved[symbol]); /* a long walk bounces off zero */
        long long volume = 1 + random_below(&state, MAX_VOLUME);
        printf(csv ? "%lld,S%03lld,%lld.%02lld,%lld\n"
                   : "{\"ts\":%lld,\"symbol\":\"S%03lld\",\"price\":%lld.%02lld,\"volume\":%lld}\n",
               START_MS + row, symbol, cents / 100, cents % 100, volume);
    }
    free(moved);
    return finish_output();
}
