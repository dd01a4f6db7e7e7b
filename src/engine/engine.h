/* An engine is the sum of its parts. Each has a header of its own, and only src/engine sees them.
 */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "engine/api/callbacks.h"
#include "engine/checkpoint.h"
#include "engine/input/merge.h"
#include "engine/observer.h"
#include "engine/options.h"
#include "engine/pipeline.h"

enum { REFERENCE_VERSION = 1 };

/* What an engine does in place of running rules. */
typedef struct Task {
    EnsueStatus (*read)(Ensue *engine, EnsueRequest *request); /* null if it has no inputs */
    EnsueStatus (*conclude)(Ensue *engine, const char **file);
} Task;

/* What calls have given to the host. Each lasts until the next call of its kind. */
typedef struct Replies {
    Buffer checkpoint, metrics, description;
    const char *summary;
} Replies;

struct Ensue {
    Context cx;
    Arena arena;
    EnsueHost host;
    Callbacks callbacks;
    EnsueStatus status;
    bool is_done;
    Replies replies;
    RunOptions options;
    Task *task;

    SourceText source;
    Program program;
    RuleChanges changes;
    Evaluator ev;

    ARRAY(Input *) inputs;
    Bindings bindings;
    ReaderPool readers;
    Spill spill;
    Rejects rejects;
    InputMerge merge;
    RunClock clock;

    Runtime *runtime;
    Observers observers;
    Writer writer;
};

/* sharing.c: refuses a share of the work that the rules do not allow. */
void check_share(Ensue *engine);

/* metrics.c */
const char *metrics_of(Ensue *engine);

/* load.c: the compiler's `load`. */
const char *load_file(void *owner, Text path, Text column, Value *value);

/* summary.c */
const char *summary_of(Ensue *engine);
void explain_lack_of_memory(Ensue *engine);

#endif
