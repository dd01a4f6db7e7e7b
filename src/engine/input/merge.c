#include "engine/engine.h"

void enter_merge(MergeHeap *heap, const Input *input) {
    merge_heap_push(&input->engine->cx, heap, entry_at(input, input->cursor.next_row));
}

Time style_unit_of_inputs(const Ensue *engine) {
    EACH (each, engine->inputs) {
        const Input *input = *each;
        if (input->admission.timing == TIMING_ROW || input->admission.timing == TIMING_ARRIVAL ||
            input->admission.times.has_read) {
            return input->admission.timing == TIMING_ROW       ? SECOND
                   : input->admission.timing == TIMING_ARRIVAL ? 0
                                                               : input->admission.times.style_unit;
        }
    }
    return engine->ev.time_style.unit;
}

void date_rosters(Ensue *engine, MergeHeap *heap) {
    MergeHeap entries = *heap;
    *heap = (MergeHeap){0};
    EACH (entry, entries) {
        Input *input = engine->inputs.items[entry->input];
        if (entry->is_roster && input->dormancy.stage == INPUT_DORMANT) {
            input->dormancy.first_time = engine->clock.start;
        } else if (entry->is_roster) {
            for (uint32_t row = 0; row < input->cursor.batch->count; row++) {
                input->cursor.batch->heads[row].time = engine->clock.start;
            }
        }
        enter_merge(heap, input);
    }
    ARRAY_FREE(&engine->cx, entries);
}
