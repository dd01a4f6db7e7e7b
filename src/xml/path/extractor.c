#include "xml/path/extractor.h"

#include "xml/element_value.h"
#include "xml/path/xpath_value.h"

/* Any two shorter names are within a slip of each other. */
enum { SHORTEST_MISSPELT = 4 };

XmlExtractor *xml_extractor_create(Context *cx, unsigned omissions, const XmlSchema *schema) {
    XmlExtractor *extractor = NEW(cx, XmlExtractor);
    extractor->scanner = xml_scanner_create(xml_automaton_create(cx, omissions, schema));
    extractor->query = xml_query_make(extractor->scanner);
    return extractor;
}

uint32_t xml_extractor_add(XmlExtractor *extractor, const XmlField *field) {
    const XmlAutomaton *automaton = extractor->scanner->automaton;
    XmlColumn column = {.form = field->form};
    if (automaton->omissions & XML_UNIFICATION && extractor->columns.count > 0) {
        column.apart = xml_extractor_create(automaton->cx, automaton->omissions, automaton->schema);
        xml_extractor_add(column.apart, field);
    } else {
        column.operation = xml_query_add(&extractor->query, field->path);
    }
    ARRAY_PUSH(automaton->cx, extractor->columns, column);
    return extractor->columns.count - 1;
}

static void fill_nodes(XmlTree *tree, const Operation *nodes, XmlForm form, Value *column,
                       Arena *arena) {
    Value *items = ARENA_ARRAY(arena, Value, nodes->owned.count);
    for (uint32_t first = 0, end = 0; first < nodes->owned.count; first = end) {
        uint32_t row = nodes->owned.items[first].owner;
        for (; end < nodes->owned.count && nodes->owned.items[end].owner == row; end++) {
            uint32_t node = nodes->owned.items[end].node;
            Text text = form == FORM_MARKUP ? xml_node_markup(tree, node, arena)
                                            : xml_node_text(tree, &tree->nodes.items[node], arena);
            items[end] = form == FORM_CELLS ? xml_cell(text, false, arena) : value_text(text);
        }
        column[row] = form == FORM_CELLS && end - first == 1
                          ? items[first]
                          : value_list(items + first, end - first);
    }
}

static Value number_as(XmlForm form, double number) {
    if (form != FORM_CELLS) {
        return xpath_number_value(number);
    }
    return number == trunc(number) && fabs(number) <= 0x1p53 ? value_integer((int64_t)number)
                                                             : value_real(number);
}

void xml_extractor_fill(XmlExtractor *extractor, uint32_t number, Value *column, Arena *arena) {
    const XmlColumn *wanted = &extractor->columns.items[number];
    XmlScanner *scanner = extractor->scanner;
    XmlQuery *query = &extractor->query;
    if (wanted->apart) {
        xml_scanner_clear(wanted->apart->scanner);
        EACH (document, scanner->tree.documents) {
            xml_scanner_add(wanted->apart->scanner, document->text, document->namespaces);
        }
        xml_extractor_fill(wanted->apart, 0, column, arena);
        return;
    }
    query->arena = arena;
    if (scanner->automaton->omissions & XML_DELAY && extractor->batch != scanner->batch) {
        extractor->batch = scanner->batch;
        for (uint32_t i = 0; i < query->operations.count; i++) {
            xml_result(query, i);
        }
    }
    const Operation *result = xml_result(query, wanted->operation);
    Value none = result->type == TYPE_BOOLEAN   ? value_boolean(false)
                 : wanted->form == FORM_OPERAND ? value_list(NULL, 0)
                                                : value_null();
    for (uint32_t row = 0; row < scanner->tree.documents.count; row++) {
        column[row] = result->type == TYPE_NUMBER
                          ? number_as(wanted->form, result->numbers.items[row & result->mask])
                      : result->type == TYPE_STRING
                          ? value_text(result->strings.items[row & result->mask])
                          : none;
    }
    if (result->type == TYPE_NODES) {
        fill_nodes(&scanner->tree, result, wanted->form, column, arena);
        return;
    }
    EACH (truth, result->owned) {
        column[truth->owner] = value_boolean(true);
    }
}

static bool is_in_a_step(const XmlQuery *query, uint32_t name) {
    EACH (op, query->operations) {
        if (op->is.kind == DO_STEP && op->is.name == name) {
            return true;
        }
    }
    return false;
}

void xml_extractor_warn(const XmlExtractor *extractor, const char *source) {
    const XmlScanner *scanner = extractor->scanner;
    const XmlQuery *query = &extractor->query;
    const Names *names = &scanner->automaton->names;
    Names came = {0};
    for (uint32_t name = 1; name < names->count; name++) {
        if (xml_last_batch_of(scanner, name) || !is_in_a_step(query, name)) {
            names_add(query->cx, &came, names->items[name]);
        }
    }
    Indexes reported = {0};
    EACH (op, query->operations) {
        uint32_t name = (uint32_t)op->is.name;
        if (op->is.kind != DO_STEP || op->is.variant != TEST_ELEMENT || name == ANY_NAME ||
            xml_last_batch_of(scanner, name) || indexes_contain(&reported, name)) {
            continue;
        }
        ARRAY_PUSH(query->cx, reported, name);
        Suggestion suggestion = {.wrong = names->items[name]};
        suggestion_offer_all(&suggestion, &came);
        if (suggestion.best.bytes && suggestion.wrong.length >= SHORTEST_MISSPELT &&
            suggestion.distance <= 2) {
            notify(query->cx, "%s: warning: no path found an element '%s'%s",
                   SHOWN(text_of(source)), SHOWN(suggestion.wrong), SUGGESTED(&suggestion));
        }
    }
    names_destroy(query->cx, &came);
    ARRAY_FREE(query->cx, reported);
}
