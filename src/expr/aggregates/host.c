/* The aggregates that the host has defined. Their partials are values of any size, so the state has
 * two stacks of its own, like those of a series. A value that comes and goes costs one start and
 * two merges, and a result one merge and a finish. */
#include "expr/aggregates/aggregate.h"
#include "expr/definition.h"

/* It owns its values. */
typedef struct Fold {
    const Definition *definition;
    ARRAY(Value) front; /* the partial from each value to the split; the oldest is on top */
    ARRAY(Value) back;  /* the partial of each later value alone, if values ever leave */
    Value of_back;
    bool has_back;
} Fold;

static Fold *fold_in(const Accumulation *self, void *state) {
    Fold *fold = state;
    if (!fold->definition) {
        fold->definition =
            definition_named(self->ev->program, text_in(self->statistic->parameters[0]));
    }
    return fold;
}

static Value merged(Evaluator *ev, const Fold *fold, Value older, Value newer) {
    return definition_call(ev, fold->definition, fold->definition->apply, (Value[]){older, newer},
                           2);
}

static void fold_add(const Accumulation *self, void *state, Value value, ValuePlace place) {
    Evaluator *ev = self->ev;
    Fold *fold = fold_in(self, state);
    (void)place;
    ArenaMark mark = arena_mark(&ev->arena);
    Value partial = definition_call(ev, fold->definition, fold->definition->start, &value, 1);
    if (self->use == USE_SLIDING) {
        ARRAY_PUSH(ev->cx, fold->back, value_own(ev->cx, partial));
    }
    partial =
        value_own(ev->cx, fold->has_back ? merged(ev, fold, fold->of_back, partial) : partial);
    value_disown(ev->cx, fold->of_back);
    fold->of_back = partial;
    fold->has_back = true;
    arena_rewind(&ev->arena, mark);
}

static void turn_back_into_front(Evaluator *ev, Fold *fold) {
    ArenaMark mark = arena_mark(&ev->arena);
    for (; fold->back.count > 0; fold->back.count--) {
        Value alone = ARRAY_LAST(fold->back);
        Value onward = value_own(ev->cx, fold->front.count > 0
                                             ? merged(ev, fold, alone, ARRAY_LAST(fold->front))
                                             : alone);
        ARRAY_PUSH(ev->cx, fold->front, onward);
        value_disown(ev->cx, alone);
        arena_rewind(&ev->arena, mark);
    }
    value_disown(ev->cx, fold->of_back);
    fold->of_back = value_null();
    fold->has_back = false;
}

static void fold_remove(const Accumulation *self, void *state, Value value) {
    Evaluator *ev = self->ev;
    Fold *fold = fold_in(self, state);
    (void)value;
    if (fold->front.count == 0) {
        turn_back_into_front(ev, fold);
    }
    if (fold->front.count > 0) {
        value_disown(ev->cx, fold->front.items[--fold->front.count]);
    }
}

static Value fold_result(const Accumulation *self, const Statistic *statistic, void *state,
                         const ValueTotals *totals) {
    Evaluator *ev = self->ev;
    const Fold *fold = fold_in(self, state);
    (void)statistic, (void)totals;
    Value partial = fold->front.count == 0 ? fold->of_back
                    : fold->has_back ? merged(ev, fold, ARRAY_LAST(fold->front), fold->of_back)
                                     : ARRAY_LAST(fold->front);
    Value result = definition_call(ev, fold->definition, fold->definition->finish, &partial, 1);
    return self->use == USE_LIST ? value_copy_to_arena(result, &ev->arena) : result;
}

static void fold_destroy(const Accumulation *self, void *state) {
    Context *cx = self->ev->cx;
    Fold *fold = state;
    EACH (partial, fold->front) {
        value_disown(cx, *partial);
    }
    EACH (partial, fold->back) {
        value_disown(cx, *partial);
    }
    value_disown(cx, fold->of_back);
    ARRAY_FREE(cx, fold->front);
    ARRAY_FREE(cx, fold->back);
}

static void fold_serialize(const Accumulation *self, void *state, Snapshot *s) {
    Fold *fold = state;
    (void)self;
    SNAPSHOT_ARRAY(s, fold->front);
    EACH (partial, fold->front) {
        snapshot_owned_value(s, partial);
    }
    SNAPSHOT_ARRAY(s, fold->back);
    EACH (partial, fold->back) {
        snapshot_owned_value(s, partial);
    }
    snapshot_owned_value(s, &fold->of_back);
    SNAPSHOT(s, fold->has_back);
}

static const Accumulator fold_accumulator = {sizeof(Fold), .add = fold_add, .remove = fold_remove,
                                             .destroy = fold_destroy, .serialize = fold_serialize};

const AggregateFunction host_aggregate = {&fold_accumulator, fold_result, .traits = NEEDS_ORDER};
