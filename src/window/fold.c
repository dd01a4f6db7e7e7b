#include "window/fold.h"

static Value merged(Evaluator *ev, const Fold *fold, Value older, Value newer) {
    return definition_call(ev, fold->definition, fold->definition->apply, (Value[]){older, newer},
                           2);
}

void fold_add(Evaluator *ev, Fold *fold, Value value, bool will_leave) {
    ArenaMark mark = arena_mark(&ev->arena);
    Value partial = definition_call(ev, fold->definition, fold->definition->start, &value, 1);
    if (will_leave) {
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

void fold_drop_oldest(Evaluator *ev, Fold *fold) {
    if (fold->front.count == 0) {
        turn_back_into_front(ev, fold);
    }
    if (fold->front.count > 0) {
        value_disown(ev->cx, fold->front.items[--fold->front.count]);
    }
}

Value fold_result(Evaluator *ev, const Fold *fold) {
    Value partial = fold->front.count == 0 ? fold->of_back
                    : fold->has_back ? merged(ev, fold, ARRAY_LAST(fold->front), fold->of_back)
                                     : ARRAY_LAST(fold->front);
    return definition_call(ev, fold->definition, fold->definition->finish, &partial, 1);
}

void fold_destroy(Context *cx, Fold *fold) {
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

void fold_serialize(Fold *fold, Snapshot *s) {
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
