/* The right answers to the rules of the width workload. It is never timed. */
#include "../yardstick/ticks.h"

#include <math.h>

enum { SYMBOLS = 100, MAX_WIDTH = 200000, MOMENTS = 3, OPENING_CENTS = 50000 };

/* Whole cents in long doubles, so that adding and removing them leaves no error that matters. */
typedef struct {
    long double size, powers[MOMENTS];
    int64_t symbols[SYMBOLS];
} Window;

/* Whether a tick passes, given the window that ends with it and what that is compared with. */
typedef bool Rule(const Tick *tick, const Window *now, const Window *other, double limit);

static void add(Window *w, const Tick *tick, int64_t times) {
    long double power = times;
    w->size += times;
    for (int k = 0; k < MOMENTS; k++) {
        power *= tick->cents;
        w->powers[k] += power;
    }
    w->symbols[tick->symbol] += times;
}

static long double mean(const Window *w) {
    return w->powers[0] / w->size;
}

static long double stddev(const Window *w) {
    return sqrtl((w->powers[1] - w->powers[0] * mean(w)) / (w->size - 1));
}

static bool price_strays(const Tick *tick, const Window *now, const Window *other, double limit) {
    (void)other;
    return fabsl(tick->cents - mean(now)) > limit * stddev(now);
}

static bool mean_strays(const Tick *tick, const Window *now, const Window *other, double limit) {
    (void)tick;
    return fabsl(mean(now) - mean(other)) > limit * stddev(other);
}

static bool moments_differ(const Tick *tick, const Window *now, const Window *other, double limit) {
    (void)tick;
    long double squares = 0;
    long double unit = 1;
    for (int k = 0; k < MOMENTS; k++) {
        unit *= 100;
        long double gap = (now->powers[k] / now->size - other->powers[k] / other->size) / unit;
        squares += gap * gap;
    }
    return sqrtl(squares) > limit;
}

static bool shares_differ(const Tick *tick, const Window *now, const Window *other, double limit) {
    (void)tick;
    int64_t gaps = 0;
    for (int s = 0; s < SYMBOLS; s++)
        gaps += llabs(now->symbols[s] - other->symbols[s]);
    return gaps / now->size > limit;
}

static const struct {
    const char *name;
    Rule *rule;
    bool self_correlated;
} forms[] = {
    {"sigma", price_strays, false},         {"sigma-self", mean_strays, true},
    {"moments", moments_differ, false},     {"moments-self", moments_differ, true},
    {"distribution", shares_differ, false}, {"distribution-self", shares_differ, true},
};

static long long count_rows(TickReader in, Rule *rule, bool self_correlated, int64_t width,
                            double limit) {
    enum { HISTORY = 2 * MAX_WIDTH + 1 };
    static Tick history[HISTORY];
    Window now = {0};
    Window past = {0};
    Window opening = {0}; /* the fixed reference: every symbol equally often, at its first price */
    for (int s = 0; s < SYMBOLS; s++)
        add(&opening, &(Tick){.symbol = s, .cents = OPENING_CENTS}, width / SYMBOLS);
    const Window *other = self_correlated ? &past : &opening;
    long long count = 0;

    for (int64_t i = 0; read_tick(&in, &history[i % HISTORY]); i++) {
        add(&now, &history[i % HISTORY], 1);
        if (i >= width) {
            add(&now, &history[(i - width) % HISTORY], -1);
            add(&past, &history[(i - width) % HISTORY], 1);
        }
        if (i >= 2 * width)
            add(&past, &history[(i - 2 * width) % HISTORY], -1);
        if (now.size == width && other->size == width)
            count += rule(&history[i % HISTORY], &now, other, limit);
    }
    return count;
}

int main(int argc, char **argv) {
    int64_t width = argc == 5 ? atoll(argv[3]) : 0;
    bool usable = width > 0 && width <= MAX_WIDTH && width % SYMBOLS == 0;
    for (size_t i = 0; usable && i < sizeof forms / sizeof *forms; i++) {
        if (strcmp(argv[2], forms[i].name) == 0) {
            printf("%lld\n", count_rows(open_ticks(argv[1]), forms[i].rule,
                                        forms[i].self_correlated, width, atof(argv[4])));
            return 0;
        }
    }
    fputs("usage: reference-width TICKS sigma|moments|distribution[-self] WIDTH LIMIT\n"
          "WIDTH is a multiple of 100, up to 200000\n",
          stderr);
    return 2;
}
