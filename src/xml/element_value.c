#include "xml/element_value.h"

#include "base/array.h"
#include "value/number.h"
#include "xml/markup.h"

/* How many cells the lists of lined-up attributes may have for each element and attribute. */
enum { MAX_SPARSENESS = 64 };

typedef struct Member {
    Text name;
    Value value;
    uint32_t place;  /* in the document */
    Text attributes; /* of a child */
    uint32_t index;  /* of an attribute's element, among those that are called so */
    uint32_t turn;   /* among the attributes that share a child's place */
} Member;

typedef ARRAY(Member) Members;

typedef struct ElementBuilder {
    Arena *arena;
    bool (*is_text)(const void *owner, Text path);
    const void *owner;
} ElementBuilder;

Value xml_cell(Text text, bool is_text, Arena *arena) {
    Value number = is_text ? value_null() : number_from_cell(text, arena);
    return number.kind != VALUE_NULL || text.length == 0 ? number : value_text(text);
}

static Text joined(Arena *arena, Text first, const char *between, Text second) {
    size_t length = first.length + strlen(between) + second.length;
    char *bytes = ARENA_ARRAY(arena, char, length);
    memcpy(mempcpy(mempcpy(bytes, first.bytes, first.length), between, strlen(between)),
           second.bytes, second.length);
    return (Text){bytes, length};
}

static Text path_to(const ElementBuilder *builder, Text parent, Text name) {
    return builder->is_text && parent.length > 0 ? joined(builder->arena, parent, ".", name) : name;
}

static Value cell_at(const ElementBuilder *builder, Text path, Text text) {
    return xml_cell(text_trimmed(text), builder->is_text && builder->is_text(builder->owner, path),
                    builder->arena);
}

static void add_member(const ElementBuilder *builder, Members *members, Text name, Value value,
                       Text attributes) {
    ARRAY_PUSH(builder->arena->cx, *members,
               (Member){name, value, members->count, .attributes = attributes});
}

/* It keeps its prefix only if another has the better claim to its name. */
static Text name_of_attribute(Text written, Text attributes) {
    Text local = xml_local_name(written);
    XmlAttribute owner;
    return local.length < written.length && xml_find_attribute(attributes, local, &owner) &&
                   owner.name.bytes != written.bytes
               ? written
               : local;
}

/* `child` is empty for an element's own attributes. */
static void add_attributes(const ElementBuilder *builder, Members *members, Text path, Text child,
                           Text attributes) {
    Text rest = attributes;
    for (XmlAttribute attribute; xml_take_attribute(&rest, &attribute);) {
        if (!xml_declares_namespace(attribute.name)) {
            Text name = joined(builder->arena, child, child.length > 0 ? ".@" : "@",
                               name_of_attribute(attribute.name, attributes));
            add_member(builder, members, name,
                       cell_at(builder, path_to(builder, path, name),
                               xml_attribute_text(attribute.value, builder->arena)),
                       text_of(""));
        }
    }
}

static int by_name(const void *a, const void *b) {
    const Member *x = a;
    const Member *y = b;
    int order = text_compare(x->name, y->name);
    return order ? order : COMPARE(x->place, y->place);
}

static int by_place(const void *a, const void *b) {
    const Member *x = a;
    const Member *y = b;
    return x->place != y->place ? COMPARE(x->place, y->place) : COMPARE(x->turn, y->turn);
}

static bool has_children(Value element) {
    /* They come after its attributes. */
    return text_in(element.items[value_item_count(element) - 2]).bytes[0] != '@';
}

bool xml_line_up(Value *values, size_t count) {
    bool has_text = false;
    for (size_t i = 0; i < count; i++) {
        has_text |= values[i].kind != VALUE_RECORD && values[i].kind != VALUE_NULL;
    }
    for (size_t i = 0; has_text && i < count; i++) {
        if (values[i].kind == VALUE_RECORD && !has_children(values[i])) {
            values[i] = value_null();
        }
    }
    return has_text;
}

static Value record_of(const ElementBuilder *builder, Text path, Members *members);

/* Of members in the order of their names. */
static uint32_t count_namesakes(const Member *first, const Member *end) {
    const Member *last = first;
    while (last < end && text_equal(last->name, first->name)) {
        last++;
    }
    return (uint32_t)(last - first);
}

static void add_gathered(const ElementBuilder *builder, Members *out, Member first,
                         const Value *values, uint32_t count) {
    first.value = count > 1 ? value_list(values, count) : *values;
    ARRAY_PUSH(builder->arena->cx, *out, first);
}

/* Each value becomes a record of its element's attributes and its text. */
static void join_attributes(const ElementBuilder *builder, Text path, const Member *namesakes,
                            Value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        values[i] = namesakes[i].value;
        if (values[i].kind != VALUE_RECORD && values[i].kind != VALUE_NULL) {
            Members members = {0};
            add_attributes(builder, &members, path_to(builder, path, namesakes->name), text_of(""),
                           namesakes[i].attributes);
            add_member(builder, &members, text_of("#text"), values[i], text_of(""));
            values[i] = record_of(builder, path, &members);
        }
    }
}

static bool is_too_sparse(const Members *attributes, uint32_t element_count) {
    size_t cells = 0;
    const Member *end = attributes->items + attributes->count;
    for (const Member *each = attributes->items; each < end; each += count_namesakes(each, end)) {
        cells += element_count;
    }
    return cells > MAX_SPARSENESS * ((size_t)attributes->count + element_count);
}

/* Each attribute gets a value for every one of the namesakes, null where it lacks. Returns false,
 * and adds nothing, if that would take quadratic room. */
static bool add_lined_up_attributes(const ElementBuilder *builder, Members *out, Text path,
                                    const Member *namesakes, uint32_t count) {
    Members all = {0};
    for (uint32_t i = 0, done = 0; i < count; i++) {
        add_attributes(builder, &all, path, namesakes->name, namesakes[i].attributes);
        for (; done < all.count; done++) {
            all.items[done].index = i;
        }
    }
    ARRAY_SORT(all, by_name);
    bool fits = all.count == 0 || !is_too_sparse(&all, count);
    for (uint32_t next = 0; fits && next < all.count;) {
        Member first = all.items[next];
        Value *values = ARENA_ARRAY(builder->arena, Value, count);
        for (uint32_t i = 0; i < count; i++) {
            values[i] = value_null();
        }
        for (; next < all.count && text_equal(all.items[next].name, first.name); next++) {
            values[all.items[next].index] = all.items[next].value;
        }
        first.turn = first.place + 1;
        first.place = namesakes[first.index].place;
        add_gathered(builder, out, first, values, count);
    }
    ARRAY_FREE(builder->arena->cx, all);
    return fits;
}

/* Members with one name become a list, where the first of them stood. */
static Value record_of(const ElementBuilder *builder, Text path, Members *members) {
    ARRAY_SORT(*members, by_name);
    Members gathered = {0};
    for (uint32_t next = 0, count; next < members->count; next += count) {
        const Member *first = &members->items[next];
        count = count_namesakes(first, members->items + members->count);
        Value *values = ARENA_ARRAY(builder->arena, Value, count);
        for (uint32_t i = 0; i < count; i++) {
            values[i] = first[i].value;
        }
        if (xml_line_up(values, count) &&
            !add_lined_up_attributes(builder, &gathered, path, first, count)) {
            join_attributes(builder, path, first, values, count);
        }
        add_gathered(builder, &gathered, *first, values, count);
    }
    ARRAY_SORT(gathered, by_place);
    uint32_t count = gathered.count;
    Value *pairs = ARENA_ARRAY(builder->arena, Value, 2 * (size_t)count);
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = value_text(gathered.items[i].name);
        pairs[2 * i + 1] = gathered.items[i].value;
    }
    ARRAY_FREE(builder->arena->cx, gathered);
    ARRAY_FREE(builder->arena->cx, *members);
    return value_of_items(VALUE_RECORD, pairs, count);
}

static bool has_own_text(Text content) {
    for (XmlToken token; (token = xml_take_token(&content)).kind != TOKEN_NONE;) {
        if (token.kind == TOKEN_OPEN) {
            xml_take_content(&content);
        } else if (token.kind <= TOKEN_CDATA && text_trimmed(token.text).length > 0) {
            return true;
        }
    }
    return false;
}

static Value value_of_element(const ElementBuilder *builder, Text path, Text attributes,
                              Text content);

static void add_children(const ElementBuilder *builder, Members *members, Text path, Text content) {
    for (XmlToken token; (token = xml_take_token(&content)).kind != TOKEN_NONE;) {
        if (token.kind == TOKEN_OPEN || token.kind == TOKEN_EMPTY) {
            Text name = xml_local_name(xml_take_name(&token.text));
            Value value = value_of_element(builder, path_to(builder, path, name), token.text,
                                           token.kind == TOKEN_OPEN ? xml_take_content(&content)
                                                                    : text_of(""));
            add_member(builder, members, name, value, token.text);
        }
    }
}

static Value value_of_element(const ElementBuilder *builder, Text path, Text attributes,
                              Text content) {
    if (has_own_text(content)) {
        return cell_at(builder, path, xml_content_text(content, builder->arena));
    }
    Members members = {0};
    add_attributes(builder, &members, path, text_of(""), attributes);
    add_children(builder, &members, path, content);
    if (members.count == 0) {
        return value_null();
    }
    Value record = record_of(builder, path, &members);
    record.is_element = true;
    return record;
}

static bool is_always_text(const void *owner, Text path) {
    (void)owner, (void)path;
    return true;
}

Value xml_element_value(Text attributes, Text content, bool is_text, Arena *arena) {
    return value_of_element(&(ElementBuilder){arena, is_text ? is_always_text : NULL, NULL},
                            text_of(""), attributes, content);
}

Value xml_root_record(Text document, bool (*is_text)(const void *owner, Text path),
                      const void *owner, Arena *arena) {
    ElementBuilder builder = {arena, is_text, owner};
    Text none = text_of("");
    XmlToken root = xml_take_token(&document);
    Text content = root.kind == TOKEN_OPEN
                       ? text_between(document.bytes, memrchr(document.bytes, '<', document.length))
                       : none;
    Members members = {0};
    xml_take_name(&root.text);
    add_attributes(&builder, &members, none, none, root.text);
    add_children(&builder, &members, none, content);
    if (has_own_text(content)) {
        Text name = text_of("#text");
        add_member(&builder, &members, name,
                   cell_at(&builder, name, xml_content_text(content, arena)), none);
    }
    return record_of(&builder, none, &members);
}
