/* A pattern sees one set of values for an event at a step. This finds the rules where that could
 * cost a match: a condition reads an event that comes by two ways, one of which changes fields. */
#include "frontend/ensue/compiler.h"

typedef struct Ways {
    bool *is_met; /* for each stream */
    bool has_second, changes_fields;
} Ways;

static void follow(const Compiler *c, Ways *ways, uint32_t stream) {
    bool is_met = ways->is_met[stream];
    ways->has_second |= is_met;
    ways->is_met[stream] = true;
    uint32_t maker = c->program->streams.items[stream].rule;
    if (is_met || maker == NO_RULE || !c->program->rules.items[maker].makes_views) {
        return;
    }
    ways->changes_fields |= !c->scopes[maker].is_open || c->scopes[maker].bindings.count > 0;
    EACH (source, c->program->rules.items[maker].sources) {
        follow(c, ways, *source);
    }
}

bool warn_of_rival_views(Compiler *c, const Indexes *streams, uint32_t offset) {
    Ways ways = {.is_met = NEW_ARRAY(c->cx, bool, c->program->streams.count)};
    EACH (stream, *streams) {
        follow(c, &ways, *stream);
    }
    FREE_ARRAY(c->cx, ways.is_met, c->program->streams.count);
    if (ways.has_second && ways.changes_fields) {
        source_warn(
            c->source, offset,
            "one event can come here through several streams, with different fields, and this "
            "condition sees only the first; give the streams steps of their own, and name those");
    }
    return ways.has_second && ways.changes_fields;
}
