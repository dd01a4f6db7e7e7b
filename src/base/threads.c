#include "base/threads.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct Part {
    pthread_t thread;
    void (*work)(void *shared, uint32_t part);
    void *shared;
    uint32_t number;
    bool is_started;
} Part;

static void *run_part(void *argument) {
    const Part *part = argument;
    part->work(part->shared, part->number);
    return NULL;
}

void run_together(uint32_t part_count, void (*work)(void *shared, uint32_t part), void *shared) {
    Part parts[MOST_THREADS];
    for (uint32_t i = 0; i < part_count; i++) {
        parts[i] = (Part){.work = work, .shared = shared, .number = i};
        parts[i].is_started =
            i > 0 && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
    }
    for (uint32_t i = 0; i < part_count; i++) {
        if (parts[i].is_started) {
            pthread_join(parts[i].thread, NULL);
        } else {
            run_part(&parts[i]);
        }
    }
}
