/* Who looks on while the rules run: the host's callbacks and the tools. */
#ifndef ENGINE_OBSERVER_H
#define ENGINE_OBSERVER_H

#include "exec/runtime.h"

/* Any function may be null. */
typedef struct Observer {
    void *user;
    void (*batch)(void *user, const Batch *batch); /* before the rules see it */
    void (*row)(void *user, const Stamp *stamp, Value record);
    void (*end)(void *user);
    void (*prepare)(void *user); /* once all inputs are added, and before any is opened */
} Observer;

typedef struct Observers {
    ARRAY(Observer) all;
    bool want_batches, want_rows;
} Observers;

void observers_add(Context *cx, Observers *observers, Observer observer);
void observers_prepare(const Observers *observers);
void observers_show_batch(const Observers *observers, const Batch *batch);
void observers_show_row(const Observers *observers, const Stamp *stamp, Value record);
void observers_show_end(const Observers *observers);

#endif
