/* The shape of a pattern: a tree whose leaves are steps.
 *
 *   SEQ(a, NOT n, b{2,})  is  sequence(step a, not(step n), repeat(step b, 2, UNBOUNDED))
 *
 * A step may be at several leaves. */
#ifndef IR_SHAPE_H
#define IR_SHAPE_H

#include "base/array.h"

enum { MAX_STEPS = 64 };

#define UNBOUNDED UINT32_MAX
#define NO_STEP UINT32_MAX

typedef uint64_t StepMask;

#define STEP_BIT(step) ((StepMask)1 << (step))

/* Loops over the steps in a mask, in order. */
#define EACH_STEP(step, mask)                                                          \
    for (StepMask rest_of_##step = (mask), (step);                                     \
         rest_of_##step && ((step) = (StepMask)__builtin_ctzll(rest_of_##step), true); \
         rest_of_##step &= rest_of_##step - 1)

typedef enum ShapeKind {
    SHAPE_STEP, /* one event */
    SHAPE_SEQUENCE,
    SHAPE_CHOICE, /* an earlier part is preferred */
    SHAPE_REPEAT, /* of its one part; more are preferred */
    SHAPE_ANY_ORDER,
    SHAPE_NOT, /* no event of its one part, which is a step, lies here */
} ShapeKind;

typedef struct Count {
    uint32_t least, most; /* `most` may be UNBOUNDED */
} Count;

typedef struct Shape {
    ShapeKind kind;
    uint32_t step; /* of a leaf */
    Count count;   /* of a repeat */
    ARRAY(const struct Shape *) parts;
} Shape;

Shape *shape_step(Context *cx, uint32_t step);
Shape *shape_group(Context *cx, ShapeKind kind); /* the caller adds the parts */
Shape *shape_repeat(Context *cx, const Shape *part, Count count);
Shape *shape_not(Context *cx, uint32_t step);

/* How many events of a step a match can have. */
Count shape_count_of(const Shape *shape, uint32_t step);

/* The steps that can take the first event of a match, and those that stand under NOT. */
StepMask shape_first_steps(const Shape *shape);
StepMask shape_negated_steps(const Shape *shape);

/* Whether it is one group that has each step once, in order: alone, repeated or negated. */
bool shape_is_flat(const Shape *shape);

static inline uint32_t first_step_of(StepMask steps) {
    return steps ? (uint32_t)__builtin_ctzll(steps) : NO_STEP;
}

static inline uint32_t last_step_of(StepMask steps) {
    return steps ? 63 - (uint32_t)__builtin_clzll(steps) : NO_STEP;
}

static inline StepMask steps_before(uint32_t step) {
    return step < MAX_STEPS ? STEP_BIT(step) - 1 : ~(StepMask)0;
}

static inline StepMask steps_after(uint32_t step) {
    return ~steps_before(step) << 1;
}

#endif
