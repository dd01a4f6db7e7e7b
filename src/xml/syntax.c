#include "xml/syntax.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_COUNTED_IN_A_BYTE = 255 };

static uint64_t sum_of(Bytes counts) {
    const uint64_t evens = 0x00FF00FF00FF00FF;
    uint64_t halves[2];
    memcpy(halves, &counts, sizeof halves);
    uint64_t pairs = (halves[0] & evens) + (halves[0] >> 8 & evens) + (halves[1] & evens) +
                     (halves[1] >> 8 & evens);
    return pairs * 0x0001000100010001 >> 48;
}

XmlSurvey xml_survey(Text text) {
    static const Bytes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    XmlSurvey survey = {0};
    Bytes all = {0};
    Flags controls = {0};
    Flags returns = {0};
    for (size_t at = 0; at < text.length;) {
        Bytes counts = {0};
        size_t stop = MIN(text.length, at + (size_t)MAX_COUNTED_IN_A_BYTE * VECTOR_SIZE);
        for (; at < stop; at += VECTOR_SIZE) {
            Bytes c = bytes_at(text.bytes + at);
            if (UNLIKELY(stop - at < VECTOR_SIZE)) {
                Bytes inside = (Bytes)(places < (unsigned char)(stop - at));
                c = (c & inside) | (~inside & ' ');
            }
            all |= c;
            returns |= c == '\r';
            controls |= (c < ' ') & ~((c == '\n') | (c == '\t') | (c == '\r'));
            counts -= (Bytes)(c == '\n');
        }
        survey.line_ends += sum_of(counts);
    }
    survey.has_high_bytes = bits_of((Flags)all);
    survey.has_controls = bits_of(controls);
    survey.has_returns = bits_of(returns);
    return survey;
}

XmlOutcome xml_fault(XmlSyntax *syntax, const char *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(syntax->fault, sizeof syntax->fault, format, arguments);
    va_end(arguments);
    syntax->fault_offset = (size_t)(at - syntax->text.bytes);
    return XML_BROKEN;
}

size_t xml_valid_length(Text text) {
    size_t at = 0;
    while (at < text.length) {
        if (text.length - at >= VECTOR_SIZE && !bits_of((Flags)bytes_at(text.bytes + at) < ' ')) {
            at += VECTOR_SIZE;
            continue;
        }
        uint32_t code;
        size_t length = utf8_decode(text_after(text, at), &code);
        if (length == 0 || !xml_allows_character(code)) {
            break;
        }
        at += length;
    }
    return at;
}

void xml_append_mended(Buffer *out, Text text) {
    const char *copied = text.bytes;
    while (text.length > 0) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (length > 0 && !xml_allows_character(code)) {
            utf8_append_mended(out, text_between(copied, text.bytes));
            buffer_append(out, text_of(REPLACEMENT_CHARACTER));
            copied = text.bytes + length;
        }
        text = text_after(text, MAX(length, 1));
    }
    utf8_append_mended(out, text_between(copied, text.bytes));
}

XmlOutcome xml_check_characters(XmlSyntax *syntax, Text text) {
    Text rest = text_after(text, xml_valid_length(text));
    uint32_t code;
    return rest.length == 0 ? XML_WHOLE
           : utf8_decode(rest, &code)
               ? xml_fault(syntax, rest.bytes, "XML does not allow the character U+%04X", code)
               : xml_fault(syntax, rest.bytes, "it is not UTF-8");
}

static const char *end_of(const XmlSyntax *syntax) {
    return syntax->text.bytes + syntax->text.length;
}

/* What is wrong at the very end may only be that the rest has not come. */
static XmlOutcome cut_or_fault(XmlSyntax *syntax, const char *at, const char *cause) {
    return at >= end_of(syntax) ? XML_CUT : xml_fault(syntax, at, "%s", cause);
}

static const char *past_blanks(const char *at) {
    while (is_blank(*at)) {
        at++;
    }
    return at;
}

ALWAYS_INLINE XmlOutcome pass_name(XmlSyntax *syntax, const char **at, const char *cause) {
    if (!xml_starts_name(**at)) {
        return cut_or_fault(syntax, *at, cause);
    }
    const char *end = xml_name_end(*at);
    if (end - *at > LONGEST_XML_NAME) {
        return xml_fault(syntax, *at, "a name is longer than the limit of %d bytes",
                         LONGEST_XML_NAME);
    }
    *at = end;
    return end < end_of(syntax) ? XML_WHOLE : XML_CUT;
}

XmlOutcome xml_pass_reference(XmlSyntax *syntax, const char **at, bool is_in_attribute) {
    const char *name = *at + 1;
    const char *end = xml_name_end(name + (*name == '#'));
    if (end >= end_of(syntax) && end - name <= LONGEST_XML_NAME) {
        return XML_CUT;
    }
    if (*end != ';' || !(*name == '#' || xml_starts_name(*name)) || end - name > LONGEST_XML_NAME) {
        return xml_fault(syntax, *at,
                         "this & starts no reference; write &amp; for the sign itself");
    }
    if (!xml_character_named(text_between(name, end))) {
        if (*name == '#' && (!syntax->mends_references ||
                             xml_reference_number(text_between(name, end)) == NO_NUMBER)) {
            return xml_fault(syntax, *at, "&%s; is no character that XML allows",
                             SHOWN(text_between(name, end)));
        }
        XmlReference reference = {(uint32_t)(name - syntax->text.bytes), (uint32_t)(end - name),
                                  is_in_attribute};
        /* A tag that was cut is read again. */
        if (syntax->references.count == 0 ||
            ARRAY_LAST(syntax->references).offset < reference.offset) {
            ARRAY_PUSH(syntax->cx, syntax->references, reference);
        }
    }
    *at = end + 1;
    return XML_WHOLE;
}

static XmlOutcome pass_value(XmlSyntax *syntax, const char **at) {
    const char *next = past_blanks(*at);
    if (*next != '=') {
        return cut_or_fault(syntax, next, "an attribute needs = and a value");
    }
    next = past_blanks(next + 1);
    char quote = *next;
    if (quote != '"' && quote != '\'') {
        return cut_or_fault(syntax, next, "the value of an attribute needs quotes");
    }
    for (next++;;) {
        next = xml_find(next, end_of(syntax), (unsigned char)quote, '<', '&');
        if (next >= end_of(syntax) || *next == '<') {
            return cut_or_fault(syntax, next,
                                "the value of an attribute holds <; is a quote missing?");
        }
        if (*next == quote) {
            *at = next + 1;
            return XML_WHOLE;
        }
        XmlOutcome outcome = xml_pass_reference(syntax, &next, true);
        if (outcome != XML_WHOLE) {
            return outcome;
        }
    }
}

XmlOutcome xml_pass_attributes(XmlSyntax *syntax, const char **at) {
    Text names[MAX_ATTRIBUTES];
    const char *next = *at;
    for (size_t count = 0;; count++) {
        const char *name = past_blanks(next);
        if (*name == '>' || (*name == '/' && name[1] == '>')) {
            *at = name + 1 + (*name == '/');
            return XML_WHOLE;
        }
        const char *cause = "expected an attribute or the end of the tag";
        if (name == next || *name == '/') {
            return cut_or_fault(syntax, name + (*name == '/'), cause);
        }
        if (count == MAX_ATTRIBUTES) {
            return xml_fault(syntax, name, "a tag has more than the limit of %d attributes",
                             MAX_ATTRIBUTES);
        }
        next = name;
        XmlOutcome outcome = pass_name(syntax, &next, cause);
        names[count] = text_between(name, next);
        outcome = outcome == XML_WHOLE ? pass_value(syntax, &next) : outcome;
        if (outcome != XML_WHOLE) {
            return outcome;
        }
        for (size_t i = 0; i < count; i++) {
            if (text_equal(names[i], names[count])) {
                return xml_fault(syntax, name, "the attribute '%s' is given twice",
                                 SHOWN(names[i]));
            }
        }
    }
}

XmlOutcome xml_pass_start_tag(XmlSyntax *syntax, const char **at) {
    const char *next = *at + 1;
    XmlOutcome outcome =
        pass_name(syntax, &next, "this < starts no tag; write &lt; for the sign itself");
    outcome = outcome == XML_WHOLE ? xml_pass_attributes(syntax, &next) : outcome;
    *at = outcome == XML_WHOLE ? next : *at;
    return outcome;
}

XmlOutcome xml_pass_end_tag(XmlSyntax *syntax, const char **at, Text *name) {
    const char *next = *at + 2;
    XmlOutcome outcome = pass_name(syntax, &next, "an end tag needs a name");
    *name = text_between(*at + 2, next);
    next = past_blanks(next);
    if (outcome == XML_WHOLE && *next != '>') {
        return cut_or_fault(syntax, next, "expected > to finish the end tag");
    }
    *at = outcome == XML_WHOLE ? next + 1 : *at;
    return outcome;
}

bool xml_is_declaration(Text text) {
    return text.length > 5 && text_is_word((Text){text.bytes, 5}, "<?xml") &&
           is_blank(text.bytes[5]);
}

static const char *find_closing(XmlSyntax *syntax, size_t kind, const char *from, Text closing) {
    XmlGaps *gaps = syntax->gaps ? syntax->gaps : &(XmlGaps){0};
    Text text = syntax->text;
    uint64_t start = gaps->origin + (uint64_t)(from - text.bytes);
    if (start < gaps->from[kind] || start > gaps->until[kind]) {
        gaps->from[kind] = gaps->until[kind] = start;
    }
    size_t searched = MIN(gaps->until[kind] - gaps->origin, text.length);
    const char *found = text_find(text_after(text, searched), closing);
    gaps->until[kind] = gaps->origin + (found ? (size_t)(found - text.bytes)
                                              : MAX(searched, text.length - closing.length));
    return found;
}

XmlOutcome xml_pass_section(XmlSyntax *syntax, const char **at) {
    static const char *const sections[][2] = {{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}};
    Text rest = text_between(*at, end_of(syntax));
    if (xml_is_declaration(rest)) {
        return xml_fault(syntax, *at, "an XML declaration stands inside an element");
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        Text opening = text_of(sections[i][0]);
        Text closing = text_of(sections[i][1]);
        if (text_starts_with(opening, rest)) {
            return XML_CUT;
        }
        if (text_starts_with(rest, opening)) {
            const char *from = *at + opening.length;
            const char *found = find_closing(syntax, i, from, closing);
            /* Or else a comment that was cut would take in all documents up to the next one. */
            const char *inner =
                found && i == 0 ? text_find(text_between(from, found), opening) : NULL;
            if (inner) {
                return xml_fault(syntax, inner, "this comment starts inside another");
            }
            *at = found ? found + closing.length : *at;
            return found ? XML_WHOLE : XML_CUT;
        }
    }
    return xml_fault(syntax, *at, "this <! starts no comment and no CDATA section");
}
