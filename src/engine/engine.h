/* What the parts of the engine share. */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/order/reorder.h"
#include "engine/order/sorter.h"
#include "ensue.h"
#include "exec/runtime.h"
#include "formats/output/writer.h"
#include "formats/time_survey.h"
#include "frontend/compile.h"

enum { REFERENCE_VERSION = 1 };

typedef ARRAY(Time) Times;

/* How the host starts a file again. The function is null for a stream. */
typedef struct Rewinder {
    int (*rewind)(void *user, size_t input);
    void *user;
} Rewinder;

/* Where an input's events get their times. */
typedef enum Timing {
    TIMING_OWN,     /* a record that has none, or is late, is set aside */
    TIMING_ROW,     /* record n is at second n */
    TIMING_ROSTER,  /* all come when the clock starts */
    TIMING_ARRIVAL, /* the wall clock's, where a record has no usable one */
    TIMING_OPTIONAL /* the rules need none, and a record may lack one or be late */
} Timing;

/* Of many files, only those whose turn it is have a reader. See dormancy.c. */
typedef enum InputStage {
    INPUT_READING,
    INPUT_UNOPENED,
    INPUT_PROBING,
    INPUT_DORMANT,
    INPUT_CLOSED
} InputStage;

typedef struct Input {
    Ensue *engine;
    uint32_t number;
    uint32_t stream; /* of all its events, unless they say their own */
    Text given_name; /* empty if it has none */
    Rewinder rewinder;
    InputOptions options;
    Indexes streams, fields; /* that it may supply, and that rules read of those */
    Indexes held_fields;     /* those, and the whole record if later rules might need more */
    Reader reader;
    Context *cx; /* of the reader, and of what orders its events */
    InputStage stage;
    Time first_time;              /* while it is dormant */
    Buffer saved;                 /* once it is closed: what a checkpoint needs of it */
    struct LookAhead *look_ahead; /* while its reader waits for that */
    TimeFindings findings;
    bool has_looked_ahead;
    bool must_rewind; /* bytes have been asked for that the reader does not have */
    Timing timing;
    TimeColumn times;
    Time first_arrival; /* of a record that waited for a second; else 0 */
    Reorder *reorder;   /* for a lateness */
    Sorter *sorter;
    struct Backlog *backlog; /* null unless the host pushes */
    bool is_checked;
    bool is_timeless; /* so rows have no column for the time */
    bool has_warned_of_arrival;
    const void *checked_format; /* the reader's, when it was checked */
    Time newest;                /* of the events that were read */
    Time released;              /* the time of the last event to be passed on */
    uint64_t record_count, untyped_count, set_aside_count;
    const char *strict_fault;

    Batch *ready; /* in time order */
    uint32_t next_row;
    bool is_ready; /* it has a turn */
    bool has_ordering;
    uint64_t given_count; /* of the rows of all those batches */
    bool awaits_next_file;

    bool is_live, is_idle;
    Time idle_since;   /* by the steady clock; TIME_NEVER unless no byte has come since */
    Time silent_since; /* by the steady clock; TIME_NEVER unless it is caught up and silent */
    Times early;       /* of the events that are held since they are dated after the wall clock */

    /* From a checkpoint. */
    Reorder *resumed; /* the events that were next */
    uint64_t rows_to_skip, faults_to_skip;
    bool lacks_saved_field;
} Input;

typedef enum Readiness { INPUT_READY, INPUT_NEEDS_BYTES, INPUT_ENDED } Readiness;

/* An input in the merge, by the time of its next row. */
typedef struct MergeEntry {
    Time time;
    uint32_t input;
    bool is_roster; /* which goes first */
} MergeEntry;

typedef ARRAY(MergeEntry) MergeHeap;

/* Looks on while the rules run, and changes nothing. Any function may be null. */
typedef struct Observer {
    void *user;
    void (*batch)(void *user, const Batch *batch); /* before the rules see it */
    void (*row)(void *user, const Stamp *stamp, Value record);
    void (*end)(void *user);
} Observer;

typedef struct RowTaker {
    int (*take)(void *user, const EnsueRow *row);
    void *user;
} RowTaker;

typedef struct GraphTaker {
    int (*take)(void *user, const char *graph, size_t length, uint64_t trends);
    void *user;
} GraphTaker;

/* What an engine does in place of running rules. */
typedef struct Task {
    EnsueStatus (*read)(Ensue *engine, EnsueRequest *request); /* null if it has no inputs */
    EnsueStatus (*conclude)(Ensue *engine, const char **file);
} Task;

struct Ensue {
    Context cx;
    EnsueHost host;
    EnsueStatus status;
    bool is_done, are_inputs_set_up;
    bool has_new_rules; /* since the checkpoint that was loaded */
    Arena arena;
    RowTaker row_taker;
    GraphTaker graph_taker;
    Task *task;
    Buffer description;

    /* The options. */
    CompileOptions compiling;
    ARRAY(Setting) input_flags;
    OutputFormat output_format;
    bool has_output_format, is_on_terminal;
    bool keeps_formulas, is_strict, is_resumable;
    Time idle, most_ahead;
    uint64_t row_limit;
    Sharding sharding;
    size_t piece_budget;
    const char *until;

    SourceText source;
    Program program;
    Evaluator ev;
    ARRAY(Input *) inputs;
    Names given_names;            /* of the inputs */
    bool is_stateless;            /* so events may come in any order, or with no time */
    bool has_doubted_times;       /* and said so */
    uint32_t roomy_count;         /* of many inputs, those whose readers are not frugal */
    Names closed_fields;          /* of the reader that was closed last */
    uint32_t checked_count;       /* of the inputs, by ensue_check */
    Names other_streams;          /* that inputs gave and no rule reads */
    QUEUE(Input *) needing_input; /* that have no batch, and have not ended */
    ARRAY(Input *) idle_inputs;   /* the same, and the host has nothing for them now */
    Input *waited_for;
    uint32_t batches_since_pause;
    MergeHeap turns;
    Time start;         /* of the clock */
    Time last_event;    /* that the rules have seen */
    Time floor;         /* the earliest time that they could still take */
    Time resumed_clock; /* where silence had moved it to before a checkpoint; else TIME_MIN */
    bool has_live_input;
    Time wall, steady; /* the clocks, as last read */
    Time wait;         /* before the host should call again */
    Spill spill;
    Batch merged;
    Runtime *runtime;
    Writer writer;
    Observer observer;

    uint64_t set_aside_count, late_count;
    Time needed_lateness;
    const char *summary;
    const char *fates; /* of the rules of a checkpoint that was loaded, in words */
    Buffer checkpoint, metrics;
};

/* backlog.c: what was pushed and not yet read, which is the last part of a checkpoint. */
void backlog_clear(Input *input);
void backlogs_serialize(const Ensue *engine, Snapshot *s);

/* callbacks.c */
void hand_out_row(Ensue *engine, uint32_t rule, Value time, Value record);

/* sharing.c: refuses a share of the work that the rules do not allow. */
void check_share(Ensue *engine);

/* options.c */
void options_set(Ensue *engine, Text name, const char *value);
InputOptions options_of_input(Ensue *engine, Text stream);
Time options_until(const Ensue *engine);

/* binding.c: which stream each input supplies, and whether it has the fields that rules name. */
void bind_inputs(Ensue *engine);
void check_input_start(Input *input);
void check_fields(Ensue *engine, bool is_at_end);
void check_streams_at_end(Ensue *engine);
bool are_fields_settled(const Input *input);

/* input.c */
void input_open(Input *input);
void input_open_reader(Input *input, bool is_frugal);
void input_end_file(Input *input); /* its next bytes start another */
bool input_read(Input *input);     /* whether its reader has a batch */
Readiness input_advance(Input *input);
void input_take_back(Input *input, bool is_waiting); /* the first row of its reader's batch */

/* admission.c: gives each record its time and its stream, or sets it aside. */
void input_choose_timing(Input *input);
void input_admit(Input *input); /* its reader's batch */
uint32_t input_stream_of_type(Input *input, Value type);

/* look_ahead.c: whether the reader may start. */
bool look_ahead(Input *input);

/* dormancy.c */
bool input_can_sleep(const Input *input);
void input_rewind(Input *input);
void input_wake(Input *input, bool is_frugal); /* gives a reader to one that has none */
void input_sleep(Input *input);
void input_close(Input *input);

/* Whether the rules or the options make anything depend on when its events happened. */
static inline bool input_needs_time(const Input *input) {
    const InputOptions *options = &input->options;
    return input->engine->program.uses_time || options->sorts || options->has_lateness ||
           options->time_fields.count > 0 || options->time_format || options->time_is_day_number ||
           options->time_unit;
}

/* What it finds now, it will find again. */
static inline bool input_is_muted(const Input *input) {
    return input->stage == INPUT_PROBING || input->must_rewind;
}

static inline bool input_is_reread(const Input *input) {
    return input->options.sorts;
}

/* live.c. A step is taken whenever some input is idle and none needs input. */
typedef enum LiveStep { LIVE_GOES_ON, LIVE_HAS_RELEASED, LIVE_WAITS } LiveStep;

LiveStep live_step(Ensue *engine);
void live_read_clocks(Ensue *engine);
void live_note_silence(Input *input); /* tells its reader, if no byte has come for long */
void live_note_idle(Input *input, bool is_caught_up);
const char *live_check_time(Input *input, Time time); /* gives the fault, or null */
void live_hold_early(Input *input, Time time);
void live_take_due(Input *input);
/* It has events that are not due yet, and other inputs may still bring earlier ones. */
bool live_outlasts_its_end(const Input *input);

/* checkpoint.c */
void checkpoint_input(Input *input, Snapshot *s);
Text checkpoint_save(Ensue *engine, Text note);
void checkpoint_load(Ensue *engine, Text checkpoint, bool continues_output);

/* metrics.c */
const char *metrics_of(Ensue *engine);

/* load.c: the compiler's `load`. */
const char *load_file(void *owner, Text path, Text column, Value *value);

/* rejects.c */
void set_aside(void *owner, uint64_t line, const char *cause, Text written);
void report_set_aside(Ensue *engine);

/* pipeline.c. The first two give ENSUE_OK when all is done, and else set `waited_for` or `wait`. */
EnsueStatus pipeline_run(Ensue *engine);
EnsueStatus pipeline_check(Ensue *engine);
void pipeline_start(Ensue *engine, bool has_times);
void pipeline_close_output(Ensue *engine);

/* summary.c */
const char *summary_of(Ensue *engine);
void explain_lack_of_memory(Ensue *engine);

#endif
