/* Checks between uniformly chosen accounts, one a millisecond, for the kiting workload. */
#include "generate.h"

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: generate-checks SEED ROWS ACCOUNTS\n", stderr);
        return 2;
    }
    uint64_t state = (uint64_t)positive_argument(argv[1]);
    long long rows = positive_argument(argv[2]);
    long long accounts = positive_argument(argv[3]);

    puts("ts,src,dest");
    for (long long row = 0; row < rows; row++) {
        long long src = random_below(&state, accounts);
        long long dest = random_below(&state, accounts);
        printf("%lld,%lld,%lld\n", START_MS + row, src, dest);
    }
    return finish_output();
}
