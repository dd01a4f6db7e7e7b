/* The calls by which a host that is a process holds all of it to "max-memory". */
#include "engine/engine.h"

size_t ensue_memory(const Ensue *engine, size_t *limit) {
    *limit = engine->cx.limit;
    return engine->cx.reserved;
}

void ensue_on_growth(Ensue *engine, size_t (*spare)(void *user, size_t wanted), void *user) {
    engine->cx.gauge = (MemoryGauge){spare, user, 0};
}
