/* xpath() in a rule. It is a field like any other, whose name is the call. */
#include "expr/convert.h"
#include "frontend/ensue/compiler.h"
#include "frontend/qlmxs/syntax.h"

static Text field_of_path(Compiler *c, const Node *argument) {
    Value written = constant_value(c, argument);
    if (written.kind != VALUE_TEXT) {
        source_fail(c->source, argument->offset, "xpath takes a path in single quotes");
    }
    Text text = arena_copy(&c->arena, text_in(written));
    Text name = text_of(arena_format(&c->arena, "xpath('%s')", text.bytes));
    Quotation quotation = {c->source, argument->offset + 1};
    XPathParser parser = parser_of_quotation(&quotation, text, &c->arena);
    XmlField field = {.path = xpath_parse_whole(&parser), .form = FORM_CELLS};
    uint32_t known = c->program->projection.fields.count;
    field.field = names_add(c->cx, &c->program->projection.fields, name);
    if (field.field == known) {
        ARRAY_PUSH(c->cx, c->program->projection.xml_fields, field);
    }
    return name;
}

void emit_xpath_call(Compiler *c, const Site *site, const Node *call) {
    uint32_t count = call->children.count;
    const Node *step = count == 2 ? child_of(call, 0) : NULL;
    bool has_step =
        step && (site->place == PLACE_ROW ? step_in_scope(c, site->rule, step) != NO_STEP
                                          : site->place == PLACE_COLUMN &&
                                                is_event_of_step(c, site->rule->pattern, step));
    if (count != 1U + has_step || site->place == PLACE_CONSTANT) {
        source_fail(c->source, call->offset,
                    "write xpath('path') for the event at hand, or xpath(step, 'path') in and "
                    "after a pattern's WHERE");
    }
    Text name = field_of_path(c, child_of(call, count - 1));
    if (site->place != PLACE_ROW) {
        emit_field(c, site->streams, name, call->offset);
        return;
    }
    if (has_step) {
        name = text_of(arena_format(&c->arena, "%.*s.%s", (int)step->name.length, step->name.bytes,
                                    name.bytes));
    }
    emit_row_field(c, site->rule, name, call->offset);
}
