/* A window's state for an aggregate that the host has defined: two stacks, as in series.h, whose
 * partials are values. A value that comes and goes costs one start and two merges, and a result
 * one merge and a finish. */
#ifndef WINDOW_FOLD_H
#define WINDOW_FOLD_H

#include "expr/definition.h"
#include "value/snapshot.h"

/* A zeroed one is empty. It owns its values. */
typedef struct Fold {
    const Definition *definition;
    ARRAY(Value) front; /* the partial from each value to the split; the oldest is on top */
    ARRAY(Value) back;  /* the partial of each later value alone, if values ever leave */
    Value of_back;
    bool has_back;
} Fold;

void fold_add(Evaluator *ev, Fold *fold, Value value, bool will_leave);
void fold_drop_oldest(Evaluator *ev, Fold *fold);
Value fold_result(Evaluator *ev, const Fold *fold); /* of one that is not empty */
void fold_destroy(Context *cx, Fold *fold);
void fold_serialize(Fold *fold, Snapshot *s);

#endif
