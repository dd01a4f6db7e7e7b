/* The run's clock over a batch whose rows may be out of order. It never goes back. */
#include "exec/disorder/key_clock.h"

/* A step counts for this share less with each later one. */
enum { STEP_FADING = 64 };

static inline void move_newest(Time *newest, Time *step, Time time) {
    if (time > *newest) {
        Time own = *newest == TIME_MIN ? 0 : time_gap(*newest, time);
        *step = MAX(own, *step - *step / STEP_FADING);
        *newest = time;
    }
}

static bool follow_in_order(Watermark *mark, Time clock, const Batch *batch) {
    Time newest = mark->newest, step = mark->step;
    for (uint32_t row = 0; row < batch->count; row++) {
        Time time = batch->heads[row].time;
        if (UNLIKELY(time < clock || batch_lag(batch, row) > 0)) {
            return false;
        }
        move_newest(&newest, &step, clock = time);
    }
    mark->newest = newest;
    mark->step = step;
    return true;
}

void watermark_follow(Runtime *rt, const Batch *batch) {
    Watermark *mark = rt->watermark;
    Time clock = rt->now.time;
    mark->heads = follow_in_order(mark, clock, batch) ? NULL : batch->heads;
    for (uint32_t row = 0; mark->heads && row < batch->count; row++) {
        Time time = batch->heads[row].time;
        Time lag = batch_lag(batch, row);
        if (lag != LAG_OF_STRAY) {
            clock = MAX(clock, time);
            move_newest(&mark->newest, &mark->step, time);
            lag = MAX(lag, time_gap(time, clock));
        }
        mark->rows[row] = (RowClock){clock, lag, mark->step};
    }
}

/* A run without clocks may save, and rules that keep no state may load. */
void watermark_serialize(Runtime *rt, Snapshot *s) {
    Watermark none = {.newest = rt->now.time, .unknown_until = rt->now.time};
    Watermark *mark = rt->watermark ? rt->watermark : &none;
    if (s->version < 2) {
        *mark = none;
        return;
    }
    SNAPSHOT(s, mark->newest);
    SNAPSHOT(s, mark->step);
    SNAPSHOT(s, mark->unknown_until);
    SNAPSHOT(s, mark->is_crowded);
}
