#include "cli/crew.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS, REJECTS, MESSAGES, CHANNELS };
enum { PROGRESS_NANOSECONDS = 100000000 };

typedef struct Share {
    char *bytes[CHANNELS];
    size_t lengths[CHANNELS];
    EnsueStatus status;
    bool is_done, lacks_memory;
} Share;

typedef struct Crew {
    const CrewOrders *orders;
    Share *shares;
    size_t share_count;
    atomic_size_t next_share;
    Tracker tracker;
    pthread_mutex_t lock; /* of each `is_done` */
    pthread_cond_t has_news;
} Crew;

static void run_share(Crew *crew, size_t number) {
    Share *share = &crew->shares[number];
    CommandLine line = *crew->orders->line;
    line.source_count = crew->orders->inputs_per_share;
    line.sources += number * line.source_count;
    FILE *streams[CHANNELS];
    for (int i = 0; i < CHANNELS; i++) {
        streams[i] = open_memstream(&share->bytes[i], &share->lengths[i]);
        share->lacks_memory |= !streams[i];
    }
    if (!share->lacks_memory) {
        Job job;
        Capture capture = {streams[ROWS], streams[REJECTS], streams[MESSAGES], &crew->tracker};
        share->status = job_open(&job, &line, &capture);
        share->status = share->status == ENSUE_OK ? job_run(&job) : share->status;
        job_close(&job);
    }
    for (int i = 0; i < CHANNELS; i++) {
        share->lacks_memory |= streams[i] && fclose(streams[i]) != 0;
    }
}

static void *work(void *shared) {
    Crew *crew = shared;
    for (size_t number;
         !crew->tracker.is_cancelled && (number = crew->next_share++) < crew->share_count;) {
        run_share(crew, number);
        pthread_mutex_lock(&crew->lock);
        crew->shares[number].is_done = true;
        pthread_cond_signal(&crew->has_news);
        pthread_mutex_unlock(&crew->lock);
    }
    return NULL;
}

/* Waits a short while at most. */
static bool becomes_done(Crew *crew, const Share *share) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += PROGRESS_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&crew->lock);
    if (!share->is_done) {
        pthread_cond_timedwait(&crew->has_news, &crew->lock, &until);
    }
    bool has_ended = share->is_done;
    pthread_mutex_unlock(&crew->lock);
    return has_ended;
}

static void share_free(Share *share) {
    for (int i = 0; i < CHANNELS; i++) {
        free(share->bytes[i]);
        share->bytes[i] = NULL;
    }
}

static EnsueStatus hand_over(const Crew *crew, size_t number) {
    const CrewOrders *orders = crew->orders;
    const Share *share = &crew->shares[number];
    if (share->lacks_memory) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    Outcome outcome = {orders->inputs_per_share == 1
                           ? input_shown(orders->line->sources[number].path)
                           : "the inputs",
                       share->status,
                       {share->bytes[ROWS], share->lengths[ROWS]},
                       {share->bytes[REJECTS], share->lengths[REJECTS]},
                       {share->bytes[MESSAGES], share->lengths[MESSAGES]}};
    return orders->take(orders->user, &outcome);
}

static EnsueStatus collect(Crew *crew) {
    size_t per_share = crew->orders->inputs_per_share;
    EnsueStatus status = ENSUE_OK;
    for (size_t number = 0; number < crew->share_count && is_done(status);) {
        progress_show(number * per_share, crew->share_count * per_share, crew->tracker.bytes_read);
        if (becomes_done(crew, &crew->shares[number])) {
            EnsueStatus taken = hand_over(crew, number);
            status = taken == ENSUE_OK ? status : taken;
            share_free(&crew->shares[number++]);
        }
    }
    progress_clear();
    return status;
}

EnsueStatus crew_work(const CrewOrders *orders) {
    size_t count = orders->line->source_count / orders->inputs_per_share;
    size_t wanted = MIN(orders->threads, count);
    Crew crew = {orders, calloc(count, sizeof(Share)), count, .lock = PTHREAD_MUTEX_INITIALIZER,
                 .has_news = PTHREAD_COND_INITIALIZER};
    pthread_t *threads = calloc(wanted, sizeof *threads);
    if (!crew.shares || !threads) {
        free(crew.shares);
        free(threads);
        return complain(ENSUE_FAILED, "out of memory");
    }
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, work, &crew) == 0) {
        started++;
    }
    EnsueStatus status = started ? collect(&crew) : complain(ENSUE_FAILED, "cannot start a thread");
    crew.tracker.is_cancelled = true;
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
    }
    for (size_t i = 0; i < count; i++) {
        share_free(&crew.shares[i]);
    }
    free(crew.shares);
    free(threads);
    return status;
}
