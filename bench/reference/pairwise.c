/* The plain way to build a trend graph, for comparison: every event is tested against every
 * earlier one. It reads the CSV of generate-checks or generate-prices, and validates nothing. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EVENTS = 1000000 };

typedef struct {
    double first, second;
    int64_t best;
    bool has_successor;
} Event;

static size_t read_events(FILE *file, Event *events) {
    char line[256];
    size_t count = 0;
    for (bool is_header = true; count < MAX_EVENTS && fgets(line, sizeof line, file);
         is_header = false) {
        char *rest = strchr(line, ',');
        if (!is_header && rest) {
            events[count].first = strtod(rest + 1, &rest);
            events[count++].second = *rest == ',' ? strtod(rest + 1, NULL) : 0;
        }
    }
    return count;
}

/* Chains of checks, from one that continues none to one that none continues. */
static int64_t count_chains(Event *events, size_t count) {
    for (size_t later = 0; later < count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (events[later].first == events[earlier].second) {
                events[later].best += events[earlier].best;
                events[earlier].has_successor = true;
            }
        }
        events[later].best += events[later].best == 0;
    }
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += events[i].has_successor ? 0 : events[i].best;
    }
    return total;
}

static int64_t longest_rise(Event *events, size_t count) {
    int64_t longest = 0;
    for (size_t later = 0; later < count; later++) {
        int64_t best = 0;
        for (size_t earlier = 0; earlier < later; earlier++) {
            int64_t length = events[later].first > events[earlier].first ? events[earlier].best : 0;
            best = length > best ? length : best;
        }
        events[later].best = best + 1;
        longest = best < longest ? longest : best + 1;
    }
    return longest;
}

int main(int argc, char **argv) {
    static Event events[MAX_EVENTS];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fputs("usage: reference-pairwise FILE kiting-paths|rising-longest\n", stderr);
        return 2;
    }
    size_t count = read_events(file, events);
    fclose(file);
    bool is_kiting = strcmp(argv[2], "kiting-paths") == 0;
    printf("%" PRId64 "\n", (is_kiting ? count_chains : longest_rise)(events, count));
    return 0;
}
