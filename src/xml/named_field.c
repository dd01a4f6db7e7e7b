#include "xml/named_field.h"

#include "value/number.h"
#include "xml/element_value.h"

struct XmlNamedField {
    XmlScanner *scanner;
    Indexes names;  /* of the elements on the way */
    Text attribute; /* that the path ends in, if any */
    bool is_text, is_root_name;
    XmlNamedField *otherwise;
    ARRAY(Value) found;
    uint32_t lacking_count; /* of those that are null for an element without the attribute */
    Arena *arena;
};

static XmlNamedField *create(XmlScanner *scanner, Text path, char separator, bool ends_in_attribute,
                             bool is_text) {
    XmlAutomaton *automaton = scanner->automaton;
    XmlNamedField *field = NEW(automaton->cx, XmlNamedField);
    *field = (XmlNamedField){scanner, .is_text = is_text, .is_root_name = text_is(path, "#name")};
    uint32_t position = xml_automaton_add(automaton, DOCUMENT_POSITION, text_of(""), false, false);
    const char *end = path.bytes + path.length;
    for (Text name;
         !text_is(path, "#text") && !field->is_root_name && text_split(&path, separator, &name);) {
        bool is_marked = text_starts_with(name, text_of("@"));
        if (name.length > is_marked &&
            (is_marked || (ends_in_attribute && name.bytes + name.length == end))) {
            field->attribute = text_between(name.bytes + is_marked, end);
            break;
        }
        /* No element has a blank for its name, where an empty one would stand for any. */
        position =
            xml_automaton_add(automaton, position,
                              name.length > 0 ? xml_local_name(name) : text_of(" "), false, true);
        ARRAY_PUSH(automaton->cx, field->names, automaton->positions.items[position].name);
    }
    return field;
}

XmlNamedField *xml_named_field_create(XmlScanner *scanner, Text path, bool is_text,
                                      bool may_be_attribute) {
    XmlNamedField *field = create(scanner, path, '.', false, is_text);
    XmlNamedField *last = field;
    if (field->names.count > 1) {
        last = last->otherwise = create(scanner, path, '/', false, is_text);
    }
    if (may_be_attribute) {
        last->otherwise = create(scanner, path, '.', true, is_text);
    }
    return field;
}

static void add_cell(XmlNamedField *field, Text text) {
    ARRAY_PUSH(field->arena->cx, field->found,
               xml_cell(text_trimmed(text), field->is_text, field->arena));
}

/* The one spelling in another letter case that the attributes have for a name, or else nothing. */
static Text spelling_among_attributes(Text attributes, Text wanted) {
    Text found = text_of("");
    for (XmlAttribute attribute; xml_take_attribute(&attributes, &attribute);) {
        Text name = xml_local_name(attribute.name);
        if (name.length == wanted.length && names_alike(name, wanted) &&
            !xml_declares_namespace(attribute.name)) {
            if (found.length > 0 && !text_equal(found, name)) {
                return text_of("");
            }
            found = name;
        }
    }
    return found;
}

static void add_attribute(XmlNamedField *field, Text attributes) {
    XmlAttribute attribute;
    bool is_found = xml_find_attribute(attributes, field->attribute, &attribute);
    if (!is_found) {
        Text name = spelling_among_attributes(attributes, xml_local_name(field->attribute));
        is_found = name.length > 0 && xml_find_attribute(attributes, name, &attribute);
    }
    if (is_found) {
        add_cell(field, xml_attribute_text(attribute.value, field->arena));
    } else {
        ARRAY_PUSH(field->arena->cx, field->found, value_null());
        field->lacking_count++;
    }
}

static void add_element(XmlNamedField *field, const XmlNode *node) {
    const XmlTree *tree = &field->scanner->tree;
    Text content = xml_node_content(tree, node);
    if (field->attribute.length > 0) {
        add_attribute(field, xml_node_attributes(tree, node));
    } else if (field->is_root_name) {
        add_cell(field, xml_local_name(xml_node_range(tree, node, node->start + 1,
                                                      node->start + 1 + node->name_length)));
    } else if (field->names.count == 0 || (node->is_plain && text_trimmed(content).length > 0)) {
        add_cell(field, xml_node_text(tree, node, field->arena));
    } else {
        ARRAY_PUSH(tree->cx, field->found,
                   xml_element_value(xml_node_attributes(tree, node), content, field->is_text,
                                     field->arena));
    }
}

/* The name that the children have for the one that is wanted, which may be none of theirs. */
static uint32_t spelling_among_children(const XmlScanner *scanner, uint32_t parent,
                                        uint32_t wanted) {
    const XmlNode *nodes = scanner->tree.nodes.items;
    const Text *names = scanner->automaton->names.items;
    for (uint32_t child = parent + 1; child < nodes[parent].end; child = nodes[child].end) {
        if (nodes[child].name == wanted) {
            return wanted;
        }
    }
    uint32_t found = wanted;
    for (uint32_t child = parent + 1; child < nodes[parent].end; child = nodes[child].end) {
        if (nodes[child].name != found && names_alike(names[nodes[child].name], names[wanted])) {
            if (found != wanted) {
                return wanted;
            }
            found = nodes[child].name;
        }
    }
    return found;
}

static void descend(XmlNamedField *field, uint32_t node, uint32_t step) {
    const XmlNode *nodes = field->scanner->tree.nodes.items;
    if (step == field->names.count) {
        add_element(field, &nodes[node]);
        return;
    }
    uint32_t name = spelling_among_children(field->scanner, node, field->names.items[step]);
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        if (nodes[child].name == name) {
            descend(field, child, step + 1);
        }
    }
}

bool xml_named_field_fill(XmlNamedField *field, Value *column, Arena *arena) {
    bool is_found = false;
    EACH (document, field->scanner->tree.documents) {
        XmlNamedField *way = field;
        for (;; way = way->otherwise) {
            way->arena = arena;
            way->found.count = way->lacking_count = 0;
            descend(way, document->node + 1, 0);
            way->found.count = way->lacking_count < way->found.count ? way->found.count : 0;
            if (way->found.count > 0 || !way->otherwise) {
                break;
            }
        }
        size_t count = way->found.count;
        is_found |= count > 0;
        if (count > 1) {
            xml_line_up(way->found.items, count);
        }
        *column++ = count > 1    ? value_list(memcpy(ARENA_ARRAY(arena, Value, count),
                                                     way->found.items, count * sizeof(Value)),
                                              count)
                    : count == 1 ? *way->found.items
                                 : value_null();
    }
    return is_found;
}
