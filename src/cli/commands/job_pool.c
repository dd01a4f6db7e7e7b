#include "cli/commands/job_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { ROWS, REJECTS, MESSAGES, CHANNELS };
enum { PROGRESS_NANOSECONDS = 100000000 };

typedef struct JobShare {
    char *bytes[CHANNELS];
    size_t lengths[CHANNELS];
    EnsueStatus status;
    bool is_done, lacks_memory;
} JobShare;

typedef struct JobPool {
    const JobOrders *orders;
    JobShare *shares;
    size_t share_count;
    atomic_size_t next_share;
    JobControl control;
    pthread_mutex_t lock; /* of each `is_done` */
    pthread_cond_t has_news;
} JobPool;

static void run_share(JobPool *pool, size_t number) {
    JobShare *share = &pool->shares[number];
    CommandLine line = *pool->orders->line;
    line.source_count = pool->orders->inputs_per_share;
    line.sources += number * line.source_count;
    FILE *streams[CHANNELS];
    for (int i = 0; i < CHANNELS; i++) {
        streams[i] = open_memstream(&share->bytes[i], &share->lengths[i]);
        share->lacks_memory |= !streams[i];
    }
    if (!share->lacks_memory) {
        Job job;
        Capture capture = {streams[ROWS], streams[REJECTS], streams[MESSAGES], &pool->control};
        share->status = job_open(&job, &line, &capture);
        share->status = share->status == ENSUE_OK ? job_work(&job, ensue_run) : share->status;
        job_close(&job);
    }
    for (int i = 0; i < CHANNELS; i++) {
        share->lacks_memory |= streams[i] && fclose(streams[i]) != 0;
    }
}

static void *work(void *shared) {
    JobPool *pool = shared;
    for (size_t number;
         !pool->control.is_cancelled && (number = pool->next_share++) < pool->share_count;) {
        run_share(pool, number);
        pthread_mutex_lock(&pool->lock);
        pool->shares[number].is_done = true;
        pthread_cond_signal(&pool->has_news);
        pthread_mutex_unlock(&pool->lock);
    }
    return NULL;
}

/* Waits a short while at most. */
static bool becomes_done(JobPool *pool, const JobShare *share) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += PROGRESS_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&pool->lock);
    if (!share->is_done) {
        pthread_cond_timedwait(&pool->has_news, &pool->lock, &until);
    }
    bool has_ended = share->is_done;
    pthread_mutex_unlock(&pool->lock);
    return has_ended;
}

static void share_free(JobShare *share) {
    for (int i = 0; i < CHANNELS; i++) {
        free(share->bytes[i]);
        share->bytes[i] = NULL;
    }
}

static EnsueStatus hand_over(const JobPool *pool, size_t number) {
    const JobOrders *orders = pool->orders;
    const JobShare *share = &pool->shares[number];
    if (share->lacks_memory) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    JobOutcome outcome = {orders->inputs_per_share == 1
                              ? input_shown(orders->line->sources[number].path)
                              : "the inputs",
                          share->status,
                          {share->bytes[ROWS], share->lengths[ROWS]},
                          {share->bytes[REJECTS], share->lengths[REJECTS]},
                          {share->bytes[MESSAGES], share->lengths[MESSAGES]}};
    return orders->take(orders->user, &outcome);
}

static EnsueStatus collect(JobPool *pool) {
    size_t per_share = pool->orders->inputs_per_share;
    EnsueStatus status = ENSUE_OK;
    for (size_t number = 0; number < pool->share_count && is_done(status);) {
        progress_show(number * per_share, pool->share_count * per_share, pool->control.bytes_read);
        if (becomes_done(pool, &pool->shares[number])) {
            EnsueStatus taken = hand_over(pool, number);
            status = taken == ENSUE_OK ? status : taken;
            share_free(&pool->shares[number++]);
        }
    }
    progress_clear();
    return status;
}

EnsueStatus job_pool_run(const JobOrders *orders) {
    size_t count = orders->line->source_count / orders->inputs_per_share;
    size_t wanted = MIN(orders->threads, count);
    JobPool pool = {orders, calloc(count, sizeof(JobShare)), count,
                    .lock = PTHREAD_MUTEX_INITIALIZER, .has_news = PTHREAD_COND_INITIALIZER};
    pthread_t *threads = calloc(wanted, sizeof *threads);
    if (!pool.shares || !threads) {
        free(pool.shares);
        free(threads);
        return complain(ENSUE_FAILED, "out of memory");
    }
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, work, &pool) == 0) {
        started++;
    }
    EnsueStatus status = started ? collect(&pool) : complain(ENSUE_FAILED, "cannot start a thread");
    pool.control.is_cancelled = true;
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
    }
    for (size_t i = 0; i < count; i++) {
        share_free(&pool.shares[i]);
    }
    free(pool.shares);
    free(threads);
    return status;
}
