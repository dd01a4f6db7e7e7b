/* Reads the CSV of generate-ticks and nothing else. It validates nothing, on purpose. */
#ifndef BENCH_TICKS_H
#define BENCH_TICKS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SYMBOLS = 1000000, READ_SIZE = 1 << 16 };

typedef struct {
    int64_t ms, symbol, cents, volume;
} Tick;

typedef struct {
    FILE *file;
    char *buffer;
    const char *next, *lines_end, *data_end;
} TickReader;

static inline TickReader open_ticks(const char *path) {
    static char buffer[READ_SIZE];
    FILE *file = fopen(path, "rb");
    if (!file || setvbuf(file, NULL, _IONBF, 0) != 0 || !fgets(buffer, sizeof buffer, file)) {
        perror(path);
        exit(1);
    }
    return (TickReader){file, buffer, buffer, buffer, buffer};
}

/* Stops at the last whole line, so that parsing needs no bounds checks. */
static inline bool refill(TickReader *in) {
    size_t size = (size_t)(in->data_end - in->lines_end);
    memmove(in->buffer, in->lines_end, size);
    size += fread(in->buffer + size, 1, READ_SIZE - size, in->file);
    in->next = in->buffer;
    in->lines_end = in->data_end = in->buffer + size;
    while (in->lines_end > in->next && in->lines_end[-1] != '\n')
        in->lines_end--;
    return in->lines_end > in->next;
}

/* Also steps over the separator: comma, point and newline all sort below '0'. */
static inline int64_t read_digits(const char **cursor) {
    int64_t value = 0;
    const char *p = *cursor;
    for (; *p >= '0'; p++)
        value = value * 10 + (*p - '0');
    *cursor = p + 1;
    return value;
}

static inline bool read_tick(TickReader *in, Tick *tick) {
    if (in->next == in->lines_end && !refill(in))
        return false;
    const char *p = in->next;
    tick->ms = read_digits(&p);
    p++; /* the S of a symbol, whose number then serves as a perfect hash */
    tick->symbol = read_digits(&p);
    tick->cents = 100 * read_digits(&p);
    tick->cents += read_digits(&p);
    tick->volume = read_digits(&p);
    in->next = p;
    return true;
}

#endif
