/* Holds each scanner, of CSV and of XML, that this processor can run against a byte-by-byte
 * reading. */
#include "formats/csv/csv_scan.h"
#include "xml/stops.h"

#include <stdio.h>
#include <string.h>

enum { SIZE = 700, ROUNDS = 2000 };

static uint32_t random_below(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*state >> 33) % bound;
}

static void scan_each_byte(Scan *scan, const char *bytes, uint32_t from, uint32_t to) {
    for (uint32_t at = from; at < to; at++) {
        if (bytes[at] == scan->delimiter || bytes[at] == scan->newline || bytes[at] == '"') {
            scan->marks[scan->mark_count++] = at;
        }
        scan->newline_count += bytes[at] == scan->newline;
        scan->has_quotes |= bytes[at] == '"';
    }
}

static bool agrees(Scanner *scanner, uint64_t seed) {
    static const char alphabet[] = ";\nabc,\r\"\xC3";
    char bytes[SIZE + SCAN_BLOCK];
    uint32_t letters = 1 + random_below(&seed, sizeof alphabet);
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = alphabet[random_below(&seed, letters)];
    }
    uint32_t to = random_below(&seed, SIZE);
    uint32_t from = random_below(&seed, to + 1);
    uint32_t marks[2][SIZE + SCAN_BLOCK];
    Scan found = {';', '\n', .marks = marks[0]};
    Scan right = {';', '\n', .marks = marks[1]};
    scanner(&found, bytes, from, to);
    scan_each_byte(&right, bytes, from, to);
    return found.mark_count == right.mark_count && found.newline_count == right.newline_count &&
           found.has_quotes == right.has_quotes &&
           memcmp(marks[0], marks[1], right.mark_count * sizeof **marks) == 0;
}

static bool lists_the_stops(StopLister *lister, uint64_t seed) {
    static const char alphabet[] = "<ab&>] \xBC";
    char bytes[SIZE + STOPS_BLOCK];
    uint32_t letters = 1 + random_below(&seed, sizeof alphabet - 1);
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = alphabet[random_below(&seed, letters)];
    }
    uint32_t to = random_below(&seed, SIZE);
    uint32_t from = random_below(&seed, to + 1);
    uint32_t stops[STOPS_ROOM];
    const uint32_t *end = lister(bytes, from, to, stops);
    const uint32_t *next = stops;
    for (uint32_t at = from; at < to; at++) {
        if (strchr("<&]", bytes[at]) && (next == end || *next++ != at)) {
            return false;
        }
    }
    return next == end;
}

int main(void) {
    for (size_t rank = 0; stop_lister_available(rank); rank++) {
        for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
            if (!lists_the_stops(stop_lister_available(rank), seed)) {
                printf("lister %zu is wrong with the seed %llu\n", rank, (unsigned long long)seed);
                return 1;
            }
        }
    }
    size_t rank = 0;
    for (; scanner_available(rank); rank++) {
        for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
            if (!agrees(scanner_available(rank), seed)) {
                printf("scanner %zu is wrong with the seed %llu\n", rank, (unsigned long long)seed);
                return 1;
            }
        }
    }
    return rank == 0;
}
