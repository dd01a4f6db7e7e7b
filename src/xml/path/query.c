/* Expressions to operations, with XPath's conversions made explicit. */
#include "xml/path/query.h"

#include "xml/path/xpath_value.h"

enum { MAX_BYTES_SIFTED = 4 };

static XPathType type_given_by(OperationKind kind) {
    return kind < DO_EXISTS   ? TYPE_NODES
           : kind < DO_NUMBER ? TYPE_BOOLEAN
           : kind < DO_STRING ? TYPE_NUMBER
                              : TYPE_STRING;
}

static const Operation *operation(const XmlQuery *query, uint32_t number) {
    return &query->operations.items[number];
}

static uint32_t add(XmlQuery *query, OperationKey key) {
    uint32_t number = names_add(query->cx, &query->keys, (Text){(const char *)&key, sizeof key});
    if (number == query->operations.count) {
        uint32_t above = key.kind == DO_SELF ? key.context : key.left;
        Operation source = number == DOCUMENTS ? (Operation){.position = DOCUMENT_POSITION}
                                               : *operation(query, above);
        ARRAY_PUSH(query->cx, query->operations,
                   (Operation){key, type_given_by(key.kind), source.position,
                               .may_nest = source.may_nest || key.is_deep});
    }
    return number;
}

XmlQuery xml_query_make(XmlScanner *scanner) {
    XmlQuery query = {.cx = scanner->tree.cx, .scanner = scanner};
    add(&query, (OperationKey){.kind = DO_DOCUMENTS});
    return query;
}

static uint32_t applied(XmlQuery *query, OperationKind kind, int variant, uint32_t left,
                        uint32_t right) {
    return add(query,
               (OperationKey){kind, (uint8_t)variant, .context = operation(query, left)->is.context,
                              .left = left, .right = right});
}

static uint32_t converted(XmlQuery *query, uint32_t value, XPathType type) {
    XPathType from = operation(query, value)->type;
    if (from == type) {
        return value;
    }
    if (type == TYPE_NUMBER && from == TYPE_NODES) {
        value = converted(query, value, TYPE_STRING);
    }
    return applied(query,
                   type == TYPE_NUMBER   ? DO_TO_NUMBER
                   : type == TYPE_STRING ? DO_TO_STRING
                   : from == TYPE_NODES  ? DO_EXISTS
                                         : DO_TRUTH,
                   0, value, 0);
}

/* A string or a number for each of the nodes, and not for each of their owners. */
static uint32_t each_as(XmlQuery *query, uint32_t nodes, XPathType type) {
    return converted(query, add(query, (OperationKey){.kind = DO_TEXT, .context = nodes}), type);
}

static uint32_t compile(XmlQuery *query, const XPath *path, uint32_t context);

static uint32_t compile_as(XmlQuery *query, const XPath *path, uint32_t context, XPathType type) {
    return converted(query, compile(query, path, context), type);
}

static uint32_t filtered(XmlQuery *query, uint32_t nodes, const XPaths *predicates) {
    EACH (predicate, *predicates) {
        uint32_t test = compile(query, *predicate, nodes);
        if (operation(query, test)->type == TYPE_NUMBER) {
            test = applied(query, DO_COMPARE, EQUAL,
                           add(query, (OperationKey){.kind = DO_RANK, .context = nodes}), test);
        }
        nodes = applied(query, DO_FILTER, 0, nodes, converted(query, test, TYPE_BOOLEAN));
    }
    return nodes;
}

static uint32_t stepped(XmlQuery *query, uint32_t nodes, const XPathStep *step) {
    XmlAutomaton *automaton = query->scanner->automaton;
    uint32_t position = operation(query, nodes)->position;
    /* Attributes and text are found in the bytes of their elements, so //@a needs every element. */
    if (step->test == TEST_ELEMENT || step->is_deep) {
        position = xml_automaton_add(automaton, position,
                                     step->test == TEST_ELEMENT ? step->name : text_of(""),
                                     step->is_deep, false);
    }
    uint32_t number =
        add(query, (OperationKey){DO_STEP, (uint8_t)step->test, step->is_deep, step->is_outermost,
                                  operation(query, nodes)->is.context, nodes,
                                  .name = names_add(query->cx, &automaton->names, step->name)});
    query->operations.items[number].position = position;
    if (automaton->omissions & XML_DELAY) {
        each_as(query, number, TYPE_STRING);
    }
    return number;
}

static uint32_t compile_path(XmlQuery *query, const XPath *path, uint32_t context) {
    uint32_t nodes = add(query, (OperationKey){.kind = DO_SELF, .context = context});
    EACH (step, path->steps) {
        uint32_t all = step->test == TEST_SELF ? nodes : stepped(query, nodes, step);
        nodes = filtered(query, all, &step->predicates);
        if (step->also.count > 0) {
            nodes = applied(query, DO_BOTH, 0, nodes, filtered(query, all, &step->also));
        }
    }
    return nodes;
}

/* Many tests of the same strings against constants share one pass over their bytes. */
static uint32_t sifted(XmlQuery *query, uint32_t test) {
    OperationKey key = operation(query, test)->is;
    const Operation *constant = operation(query, key.right);
    bool is_exact = key.kind == DO_CONTAINS ? key.variant : key.variant == EQUAL;
    if (is_exact && constant->is.kind == DO_STRING &&
        operation(query, key.left)->is.kind != DO_STRING) {
        size_t length = MIN(query->strings.items[constant->is.name].length, MAX_BYTES_SIFTED);
        uint32_t starts = applied(query, DO_START, (int)length, key.left, 0);
        query->operations.items[test].starts = starts;
    }
    return test;
}

static uint32_t compared(XmlQuery *query, Comparison comparison, uint32_t left, uint32_t right) {
    XPathType a = operation(query, left)->type;
    XPathType b = operation(query, right)->type;
    if (b == TYPE_NODES && a != TYPE_NODES) {
        return compared(query, comparison_mirrored(comparison), right, left);
    }
    if ((a == TYPE_BOOLEAN || b == TYPE_BOOLEAN) && (is_equality(comparison) || a == TYPE_NODES)) {
        left = converted(query, left, TYPE_BOOLEAN);
        right = converted(query, right, TYPE_BOOLEAN);
        a = b = TYPE_NUMBER;
    }
    XPathType type =
        b == TYPE_NODES || (is_equality(comparison) && a != TYPE_NUMBER && b != TYPE_NUMBER)
            ? TYPE_STRING
            : TYPE_NUMBER;
    OperationKey key = {b == TYPE_NODES   ? DO_COMPARE_SETS
                        : a == TYPE_NODES ? DO_COMPARE_NODES
                                          : DO_COMPARE,
                        (uint8_t)comparison, .context = operation(query, left)->is.context};
    key.left = (a == TYPE_NODES ? each_as : converted)(query, left, type);
    key.right = (b == TYPE_NODES ? each_as : converted)(query, right, type);
    return sifted(query, add(query, key));
}

static uint32_t applied_to_both(XmlQuery *query, const XPath *path, uint32_t context,
                                OperationKind kind, int variant, XPathType type) {
    uint32_t left = compile_as(query, path->left, context, type);
    return applied(query, kind, variant, left, compile_as(query, path->right, context, type));
}

static uint32_t compile(XmlQuery *query, const XPath *path, uint32_t context) {
    uint32_t left;
    switch (path->kind) {
    case XPATH_NUMBER:
        return add(query,
                   (OperationKey){.kind = DO_NUMBER, .context = context, .number = path->number});
    case XPATH_STRING:
        return add(query,
                   (OperationKey){.kind = DO_STRING,
                                  .context = context,
                                  .name = names_add(query->cx, &query->strings, path->text)});
    case XPATH_OR:
    case XPATH_AND:
        return applied_to_both(query, path, context, path->kind == XPATH_OR ? DO_OR : DO_AND, 0,
                               TYPE_BOOLEAN);
    case XPATH_NOT:
        return applied(query, DO_NOT, 0, compile_as(query, path->left, context, TYPE_BOOLEAN), 0);
    case XPATH_COMPARE:
        left = compile(query, path->left, context);
        return compared(query, path->variant, left, compile(query, path->right, context));
    case XPATH_ARITHMETIC:
        return applied_to_both(query, path, context, DO_CALCULATE, path->variant, TYPE_NUMBER);
    case XPATH_COUNT:
        return applied(query, DO_COUNT, 0, compile(query, path->left, context), 0);
    case XPATH_SUM:
        left = each_as(query, compile(query, path->left, context), TYPE_NUMBER);
        return add(query, (OperationKey){.kind = DO_SUM, .context = context, .left = left});
    case XPATH_CONTAINS:
    case XPATH_STARTS_WITH:
        return sifted(query, applied_to_both(query, path, context, DO_CONTAINS,
                                             path->kind == XPATH_STARTS_WITH, TYPE_STRING));
    default:
        return compile_path(query, path, context);
    }
}

uint32_t xml_query_add(XmlQuery *query, const XPath *path) {
    return compile(query, path, DOCUMENTS);
}
