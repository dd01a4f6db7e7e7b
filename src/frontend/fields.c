/* The fields of events that rules read. Only these are decoded. */
#include "frontend/builder.h"

enum { MAX_FIELDS = 10000 };

static void read_field(Compiler *c, const Indexes *streams, uint32_t field) {
    EACH (stream, *streams) {
        indexes_add_once(c->cx, &c->program->streams.items[*stream].fields, field);
    }
}

bool emit_fact(Compiler *c, Text name) {
    static const struct {
        const char *name;
        ExprKind kind;
    } facts[] = {{"_time", EXPR_TIME},
                 {"_line", EXPR_LINE},
                 {"_stream", EXPR_STREAM},
                 {"_source", EXPR_SOURCE},
                 {"_late", EXPR_LATE}};
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (text_is(name, facts[i].name)) {
            emit_leaf(c, facts[i].kind, 0);
            c->program->uses_time |= facts[i].kind == EXPR_TIME;
            return true;
        }
    }
    return false;
}

/* Only a rule's row can be late. In an input, such as ensue's own output, that is a field. */
static bool is_input_field(const Compiler *c, const Indexes *streams, Text path) {
    bool is_field = text_is(path, "_late");
    EACH (stream, *streams) {
        is_field &= c->program->streams.items[*stream].rule == NO_RULE;
    }
    return is_field;
}

void emit_event_field(Compiler *c, const Indexes *streams, Text path, uint32_t offset) {
    if (!is_input_field(c, streams, path) && emit_fact(c, path)) {
        return;
    }
    uint32_t field = names_add(c->cx, &c->program->projection.fields, path);
    if (field > MAX_FIELDS) {
        source_fail(c->source, offset == NO_OFFSET ? 0 : offset,
                    "the rules read more than %d different fields", MAX_FIELDS);
    }
    read_field(c, streams, field);
    emit_leaf(c, EXPR_FIELD, field);
}

void emit_record(Compiler *c, const Indexes *streams) {
    read_field(c, streams, FIELD_RECORD);
    emit_leaf(c, EXPR_RECORD, 0);
}
