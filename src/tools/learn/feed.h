/* An engine's inputs as one series of whole records in time order, whatever their streams, each
 * with whether it is a mark. */
#ifndef TOOLS_LEARN_FEED_H
#define TOOLS_LEARN_FEED_H

#include "engine/engine.h"
#include "tools/learn/settings.h"

/* It lasts until the next call. */
typedef struct FedEvent {
    const Input *input;
    uint32_t row; /* of the input's ready batch */
    Time time;
    Text stream;
    Value record;
    bool is_mark;
    bool ends_batch;
} FedEvent;

typedef struct Feed {
    Ensue *engine;
    const LearnSettings *settings;
    Arena arena;
    MergeHeap turns;
    uint32_t started_count; /* of inputs */
    bool has_started;
    Input *drained; /* whose next batch is not yet there */
    Names streams;  /* the first that were seen, for messages */
    uint64_t mark_count;

    /* The label is the condition of a rule of its own. */
    SourceText label_source;
    Program label_program;
    Evaluator label_ev;
    Value *label_cells;
    bool *has_label_field;
} Feed;

/* The feed must not move afterwards. */
void feed_open(Feed *feed, Ensue *engine, const LearnSettings *settings);

/* With INPUT_NEEDS_BYTES, the engine's `waited_for` is the input that does. */
Readiness feed_next(Feed *feed, FedEvent *event);

/* Fails, with the likely cause, if there was no mark. */
void feed_check_marks(Feed *feed);

bool feed_label_reads(const Feed *feed, Text path);

/* How the inputs write their times. */
TimeStyle feed_time_style(const Feed *feed);

#endif
