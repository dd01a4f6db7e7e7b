/* The calls of ensue.h for inputs that are brokers. */
#include "engine/api/call.h"
#include "engine/engine.h"

static void supply_message(Ensue *engine, const Arguments *arguments) {
    const EnsueMessage *message = arguments->given;
    Input *input = engine->merge.waited_for;
    if (!input || !input->is_live) {
        fail(&engine->cx, FAILURE_USAGE, "a message answers the request of a live input");
    }
    if (message->timestamp_kind > ENSUE_RECEIVED) {
        fail(&engine->cx, FAILURE_USAGE, "a message has an unknown kind of timestamp");
    }
    envelopes_add(input, message);
}

EnsueStatus ensue_supply_message(Ensue *engine, const EnsueMessage *message) {
    return engine_call(engine, supply_message, (Arguments){.given = message});
}

void ensue_supply_silence(Ensue *engine, int64_t nanoseconds) {
    Input *input = engine->is_done ? NULL : engine->merge.waited_for;
    if (input && input->is_live) {
        live_count_silence(input, MAX(nanoseconds, 0));
    }
    ensue_supply_nothing(engine, true);
}
