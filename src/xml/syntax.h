/* Checks single pieces of XML: names, tags, references and sections.
 *
 * The text must be followed by XML_PADDING bytes that can be read, the first of which is no part of
 * a name. Each function moves `*at` past the piece; or says that the text ends inside it, and
 * leaves
 * `*at` alone; or words the fault. */
#ifndef XML_SYNTAX_H
#define XML_SYNTAX_H

#include "base/array.h"
#include "base/vector.h"
#include "xml/markup.h"

enum { XML_PADDING = 64, MAX_XML_DEPTH = 256, MAX_ATTRIBUTES = 1024, LONGEST_XML_NAME = 1024 };

typedef enum XmlOutcome { XML_WHOLE, XML_CUT, XML_BROKEN } XmlOutcome;

/* A reference to an entity that is not built in, or to a number that is no character of XML. */
typedef struct XmlReference {
    uint32_t offset, length; /* of its name */
    bool is_in_attribute;
} XmlReference;

/* For each kind of section, a stretch of the stream in which none ends. Without it, every section
 * that is never closed would cost a search of all that follows. */
typedef struct XmlGaps {
    uint64_t origin; /* of the text, in the stream */
    uint64_t from[3], until[3];
} XmlGaps;

typedef struct XmlSyntax {
    Context *cx;
    Text text;
    ARRAY(XmlReference) references;
    bool mends_references; /* so one to such a number is no fault */
    XmlGaps *gaps;         /* null unless the text is a stream's */
    size_t fault_offset;
    char fault[640];
} XmlSyntax;

/* What a pass over all the bytes of some text finds. */
typedef struct XmlSurvey {
    uint64_t line_ends;
    bool has_high_bytes, has_controls, has_returns;
} XmlSurvey;

XmlSurvey xml_survey(Text text);

/* These deal with what is no character of XML, in text that ought to be UTF-8: how many bytes stand
 * before the first; the text with U+FFFD for each; and a fault at the first. */
size_t xml_valid_length(Text text);
void xml_append_mended(Buffer *out, Text text);
XmlOutcome xml_check_characters(XmlSyntax *syntax, Text text);

XmlOutcome xml_fault(XmlSyntax *syntax, const char *at, const char *format, ...) PRINTF_LIKE(3, 4);

/* From the end of a start tag's name. */
XmlOutcome xml_pass_attributes(XmlSyntax *syntax, const char **at);
/* From the start of each. An end tag gives its name. */
XmlOutcome xml_pass_start_tag(XmlSyntax *syntax, const char **at);
XmlOutcome xml_pass_end_tag(XmlSyntax *syntax, const char **at, Text *name);
XmlOutcome xml_pass_reference(XmlSyntax *syntax, const char **at, bool is_in_attribute);
XmlOutcome xml_pass_section(XmlSyntax *syntax, const char **at); /* a comment, CDATA or <? ?> */

/* Whether the text starts with `<?xml` and a blank. */
bool xml_is_declaration(Text text);

ALWAYS_INLINE const char *xml_name_end(const char *at) {
    for (;; at += VECTOR_SIZE) {
        Bytes c = bytes_at(at);
        Flags is_letter = (Bytes)((c | 0x20) - 'a') < 26;
        Flags is_sign = ((Bytes)(c - '-') <= ':' - '-') & (c != '/');
        uint32_t others = bits_of(is_letter | is_sign | (c == '_') | (Flags)c) ^ 0xFFFF;
        if (LIKELY(others)) {
            return at + __builtin_ctz(others);
        }
    }
}

/* The first of three bytes, or a place at or past `end`. */
ALWAYS_INLINE const char *xml_find(const char *at, const char *end, unsigned char a,
                                   unsigned char b, unsigned char c) {
    for (;; at += 2 * VECTOR_SIZE) {
        Bytes low = bytes_at(at);
        Bytes high = bytes_at(at + VECTOR_SIZE);
        uint32_t found = bits_of((low == a) | (low == b) | (low == c)) |
                         bits_of((high == a) | (high == b) | (high == c)) << VECTOR_SIZE;
        if (LIKELY(found)) {
            return at + __builtin_ctz(found);
        }
        if (at >= end) {
            return at;
        }
    }
}

#endif
