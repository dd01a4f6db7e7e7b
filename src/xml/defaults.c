#include "xml/defaults.h"

#include "base/hash.h"

/* One without an attribute heads the list of an element's defaults. */
struct XmlDefault {
    Text element, attribute, literal;
    XmlDefault *next, *last;
};

static uint64_t hash_of(const XmlDefaults *defaults, Text element, Text attribute) {
    return hash_text(attribute, hash_text(element, defaults->arena.cx->hash_seed));
}

static XmlDefault *find(const XmlDefaults *defaults, Text element, Text attribute) {
    uint64_t hash = hash_of(defaults, element, attribute);
    TABLE_MATCHES (slot, &defaults->by_name, hash) {
        XmlDefault *known = slot->item;
        if (text_equal(known->element, element) && text_equal(known->attribute, attribute)) {
            return known;
        }
    }
    return NULL;
}

static XmlDefault *insert(XmlDefaults *defaults, Text element, Text attribute, Text literal) {
    Arena *arena = &defaults->arena;
    XmlDefault *added = ARENA_ARRAY(arena, XmlDefault, 1);
    *added = (XmlDefault){element, arena_copy(arena, attribute), arena_copy(arena, literal), NULL,
                          added};
    table_insert(arena->cx, &defaults->by_name, hash_of(defaults, element, attribute), added);
    return added;
}

void xml_defaults_add(XmlDefaults *defaults, Text element, Text attribute, Text literal) {
    if (element.length > LONGEST_XML_NAME || find(defaults, element, attribute)) {
        return;
    }
    Text none = text_of("");
    XmlDefault *head = find(defaults, element, none);
    head = head ? head : insert(defaults, arena_copy(&defaults->arena, element), none, none);
    XmlDefault *added = insert(defaults, head->element, attribute, literal);
    ARRAY_PUSH(defaults->arena.cx, defaults->declared, added);
    if (literal.length > 0) {
        head->last->next = added;
        head->last = added;
        defaults->has_values = true;
    }
}

/* A name, a keyword, a literal or an enumeration; empty at anything else. */
static Text take_word(Text *rest) {
    while (rest->length > 0 && is_blank(rest->bytes[0])) {
        *rest = text_after(*rest, 1);
    }
    if (rest->length == 0) {
        return *rest;
    }
    const char *start = rest->bytes;
    const char *end = xml_name_end(start + (*start == '#'));
    if (*start == '(' || *start == '"' || *start == '\'') {
        const char *closing = memchr(start + 1, *start == '(' ? ')' : *start, rest->length - 1);
        end = closing ? closing + 1 : start;
    }
    Text word = {start, MIN((size_t)(end - start), rest->length)};
    *rest = text_after(*rest, word.length);
    return word;
}

void xml_defaults_declare(XmlDefaults *defaults, Text rest) {
    Text element = take_word(&rest);
    for (Text name; (name = take_word(&rest)).length > 0 && xml_starts_name(name.bytes[0]);) {
        if (text_is(take_word(&rest), "NOTATION")) {
            take_word(&rest);
        }
        Text value = take_word(&rest);
        value = text_is(value, "#FIXED") ? take_word(&rest) : value;
        bool is_literal = value.length > 0 && (value.bytes[0] == '"' || value.bytes[0] == '\'');
        xml_defaults_add(defaults, element, name, is_literal ? value : text_of(""));
    }
}

void xml_defaults_clear(XmlDefaults *defaults) {
    if (defaults->declared.count > 0) {
        table_destroy(defaults->arena.cx, &defaults->by_name);
        arena_reset(&defaults->arena);
        defaults->declared.count = 0;
        defaults->has_values = false;
    }
}

void xml_defaults_serialize(XmlDefaults *defaults, Snapshot *s) {
    uint32_t count = snapshot_count(s, defaults->declared.count);
    for (uint32_t i = 0; i < count; i++) {
        XmlDefault each = s->is_loading ? (XmlDefault){0} : *defaults->declared.items[i];
        snapshot_text(s, &each.element);
        snapshot_text(s, &each.attribute);
        snapshot_text(s, &each.literal);
        xml_defaults_add(defaults, each.element, each.attribute, each.literal);
    }
}

/* Those that `nearer` declares are left to it. No more are added than make the tag too long. */
static void add_lacking(const XmlDefaults *defaults, const XmlDefaults *nearer, Text element,
                        Text attributes, Buffer *out) {
    const XmlDefault *each = find(defaults, element, text_of(""));
    for (int count = 0; each && (each = each->next) && count <= MAX_ATTRIBUTES; count++) {
        if (!xml_has_attribute(attributes, each->attribute) &&
            !(nearer && find(nearer, element, each->attribute))) {
            buffer_put(out, ' ');
            buffer_append(out, each->attribute);
            buffer_put(out, '=');
            buffer_append(out, each->literal);
        }
    }
}

bool xml_defaults_apply(const XmlDefaults *defaults, Text document, Buffer *out) {
    const char *copied = document.bytes;
    Text rest = document;
    for (XmlToken token; (token = xml_take_token(&rest)).kind != TOKEN_NONE;) {
        if (token.kind != TOKEN_OPEN && token.kind != TOKEN_EMPTY) {
            continue;
        }
        const char *tag_end = rest.bytes - strlen(token.kind == TOKEN_EMPTY ? "/>" : ">");
        buffer_append(out, text_between(copied, tag_end));
        copied = tag_end;
        Text element = xml_take_name(&token.text);
        add_lacking(defaults, NULL, element, token.text, out);
        if (defaults->fallback) {
            add_lacking(defaults->fallback, defaults, element, token.text, out);
        }
        if (out->length > (size_t)(copied - document.bytes) + MAX_DEFAULTS_GROWTH) {
            return false;
        }
    }
    buffer_append(out, text_between(copied, rest.bytes));
    return true;
}
