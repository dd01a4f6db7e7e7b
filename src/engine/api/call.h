/* How a call of ensue.h is made: under the trap to which a failure jumps. */
#ifndef ENGINE_API_CALL_H
#define ENGINE_API_CALL_H

#include "ensue.h"

/* What a call was given. */
typedef struct Arguments {
    const char *name, *text;
    size_t length;
    EnsueRequest *request;
    EnsueStatus (*work)(Ensue *engine);
    EnsueBytes *result;
    bool flag;
    size_t input;
    const void *given;
    void *place; /* for a result of another type */
} Arguments;

typedef void Action(Ensue *engine, const Arguments *arguments);

/* Does nothing once the engine is done, and winds the run up if the action fails or ends it. */
EnsueStatus engine_call(Ensue *engine, Action *action, Arguments arguments);

/* For what is asked of an engine that may be done. The status is the action's alone. */
EnsueStatus engine_attempt(Ensue *engine, Action *action, Arguments arguments);

/* Fails the call unless it has come in its turn. */
void engine_require(Ensue *engine, bool is_in_order);
void engine_set_up_inputs(Ensue *engine);

/* What a callback that takes rows has returned. */
void engine_heed(Ensue *engine, int error);

#endif
