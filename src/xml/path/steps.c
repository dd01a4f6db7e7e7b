/* From nodes to their children, attributes and text; and positions among siblings. */
#include "xml/path/query.h"

typedef struct Placed {
    Owned owned;
    uint32_t start;
} Placed;

ALWAYS_INLINE void add_leaf(XmlTree *tree, Operation *step, Owned parent, XmlNodeKind kind,
                            Text content, bool is_plain) {
    uint16_t row = tree->nodes.items[parent.node].row;
    uint32_t offset = (uint32_t)(content.bytes - tree->documents.items[row].text.bytes);
    uint32_t number = tree->nodes.count;
    ARRAY_PUSH(tree->cx, tree->nodes,
               (XmlNode){offset, offset, offset + (uint32_t)content.length, parent.node, number + 1,
                         .row = row, .kind = kind, is_plain});
    ARRAY_PUSH(tree->cx, step->owned, (Owned){parent.owner, number});
}

static void add_attributes(XmlTree *tree, Operation *step, Owned element, Text name) {
    Text rest = xml_node_attributes(tree, &tree->nodes.items[element.node]);
    XmlAttribute attribute;
    if (name.length > 0 && xml_find_attribute(rest, name, &attribute)) {
        add_leaf(tree, step, element, XML_ATTRIBUTE, attribute.value, false);
    }
    while (name.length == 0 && xml_take_attribute(&rest, &attribute)) {
        if (!xml_declares_namespace(attribute.name)) {
            add_leaf(tree, step, element, XML_ATTRIBUTE, attribute.value, false);
        }
    }
}

/* Characters and CDATA that touch are one node. */
static void add_texts(XmlTree *tree, Operation *step, Owned element) {
    const XmlNode *node = &tree->nodes.items[element.node];
    Text rest = xml_node_content(tree, node);
    if (node->kind >= XML_ATTRIBUTE || rest.length == 0) {
        return;
    }
    if (node->is_plain) {
        add_leaf(tree, step, element, XML_TEXT, rest, true);
        return;
    }
    const char *start = rest.bytes;
    size_t length = 0;
    XmlToken token;
    do {
        token = xml_take_token(&rest);
        if (token.kind <= TOKEN_CDATA) {
            length += token.text.length;
            continue;
        }
        if (length > 0) {
            add_leaf(tree, step, element, XML_TEXT, text_between(start, token.text.bytes), false);
        }
        if (token.kind == TOKEN_OPEN) {
            xml_take_content(&rest);
        }
        start = rest.bytes;
        length = 0;
    } while (token.kind != TOKEN_NONE);
}

static void add_elements(const XmlTree *tree, Operation *step, Owned from) {
    const XmlNode *nodes = tree->nodes.items;
    uint32_t end = nodes[from.node].end;
    uint32_t name = (uint32_t)step->is.name;
    ARRAY_RESERVE(tree->cx, step->owned, (size_t)step->owned.count + end - from.node);
    Owned *out = step->owned.items + step->owned.count;
    bool is_deep = step->is.is_deep;
    bool is_outermost = step->is.is_outermost;
    for (uint32_t i = from.node + 1; i < end;) {
        bool fits = name == ANY_NAME || nodes[i].name == name;
        *out = (Owned){from.owner, i};
        out += fits;
        i = is_deep && !(fits && is_outermost) ? i + 1 : nodes[i].end;
    }
    step->owned.count = (uint32_t)(out - step->owned.items);
}

/* The usual step, from nodes of which none lies in another. */
static void add_children(const XmlTree *tree, Operation *step, const Operation *from) {
    const XmlNode *nodes = tree->nodes.items;
    uint32_t name = (uint32_t)step->is.name;
    ARRAY_RESERVE(tree->cx, step->owned, (size_t)tree->nodes.count + 1);
    Owned *out = step->owned.items;
    for (const Owned *each = from->owned.items, *last = each + from->owned.count; each < last;
         each++) {
        uint32_t owner = each->owner;
        for (uint32_t i = each->node + 1, end = nodes[each->node].end; i < end; i = nodes[i].end) {
            if (nodes[i].name == name) {
                *out++ = (Owned){owner, i};
            }
        }
    }
    step->owned.count = (uint32_t)(out - step->owned.items);
}

static int in_document_order(const void *a, const void *b) {
    const Placed *x = a;
    const Placed *y = b;
    return x->owned.owner != y->owned.owner ? COMPARE(x->owned.owner, y->owned.owner)
                                            : COMPARE(x->start, y->start);
}

static void sort_nodes(const XmlTree *tree, Operation *step) {
    uint32_t count = step->owned.count;
    Placed *placed = memory_allocate(tree->cx, count * sizeof *placed);
    for (uint32_t i = 0; i < count; i++) {
        placed[i] =
            (Placed){step->owned.items[i], tree->nodes.items[step->owned.items[i].node].start};
    }
    sort_items(placed, count, sizeof *placed, in_document_order);
    for (uint32_t i = 0; i < count; i++) {
        step->owned.items[i] = placed[i].owned;
    }
    FREE_ARRAY(tree->cx, placed, count);
}

static bool is_in_batch(const XmlScanner *scanner, uint64_t name) {
    return name == ANY_NAME || xml_last_batch_of(scanner, name) == scanner->batch;
}

void xml_take_step(XmlQuery *query, Operation *step) {
    XmlTree *tree = &query->scanner->tree;
    NodeTest test = step->is.variant;
    /* If the element never came, not even the predicates before it are worked out. */
    if (test == TEST_ELEMENT && !is_in_batch(query->scanner, step->is.name)) {
        return;
    }
    Text name = query->scanner->automaton->names.items[step->is.name];
    const Operation *from = xml_result(query, step->is.left);
    if (from->owned.count == 0) {
        return;
    }
    if (test == TEST_ELEMENT && !step->may_nest && step->is.name != ANY_NAME) {
        add_children(tree, step, from);
        return;
    }
    bool is_mixed = step->is.is_deep && test == TEST_TEXT;
    Owned covered = {NO_NODE, 0};
    EACH (each, from->owned) {
        bool is_nested = each->owner == covered.owner && each->node < covered.node;
        uint32_t end = tree->nodes.items[each->node].end;
        covered = is_nested ? covered : (Owned){each->owner, end};
        is_mixed |= is_nested && !step->is.is_deep;
        if (is_nested && step->is.is_deep) {
            continue;
        }
        if (test == TEST_ELEMENT) {
            add_elements(tree, step, *each);
            continue;
        }
        for (Owned at = *each; at.node < (step->is.is_deep ? end : each->node + 1); at.node++) {
            if (test == TEST_TEXT) {
                add_texts(tree, step, at);
            } else {
                add_attributes(tree, step, at, name);
            }
        }
    }
    if (is_mixed) {
        sort_nodes(tree, step);
    }
}

void xml_rank(XmlQuery *query, Operation *ranks) {
    const Operation *context = xml_result(query, ranks->is.context);
    const XmlTree *tree = &query->scanner->tree;
    /* For each parent: the owner that last reached a child of it, and how many that has. */
    struct {
        uint32_t owner, count;
    } *children = memory_allocate(query->cx, tree->nodes.count * sizeof *children);
    EACH (each, context->owned) {
        children[tree->nodes.items[each->node].parent].owner = NO_NODE;
    }
    double *rank = ranks->numbers.items;
    EACH (each, context->owned) {
        uint32_t parent = tree->nodes.items[each->node].parent;
        children[parent].count =
            children[parent].owner == each->owner ? children[parent].count + 1 : 1;
        children[parent].owner = each->owner;
        *rank++ = children[parent].count;
    }
    FREE_ARRAY(query->cx, children, tree->nodes.count);
}
