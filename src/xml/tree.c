#include "xml/tree.h"

static bool may_use_prefix(Text element, Text prefix) {
    for (const char *at; (at = text_find(element, prefix));) {
        element = text_after(element, (size_t)(at - element.bytes) + prefix.length);
        if ((at[-1] == '<' || is_blank(at[-1])) && element.length > 0 && element.bytes[0] == ':') {
            return true;
        }
    }
    return false;
}

/* Adds the declarations that the element may need and that nothing nearer to it overrides. */
static void inherit(Buffer *added, Text element, Text own, Text attributes) {
    for (XmlAttribute attribute; xml_take_attribute(&attributes, &attribute);) {
        Text name = attribute.name;
        if (xml_declares_namespace(name) && !xml_has_attribute(own, name) &&
            !xml_has_attribute(buffer_text(added), name) &&
            (text_is(name, "xmlns") ||
             may_use_prefix(text_after(element, 1), xml_local_name(name)))) {
            buffer_put(added, ' ');
            buffer_append(added, text_between(name.bytes, attributes.bytes));
        }
    }
}

static Text whole_element(const XmlTree *tree, const XmlNode *node) {
    Text element = xml_node_range(tree, node, node->start, node->content_end);
    if (node->content < node->content_end || element.bytes[element.length - 2] != '/') {
        while (element.bytes[element.length++] != '>') {
        }
    }
    return element;
}

static Text with_namespaces(XmlTree *tree, Text element, const XmlNode *parent, Arena *arena) {
    const XmlDocument *document = &tree->documents.items[parent->row];
    Buffer *added = &tree->scratch;
    added->length = 0;
    buffer_reserve(added, 1);
    Text own = element;
    xml_take_name(&own);
    for (; parent->kind != XML_DOCUMENT; parent = &tree->nodes.items[parent->parent]) {
        Text attributes = xml_node_attributes(tree, parent);
        if (attributes.length > strlen(">")) {
            inherit(added, element, own, attributes);
        }
    }
    if (document->namespaces.length > 0) {
        inherit(added, element, own, document->namespaces);
    }
    if (added->length == 0) {
        return element;
    }
    size_t head = (size_t)(own.bytes - element.bytes);
    char *markup = ARENA_ARRAY(arena, char, element.length + added->length);
    memcpy(mempcpy(mempcpy(markup, element.bytes, head), added->bytes, added->length), own.bytes,
           element.length - head);
    return (Text){markup, element.length + added->length};
}

Text xml_node_markup(XmlTree *tree, uint32_t number, Arena *arena) {
    const XmlNode *node = &tree->nodes.items[number];
    if (node->kind == XML_DOCUMENT) {
        Text whole = xml_node_content(tree, node);
        return text_starts_with(whole, text_of("<")) ? with_namespaces(tree, whole, node, arena)
                                                     : whole;
    }
    if (node->kind == XML_ELEMENT) {
        return with_namespaces(tree, whole_element(tree, node), &tree->nodes.items[node->parent],
                               arena);
    }
    Text text = xml_node_text(tree, node, arena);
    if (node->is_plain) {
        return text;
    }
    tree->scratch.length = 0;
    buffer_reserve(&tree->scratch, 1);
    xml_escape(&tree->scratch, text, false);
    return arena_copy(arena, buffer_text(&tree->scratch));
}
