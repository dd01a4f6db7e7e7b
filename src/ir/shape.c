#include "ir/shape.h"

#include <assert.h>

Shape *shape_group(Context *cx, ShapeKind kind) {
    Shape *shape = NEW(cx, Shape);
    shape->kind = kind;
    return shape;
}

Shape *shape_step(Context *cx, uint32_t step) {
    assert(step < MAX_STEPS);
    Shape *shape = shape_group(cx, SHAPE_STEP);
    shape->step = step;
    return shape;
}

Shape *shape_repeat(Context *cx, const Shape *part, Count count) {
    Shape *shape = shape_group(cx, SHAPE_REPEAT);
    shape->count = count;
    ARRAY_PUSH(cx, shape->parts, part);
    return shape;
}

Shape *shape_not(Context *cx, uint32_t step) {
    Shape *shape = shape_group(cx, SHAPE_NOT);
    const Shape *part = shape_step(cx, step);
    ARRAY_PUSH(cx, shape->parts, part);
    return shape;
}

static Count capped(uint64_t least, uint64_t most) {
    return (Count){(uint32_t)MIN(least, UNBOUNDED), (uint32_t)MIN(most, UNBOUNDED)};
}

static Count count_among(const Shape *shape, StepMask steps) {
    if (shape->kind == SHAPE_STEP || shape->kind == SHAPE_NOT) {
        uint32_t count = shape->kind == SHAPE_STEP && steps & STEP_BIT(shape->step);
        return (Count){count, count};
    }
    Count all = {shape->kind == SHAPE_CHOICE ? UNBOUNDED : 0, 0};
    EACH (part, shape->parts) {
        Count one = count_among(*part, steps);
        all = shape->kind == SHAPE_CHOICE
                  ? (Count){MIN(all.least, one.least), MAX(all.most, one.most)}
                  : capped((uint64_t)all.least + one.least, (uint64_t)all.most + one.most);
    }
    return shape->kind == SHAPE_REPEAT ? capped((uint64_t)all.least * shape->count.least,
                                                (uint64_t)all.most * shape->count.most)
                                       : all;
}

Count shape_count_of(const Shape *shape, uint32_t step) {
    return count_among(shape, STEP_BIT(step));
}

StepMask shape_first_steps(const Shape *shape) {
    if (shape->kind == SHAPE_STEP || shape->kind == SHAPE_NOT) {
        return shape->kind == SHAPE_STEP ? STEP_BIT(shape->step) : 0;
    }
    StepMask steps = 0;
    EACH (part, shape->parts) {
        steps |= shape_first_steps(*part);
        if (shape->kind == SHAPE_SEQUENCE && count_among(*part, ~(StepMask)0).least > 0) {
            break;
        }
    }
    return steps;
}

StepMask shape_negated_steps(const Shape *shape) {
    StepMask steps = 0;
    EACH (part, shape->parts) {
        steps |= shape->kind == SHAPE_NOT ? STEP_BIT((*part)->step) : shape_negated_steps(*part);
    }
    return steps;
}

bool shape_is_flat(const Shape *shape) {
    for (uint32_t i = 0; i < shape->parts.count; i++) {
        const Shape *part = shape->parts.items[i];
        part = part->kind == SHAPE_REPEAT || part->kind == SHAPE_NOT ? *part->parts.items : part;
        if (part->kind != SHAPE_STEP || part->step != i) {
            return false;
        }
    }
    return shape->kind == SHAPE_SEQUENCE || shape->kind == SHAPE_ANY_ORDER;
}
