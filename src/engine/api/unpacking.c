/* The calls of ensue.h for compressed inputs. */
#include "base/unpack/unpacker.h"
#include "engine/engine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct EnsueUnpacker {
    Unpacker unpacker;
    char leftover_cause[96];
};

EnsueUnpacker *ensue_unpacker_create(void) {
    return calloc(1, sizeof(EnsueUnpacker));
}

void ensue_unpacker_destroy(EnsueUnpacker *unpacker) {
    if (unpacker) {
        unpacker_destroy(&unpacker->unpacker);
        free(unpacker);
    }
}

EnsueStatus ensue_unpack(EnsueUnpacker *unpacker, char *room, size_t size, size_t *length,
                         EnsueRequest *request) {
    static const EnsueStatus statuses[] = {[UNPACKED_BYTES] = ENSUE_OK,
                                           [UNPACKED_NEEDS_INPUT] = ENSUE_NEEDS_INPUT,
                                           [UNPACKED_LEFTOVER] = ENSUE_SET_ASIDE,
                                           [UNPACKED_FAULT] = ENSUE_FAILED};
    Room place = {.size = size};
    place.bytes = room;
    Unpacked outcome = unpacker_next(&unpacker->unpacker, &place, length);
    *request = (EnsueRequest){.room = place.bytes, .size = place.size};
    if (outcome == UNPACKED_LEFTOVER) {
        uint64_t count = unpacker->unpacker.rest_count;
        snprintf(unpacker->leftover_cause, sizeof unpacker->leftover_cause,
                 "the end of the %s data is followed by %" PRIu64 " other byte%s",
                 unpacker->unpacker.packing == PACKING_GZIP ? "gzip" : "zstd", count,
                 plural(count));
    }
    return statuses[outcome];
}

void ensue_unpacker_supply(EnsueUnpacker *unpacker, size_t length) {
    unpacker_supply(&unpacker->unpacker, length);
}

const char *ensue_unpacker_message(const EnsueUnpacker *unpacker) {
    return unpacker->unpacker.fault ? unpacker->unpacker.fault : unpacker->leftover_cause;
}

static void set_aside_leftover(Ensue *engine, const Arguments *arguments) {
    const EnsueUnpacker *unpacker = arguments->given;
    Text leftover = unpacker_leftover(&unpacker->unpacker);
    engine_require(engine, engine->bindings.are_made && arguments->input < engine->inputs.count);
    if (leftover.length > 0) {
        Input *input = engine->inputs.items[arguments->input];
        leftover.length -= text_ends_with(leftover, text_of("\n"));
        set_aside(input, input->reader.last_line, unpacker->leftover_cause, leftover);
    }
}

EnsueStatus ensue_set_aside_leftover(Ensue *engine, size_t input, const EnsueUnpacker *unpacker) {
    return engine_call(engine, set_aside_leftover, (Arguments){.input = input, .given = unpacker});
}
