#include "engine/observer.h"

void observers_add(Context *cx, Observers *observers, Observer observer) {
    ARRAY_PUSH(cx, observers->all, observer);
    observers->want_batches |= observer.batch != NULL;
    observers->want_rows |= observer.row != NULL;
}

void observers_prepare(const Observers *observers) {
    EACH (observer, observers->all) {
        if (observer->prepare) {
            observer->prepare(observer->user);
        }
    }
}

void observers_show_batch(const Observers *observers, const Batch *batch) {
    EACH (observer, observers->all) {
        if (observer->batch) {
            observer->batch(observer->user, batch);
        }
    }
}

void observers_show_row(const Observers *observers, const Stamp *stamp, Value record) {
    EACH (observer, observers->all) {
        if (observer->row) {
            observer->row(observer->user, stamp, record);
        }
    }
}

void observers_show_end(const Observers *observers) {
    EACH (observer, observers->all) {
        if (observer->end) {
            observer->end(observer->user);
        }
    }
}
