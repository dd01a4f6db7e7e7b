#include "xml/markup.h"

#include "base/utf8.h"

enum { CONTROL_PICTURES = 0x2400, LAST_CHARACTER = 0x10FFFF };

static Text take_through(Text *rest, size_t from, const char *terminator) {
    Text taken = text_between(rest->bytes, text_find(text_after(*rest, from), text_of(terminator)) +
                                               strlen(terminator));
    *rest = text_after(*rest, taken.length);
    return taken;
}

static XmlToken take_tag(Text *rest) {
    const char *at = rest->bytes;
    const char *end = at + rest->length;
    for (; *at != '>'; at++) {
        if (*at == '"' || *at == '\'') {
            at = memchr(at + 1, *at, (size_t)(end - at - 1));
        }
    }
    XmlToken token = {rest->bytes[1] == '/' ? TOKEN_CLOSE
                      : at[-1] == '/'       ? TOKEN_EMPTY
                                            : TOKEN_OPEN,
                      text_between(rest->bytes, at + 1)};
    *rest = text_between(at + 1, end);
    return token;
}

XmlToken xml_take_token(Text *rest) {
    if (rest->length == 0) {
        return (XmlToken){TOKEN_NONE, *rest};
    }
    if (rest->bytes[0] != '<') {
        const char *tag = memchr(rest->bytes, '<', rest->length);
        Text characters = tag ? text_between(rest->bytes, tag) : *rest;
        *rest = text_after(*rest, characters.length);
        return (XmlToken){TOKEN_CHARACTERS, characters};
    }
    if (rest->bytes[1] == '?') {
        return (XmlToken){TOKEN_REMARK, take_through(rest, 2, "?>")};
    }
    if (rest->bytes[1] != '!') {
        return take_tag(rest);
    }
    if (rest->bytes[2] == '-') {
        return (XmlToken){TOKEN_REMARK, take_through(rest, 4, "-->")};
    }
    Text inside = text_after(take_through(rest, 0, "]]>"), strlen("<![CDATA["));
    return (XmlToken){TOKEN_CDATA, {inside.bytes, inside.length - 3}};
}

Text xml_take_content(Text *rest) {
    const char *start = rest->bytes;
    for (size_t depth = 1;;) {
        XmlToken token = xml_take_token(rest);
        depth += token.kind == TOKEN_OPEN;
        if (token.kind == TOKEN_CLOSE && --depth == 0) {
            return text_between(start, token.text.bytes);
        }
    }
}

Text xml_take_name(Text *tag) {
    size_t end = 1;
    while (end < tag->length && xml_continues_name(tag->bytes[end])) {
        end++;
    }
    Text name = {tag->bytes + 1, end - 1};
    *tag = text_after(*tag, end);
    return name;
}

bool xml_take_attribute(Text *rest, XmlAttribute *attribute) {
    const char *at = rest->bytes;
    const char *end = at + rest->length;
    while (at < end && is_blank(*at)) {
        at++;
    }
    if (at == end || *at == '>' || *at == '/') {
        return false;
    }
    const char *name = at;
    while (*at != '=' && !is_blank(*at)) {
        at++;
    }
    attribute->name = text_between(name, at);
    while (*at != '"' && *at != '\'') {
        at++;
    }
    const char *quote = memchr(at + 1, *at, (size_t)(end - at - 1));
    attribute->value = text_between(at + 1, quote);
    *rest = text_between(quote + 1, end);
    return true;
}

bool xml_has_attribute(Text attributes, Text written_name) {
    for (XmlAttribute attribute; xml_take_attribute(&attributes, &attribute);) {
        if (text_equal(attribute.name, written_name)) {
            return true;
        }
    }
    return false;
}

bool xml_find_attribute(Text attributes, Text name, XmlAttribute *found) {
    bool is_found = false;
    for (XmlAttribute attribute; xml_take_attribute(&attributes, &attribute);) {
        if (xml_declares_namespace(attribute.name)) {
            continue;
        }
        if (text_equal(attribute.name, name)) {
            *found = attribute;
            return true;
        }
        if (attribute.name.bytes[attribute.name.length - 1] != name.bytes[name.length - 1]) {
            continue;
        }
        Text local = xml_local_name(attribute.name);
        if (text_equal(local, xml_local_name(name)) &&
            (!is_found || local.length == attribute.name.length)) {
            *found = attribute;
            is_found = true;
        }
    }
    return is_found;
}

bool xml_root_has_child(Text document, Text local_name) {
    xml_take_token(&document);
    for (XmlToken token; (token = xml_take_token(&document)).kind != TOKEN_NONE;) {
        if ((token.kind == TOKEN_OPEN || token.kind == TOKEN_EMPTY) &&
            text_equal(xml_local_name(xml_take_name(&token.text)), local_name)) {
            return true;
        }
        if (token.kind == TOKEN_OPEN) {
            xml_take_content(&document);
        }
    }
    return false;
}

Text xml_local_name(Text name) {
    size_t start = name.length;
    while (start > 0 && name.bytes[start - 1] != ':') {
        start--;
    }
    return start < name.length ? text_after(name, start) : name;
}

bool xml_declares_namespace(Text attribute_name) {
    return attribute_name.bytes[0] == 'x' && (text_is(attribute_name, "xmlns") ||
                                              text_starts_with(attribute_name, text_of("xmlns:")));
}

uint32_t xml_reference_number(Text name) {
    uint32_t base = name.length > 1 && name.bytes[1] == 'x' ? 16 : 10;
    Text digits = text_after(name, base == 16 ? 2 : 1);
    uint32_t code = 0;
    for (size_t i = 0; i < digits.length; i++) {
        char c = ascii_lower(digits.bytes[i]);
        uint32_t digit = is_digit(c)    ? (uint32_t)(c - '0')
                         : is_letter(c) ? (uint32_t)(c - 'a' + 10)
                                        : base;
        if (digit >= base) {
            return NO_NUMBER;
        }
        code = MIN(code * base + digit, LAST_CHARACTER + 1);
    }
    return digits.length > 0 ? code : NO_NUMBER;
}

uint32_t xml_character_named(Text name) {
    if (name.length > 0 && name.bytes[0] == '#') {
        uint32_t code = xml_reference_number(name);
        return xml_allows_character(code) ? code : 0;
    }
    return text_is(name, "amp")    ? '&'
           : text_is(name, "lt")   ? '<'
           : text_is(name, "gt")   ? '>'
           : text_is(name, "quot") ? '"'
           : text_is(name, "apos") ? '\''
                                   : 0;
}

/* Every line end becomes a line feed, and in an attribute every blank becomes a space. */
static char *decode(char *out, Text text, bool has_references, bool is_attribute) {
    for (const char *at = text.bytes, *end = at + text.length; at < end; at++) {
        if (*at == '&' && has_references) {
            const char *name = at + 1;
            at = memchr(at, ';', (size_t)(end - at));
            out += utf8_encode(xml_character_named(text_between(name, at)), out);
        } else if (*at != '\r' || at + 1 == end || at[1] != '\n') {
            *out++ = is_attribute && is_blank(*at) ? ' ' : *at == '\r' ? '\n' : *at;
        }
    }
    return out;
}

static bool needs_decoding(Text text, char highest_blank) {
    bool is_needed = false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        is_needed |= (c == '&') | (c == '<') | (c == '\r') |
                     ((c == '\t' || c == '\n') & (c <= highest_blank));
    }
    return is_needed;
}

Text xml_content_text(Text content, Arena *arena) {
    if (!needs_decoding(content, 0)) {
        return content;
    }
    char *start = ARENA_ARRAY(arena, char, content.length);
    char *out = start;
    for (XmlToken token; (token = xml_take_token(&content)).kind != TOKEN_NONE;) {
        if (token.kind <= TOKEN_CDATA) {
            out = decode(out, token.text, token.kind == TOKEN_CHARACTERS, false);
        }
    }
    return text_between(start, out);
}

Text xml_attribute_text(Text value, Arena *arena) {
    if (!needs_decoding(value, '\n')) {
        return value;
    }
    char *start = ARENA_ARRAY(arena, char, value.length);
    return text_between(start, decode(start, value, true, true));
}

static const char *escape_of(char c, bool is_attribute) {
    switch (c) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '\r':
        return "&#13;";
    case '"':
        return is_attribute ? "&quot;" : NULL;
    case '\'':
        return is_attribute ? "&apos;" : NULL;
    case '\n':
        return is_attribute ? "&#10;" : NULL;
    case '\t':
        return is_attribute ? "&#9;" : NULL;
    default:
        return NULL;
    }
}

void xml_escape(Buffer *out, Text text, bool is_attribute) {
    for (size_t i = 0; i < text.length; i++) {
        char c = text.bytes[i];
        const char *escape = escape_of(c, is_attribute);
        if (escape) {
            buffer_append(out, text_of(escape));
        } else if ((unsigned char)c < ' ' && !is_blank(c)) {
            out->length += utf8_encode(CONTROL_PICTURES + (uint32_t)c, buffer_reserve(out, 4));
        } else if (c == '\xEF' && text.length - i > 2 && text.bytes[i + 1] == '\xBF' &&
                   (text.bytes[i + 2] | 1) == '\xBF') {
            /* Nor can it hold U+FFFE and U+FFFF. */
            buffer_append(out, text_of("\xEF\xBF\xBD"));
            i += 2;
        } else {
            buffer_put(out, c);
        }
    }
}
