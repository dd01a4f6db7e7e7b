/* Takes apart XML that the scanner has passed, so nothing here checks it again; and writes XML.
 * Such text is UTF-8, and its only references are to characters and to the five built-in entities.
 */
#ifndef XML_MARKUP_H
#define XML_MARKUP_H

#include "base/arena.h"
#include "base/buffer.h"

typedef enum XmlTokenKind {
    TOKEN_CHARACTERS,
    TOKEN_CDATA,
    TOKEN_OPEN,
    TOKEN_EMPTY, /* <name/> */
    TOKEN_CLOSE,
    TOKEN_REMARK, /* a comment or a processing instruction */
    TOKEN_NONE,
} XmlTokenKind;

typedef struct XmlToken {
    XmlTokenKind kind;
    Text text; /* all of it; of CDATA, what it holds */
} XmlToken;

typedef struct XmlAttribute {
    Text name, value; /* as written */
} XmlAttribute;

XmlToken xml_take_token(Text *rest);

/* After a TOKEN_OPEN: moves past the element's end tag, and gives what lay before that. */
Text xml_take_content(Text *rest);

/* Takes the name off a start tag, which leaves its attributes. */
Text xml_take_name(Text *tag);
bool xml_take_attribute(Text *rest, XmlAttribute *attribute);
bool xml_has_attribute(Text attributes, Text written_name);

/* Of those with the name's local part: the one written just so, or else the one without a prefix,
 * or else the first. */
bool xml_find_attribute(Text attributes, Text name, XmlAttribute *found);

bool xml_root_has_child(Text document, Text local_name);

Text xml_local_name(Text name);
bool xml_declares_namespace(Text attribute_name);

#define NO_NUMBER UINT32_MAX

/* Of a reference such as `#38`. All that are past the last character give the same. */
uint32_t xml_reference_number(Text name);

/* The character that a reference such as `#38` or `amp` stands for, or 0. */
uint32_t xml_character_named(Text name);

/* The characters of some content without its markup, and those of an attribute's value. Each gives
 * the text itself where nothing needs decoding. */
Text xml_content_text(Text content, Arena *arena);
Text xml_attribute_text(Text value, Arena *arena);

/* XML cannot hold most control characters, so each becomes its picture, from U+2400 on. */
void xml_escape(Buffer *out, Text text, bool is_attribute);

static inline bool xml_allows_character(uint32_t code) {
    return code < ' '
               ? is_blank((char)code)
               : code < 0xD800 || (code > 0xDFFF && (code | 1) != 0xFFFF && code <= 0x10FFFF);
}

static inline bool xml_starts_name(char c) {
    return is_letter(c) || c == '_' || (c & 0x80);
}

static inline bool xml_continues_name(char c) {
    return xml_starts_name(c) || is_digit(c) || c == '-' || c == '.' || c == ':';
}

#endif
