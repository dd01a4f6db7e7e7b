/* The order in which inputs are merged: a heap of those that have a row ready. */
#ifndef ENGINE_MERGE_H
#define ENGINE_MERGE_H

#include "engine/engine.h"

static inline bool entry_precedes(const MergeEntry *a, const MergeEntry *b) {
    return a->time != b->time             ? a->time < b->time
           : a->is_roster != b->is_roster ? a->is_roster
                                          : a->input < b->input;
}

DEFINE_HEAP(merge_heap, MergeHeap, MergeEntry, entry_precedes)

static inline MergeEntry entry_at(const Input *input, uint32_t row) {
    return (MergeEntry){input->stage == INPUT_DORMANT ? input->first_time
                                                      : input->ready->heads[row].time,
                        input->number, input->timing == TIMING_ROSTER};
}

static inline void enter_merge(MergeHeap *turns, const Input *input) {
    merge_heap_push(&input->engine->cx, turns, entry_at(input, input->next_row));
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
static inline void date_rosters(Ensue *engine, MergeHeap *turns) {
    MergeHeap first_turns = *turns;
    *turns = (MergeHeap){0};
    EACH (turn, first_turns) {
        Input *input = engine->inputs.items[turn->input];
        if (turn->is_roster && input->stage == INPUT_DORMANT) {
            input->first_time = engine->start;
        }
        for (uint32_t row = 0; turn->is_roster && input->ready && row < input->ready->count;
             row++) {
            input->ready->heads[row].time = engine->start;
        }
        enter_merge(turns, input);
    }
    ARRAY_FREE(&engine->cx, first_turns);
}

#endif
