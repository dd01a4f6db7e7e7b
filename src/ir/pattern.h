/* The compiled form of a pattern. */
#ifndef IR_PATTERN_H
#define IR_PATTERN_H

#include "base/array.h"
#include "ir/term.h"

enum { MAX_STEPS = 64, MAX_REFERENCES = 16, MAX_COUNTED_EVENTS = 10000 };

#define UNBOUNDED UINT32_MAX
#define NO_STEP UINT32_MAX

typedef uint64_t StepMask;

#define STEP_BIT(step) ((StepMask)1 << (step))

/* Loops over the steps in a mask, in order. */
#define EACH_STEP(step, mask)                                                          \
    for (StepMask rest_of_##step = (mask), (step);                                     \
         rest_of_##step && ((step) = (StepMask)__builtin_ctzll(rest_of_##step), true); \
         rest_of_##step &= rest_of_##step - 1)

typedef enum Policy {
    POLICY_ONCE,
    POLICY_DISJOINT,
    POLICY_PER_START,
    POLICY_PER_END,
    POLICY_CONTIGUOUS,
    POLICY_ALL,
    POLICY_PATHS,
    POLICY_COMPLETE,
} Policy;

typedef struct Step {
    Text variable;
    Indexes streams;
    Exprs filters;
    uint32_t least, most;
    uint32_t shortest, longest; /* the same, or tighter if HAVING lets no others through */
    bool is_negated;
    Terms filter_terms;
} Step;

/* A value that is worked out when an event arrives, and kept with it. */
typedef struct Column {
    const Expr *expr;
    StepMask steps; /* whose events need it */
} Column;

typedef enum Pick {
    PICK_EACH,        /* s, s[i] */
    PICK_PREVIOUS,    /* s[i-1] */
    PICK_PREDECESSOR, /* prev(s) */
    PICK_FIRST,
    PICK_LAST,
} Pick;

#define PICK_BIT(pick) (1U << (pick))
#define PICKS_BEHIND (PICK_BIT(PICK_PREVIOUS) | PICK_BIT(PICK_PREDECESSOR))
#define PICKS_MOVING (PICK_BIT(PICK_EACH) | PICKS_BEHIND)

typedef struct Reference {
    uint8_t step;
    uint8_t pick;
} Reference;

typedef struct Operand {
    uint32_t reference;
    uint32_t column;
} Operand;

/* A condition between events. */
typedef struct Conjunct {
    const Expr *expr;
    Reference references[MAX_REFERENCES];
    uint32_t reference_count;
    StepMask steps;
    /* Not 0 if it is `sides[0] <comparison> sides[1]`, which an index may serve. */
    Comparison comparison;
    Operand sides[2];
    bool is_implied;     /* by others: it may guide a search, and is never tested */
    bool compares_items; /* its sides are lists, and = holds if they share an item */
    const Term *term;
} Conjunct;

typedef enum ExportKind {
    EXPORT_COLUMN, /* of a step's event, or as a list for a repeated step */
    EXPORT_KEY,    /* a column of the first event */
    EXPORT_LENGTH,
    EXPORT_START,
    EXPORT_END,
    EXPORT_WINDOW,
    EXPORT_VARIABLE, /* of a loop */
} ExportKind;

/* What a match puts in one slot of its row. */
typedef struct Export {
    ExportKind kind;
    uint32_t step, column, slot;
} Export;

typedef struct Assignment {
    uint32_t variable;
    const Expr *expr;
} Assignment;

/* QLMXS's loop over pairs of events. Its programs read the variables as slots. */
typedef struct Loop {
    const Value *settings; /* what the variables start as */
    uint32_t variable_count;
    const Expr *condition;
    ARRAY(Assignment) processing;
} Loop;

typedef struct Pattern {
    ARRAY(Step) steps;
    ARRAY(Column) columns;
    ARRAY(Conjunct) conjuncts;
    ARRAY(Export) exports;
    const Loop *loop; /* or null */
    StepMask positive, negated;
    Policy policy;
    Time within; /* TIME_NEVER sets no bound */
    Time slide;  /* 0 if it has none */
    bool is_ordered;
    bool sees_views; /* several rows may be one event, each for its own steps */
} Pattern;

/* Where a conjunct between neighbours applies: as an event of `later` follows one of `earlier`. */
typedef struct LinkPlace {
    StepMask earlier;
    uint32_t later;
    uint32_t later_references; /* a bit for each reference that is to the later event */
} LinkPlace;

bool conjunct_is_link(const Pattern *pattern, const Conjunct *conjunct, LinkPlace *place);

/* Whether it is about a step's first or last event alone. */
bool conjunct_is_gate(const Conjunct *conjunct);

/* Whether the trends that it allows are still the paths of a graph. */
bool conjunct_suits_paths(const Pattern *pattern, const Conjunct *conjunct);

/* Whether a reference is to the last event of its step, or to the first. */
bool names_last(const Pattern *pattern, Reference reference);
bool names_first(const Pattern *pattern, Reference reference);

/* What a match puts in a slot of its row, or null. The pattern may be null. */
const Export *export_in_slot(const Pattern *pattern, uint32_t slot);

/* The export that a program just reads, or null. */
const Export *export_read_by(const Pattern *pattern, const Expr *expr);

/* Whether a program just reads the list of a repeated step's values. */
bool expr_reads_step_list(const Pattern *pattern, const Expr *expr);

/* The picks with which a conjunct names a step, as bits. */
static inline unsigned conjunct_picks(const Conjunct *conjunct, uint32_t step) {
    unsigned picks = 0;
    for (uint32_t i = 0; i < conjunct->reference_count; i++) {
        if (conjunct->references[i].step == step) {
            picks |= PICK_BIT(conjunct->references[i].pick);
        }
    }
    return picks;
}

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

static inline bool pattern_is_absence(const Pattern *pattern) {
    return pattern->is_ordered && ARRAY_LAST(pattern->steps).is_negated;
}

#endif
