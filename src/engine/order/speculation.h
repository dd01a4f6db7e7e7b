/* Runs the rules over files on the guess that they are in order, so that those which are need not
 * be read twice. Nothing that such a pass gives reaches the host until the guess is known to hold.
 *
 *   running ─┬─ all files have ended ────────────────────────────▶ releasing ─▶ off
 *            ├─ too much is held, or the run ends early ─▶ checking ─┘ │
 *            └─ a record is out of order ─────────────────────────────┴─▶ start again ─▶ off
 *
 * All that the pass builds lies in one scope, so to start again is to free that and rewind the
 * files. When it is off, each file is checked before it is read (file_order.h). */
#ifndef ENGINE_ORDER_SPECULATION_H
#define ENGINE_ORDER_SPECULATION_H

#include "engine/order/held_output.h"
#include "ensue.h"
#include "expr/evaluator.h"

typedef struct Input Input;

typedef enum SpeculationStage {
    SPECULATION_OFF,
    SPECULATION_RUNNING,
    SPECULATION_CHECKING,
    SPECULATION_RELEASING
} SpeculationStage;

typedef struct Speculation {
    SpeculationStage stage;
    bool is_in_step, must_restart;
    bool is_awaited; /* by a person at a terminal */
    HeldOutput held;
    Time began; /* by the steady clock */
    uint64_t bytes_read;
    uint32_t checked_count; /* of the inputs */
    Failure ending;         /* with which the pass has stopped, if it has */
    char ending_message[MESSAGE_SIZE];

    /* As they were before the pass. */
    EnsueHost host;
    Evaluator ev;
} Speculation;

/* Binds the inputs, and begins a speculative pass if the engine allows one. */
void speculation_begin(Ensue *engine);

/* In place of pipeline_run. */
EnsueStatus speculation_run(Ensue *engine);

bool speculation_is_on(const Ensue *engine);
bool speculation_is_releasing(const Ensue *engine); /* so newer rows must wait */

/* Whether pipeline_run should return, as it does for a pause. */
bool speculation_is_due(const Ensue *engine);

/* A record is older than one before it. Does not return if that ends the pass. */
void speculation_note_late(Input *input, uint64_t line);

/* The input cannot be read any further. Returns whether the host will be asked for it again. */
bool speculation_note_failure(Input *input);

/* Holds rows for the output with that number, or returns false. */
bool speculation_holds_rows(Ensue *engine, uint32_t output, Text rows);

/* The engine is done, though the pass is not: hands out what is held. */
void speculation_give_up(Ensue *engine);

#endif
