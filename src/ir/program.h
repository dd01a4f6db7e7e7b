/* The IR: what a front end makes of a rule file. It is plain data, which says nothing of the
 * language that it was written in, and which nothing changes once rules run. */
#ifndef IR_PROGRAM_H
#define IR_PROGRAM_H

#include "base/names.h"
#include "ir/pattern.h"
#include "ir/test.h"
#include "ir/window.h"
#include "value/projection.h"

#define NO_RULE UINT32_MAX

typedef enum StageKind {
    STAGE_WHERE,
    STAGE_WHEN,
    STAGE_THROTTLE,
    STAGE_SET, /* one item of LET or SELECT */
    STAGE_EXPLODE,
    STAGE_TALLY,   /* in place of an EXPLODE whose rows would only be counted */
    STAGE_SLIDING, /* the statistics of one OVER */
    STAGE_GROUP,   /* AGGREGATE; its items follow as STAGE_SET */
} StageKind;

typedef struct Stage {
    StageKind kind;
    const Expr *expr;
    uint32_t slot; /* that the stage fills */
    Time duration;
    SlidingPlan *sliding;
    GroupPlan *group;
    const Term *term; /* of its program */
} Stage;

/* A field of a derived stream that some later rule reads. */
typedef struct DerivedField {
    uint32_t field;
    const Expr *expr;
} DerivedField;

typedef struct Rule {
    Text name;
    uint32_t stream; /* of its own rows */
    Indexes sources;
    Exprs filters; /* the conditions that a FROM rule starts with */
    Exprs key;
    Time forget_after; /* TIME_NEVER if it never does */
    Pattern *pattern;
    ARRAY(Stage) stages;
    uint32_t slot_count;
    const Expr *row;       /* the record to print; null if rows are only counted */
    bool has_open_columns; /* its rows have whatever fields its input has */
    Names columns;         /* the fields that the rule itself names */
    ARRAY(DerivedField) derived;
    bool is_printed;
    bool makes_views; /* its rows are still the events that they were made from */
    Terms filter_terms, key_terms;
} Rule;

typedef struct Stream {
    uint32_t rule;  /* that derives it, or NO_RULE */
    Indexes fields; /* that rules read */
    bool is_read;
} Stream;

/* Where a rule names a field that only an input can supply. */
typedef struct FieldUse {
    uint32_t field;
    Indexes streams;
    uint32_t offset; /* in the rule text */
} FieldUse;

/* One option of an INPUT statement. */
typedef struct InputSetting {
    Text input; /* empty for all inputs */
    Text option;
    Text value;
    uint32_t offset;
} InputSetting;

/* The part of the work of patterns with SLIDE that is this engine's. A zeroed one is all of it. */
typedef struct Share {
    bool has_bounds;
    Time from, to;                                                /* of the windows' starts */
    void (*take_graph)(void *owner, Text graph, uint64_t trends); /* in place of a listing */
    void *owner;
} Share;

typedef struct Program {
    ARRAY(Rule) rules;
    ARRAY(Stream) streams;
    ExprPool exprs;
    ARRAY(FieldUse) uses;
    ARRAY(InputSetting) settings;
    ARRAY(RuleTest) tests;
    ARRAY(const struct Definition *) definitions; /* the host's; set before it is compiled */
    Share share;
    Names stream_names;
    Projection projection;
    Names constants;
    bool uses_time;
    bool rows_are_documents; /* of XML, which come in the order of the input if it has no times */
} Program;

bool stage_keeps_state(const Stage *stage);
bool rule_keeps_state(const Rule *rule);
bool rule_reads_only_inputs(const Program *program, const Rule *rule);

/* Whether each row comes from one event alone, so that the order of events changes none. */
bool program_is_stateless(const Program *program);

/* Whether its key, its pattern's columns or its stages have an expression of the kind. */
bool rule_state_uses(const Rule *rule, ExprKind kind);

#endif
