/* The order in which inputs are merged: a heap of those that have a row ready. */
#ifndef ENGINE_TURNS_H
#define ENGINE_TURNS_H

#include "engine/engine.h"

static inline bool turn_precedes(const Turn *a, const Turn *b) {
    return a->time != b->time             ? a->time < b->time
           : a->is_roster != b->is_roster ? a->is_roster
                                          : a->input < b->input;
}

DEFINE_HEAP(turns, Turns, Turn, turn_precedes)

static inline Turn turn_at(const Input *input, uint32_t row) {
    return (Turn){input->stage == INPUT_DORMANT ? input->first_time : input->ready->heads[row].time,
                  input->number, input->timing == TIMING_ROSTER};
}

static inline void take_turn(Turns *turns, const Input *input) {
    turns_push(&input->engine->cx, turns, turn_at(input, input->next_row));
}

/* How the first input that has times spells them: the unit of its numbers, or 0 for dates. */
static inline Time style_unit_of_inputs(const Ensue *engine) {
    EACH (each, engine->inputs) {
        const Input *input = *each;
        if (input->timing == TIMING_ROW || input->timing == TIMING_ARRIVAL ||
            input->times.has_read) {
            return input->timing == TIMING_ROW       ? SECOND
                   : input->timing == TIMING_ARRIVAL ? 0
                                                     : input->times.style_unit;
        }
    }
    return engine->ev.time_style.unit;
}

/* The first batch of a roster was read before the engine's `start` was known. */
static inline void date_rosters(Ensue *engine, Turns *turns) {
    Turns first_turns = *turns;
    *turns = (Turns){0};
    EACH (turn, first_turns) {
        Input *input = engine->inputs.items[turn->input];
        if (turn->is_roster && input->stage == INPUT_DORMANT) {
            input->first_time = engine->start;
        }
        for (uint32_t row = 0; turn->is_roster && input->ready && row < input->ready->count;
             row++) {
            input->ready->heads[row].time = engine->start;
        }
        take_turn(turns, input);
    }
    ARRAY_FREE(&engine->cx, first_turns);
}

#endif
