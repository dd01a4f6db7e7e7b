/* The statistics that keep a state of their own, beside a series' partials. */
#ifndef WINDOW_EXTRAS_H
#define WINDOW_EXTRAS_H

#include "window/series.h"

/* The size of that state, which is zeroed at first; 0 for the other statistics. */
size_t extra_size(const Statistic *statistic);

/* A value that is not null comes (1) or goes (-1). `count` values were there before. */
void extra_change(const SeriesShape *shape, const Statistic *statistic, void *state, Value value,
                  int change, uint64_t count);
Value extra_result(Evaluator *ev, const Statistic *statistic, void *state, uint64_t count);
void extra_destroy(Context *cx, const Statistic *statistic, void *state);

void extra_serialize(const Statistic *statistic, void *state, Snapshot *s);

#endif
