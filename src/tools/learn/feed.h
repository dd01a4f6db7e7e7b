/* The events of an engine's run as whole records, whatever their streams, each with whether it is a
 * mark. */
#ifndef TOOLS_LEARN_FEED_H
#define TOOLS_LEARN_FEED_H

#include "engine/tool.h"
#include "tools/learn/settings.h"

/* It lasts until the next call. */
typedef struct FedEvent {
    const Ensue *engine;
    uint32_t source; /* the number of its input */
    Time time;
    Text stream;
    Value record;
    bool is_mark;
} FedEvent;

typedef struct Feed {
    Ensue *engine;
    const LearnSettings *settings;
    Arena arena;
    Names streams; /* the first that were seen, for messages */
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

FedEvent feed_event(Feed *feed, const Batch *batch, uint32_t row);

/* Whether the field gives the event its time or its stream. */
bool fed_event_is_placed_by(const FedEvent *event, Text path);

/* Fails, with the likely cause, if there was no mark. */
void feed_check_marks(Feed *feed);

bool feed_label_reads(const Feed *feed, Text path);

#endif
