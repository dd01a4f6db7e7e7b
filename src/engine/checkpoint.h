/* A whole engine as bytes, and back. */
#ifndef ENGINE_CHECKPOINT_H
#define ENGINE_CHECKPOINT_H

#include "engine/input/input.h"

/* What became of the rules of the checkpoint that was loaded. */
typedef struct RuleChanges {
    bool has_any;
    const char *fates;   /* in words */
    Ensue **predecessor; /* to be destroyed while loading; or null */
} RuleChanges;

void checkpoint_input(Input *input, Snapshot *s);
void checkpoint_skips(Input *input, Snapshot *s); /* what a sorted input has given so far */
void checkpoint_serialize(Ensue *engine, Snapshot *s, bool continues_output);

#endif
