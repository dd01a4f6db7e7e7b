/* An element with { expressions } in its content and in the values of its attributes. */
#include "frontend/qlmxs/syntax.h"
#include "xml/scanner.h"

enum { MAX_TEMPLATE_PARTS = 10000 };

typedef struct TemplateReader {
    XPathParser *parser;
    Template parts;
    size_t start, markup_start;
    Buffer outline; /* the template with blanks for its expressions, to be checked as XML */
} TemplateReader;

static void add_part(TemplateReader *reader, TemplatePart part) {
    if (reader->parts.count == MAX_TEMPLATE_PARTS) {
        xpath_fail(reader->parser, reader->start, "a template can have at most %d parts",
                   MAX_TEMPLATE_PARTS);
    }
    ARRAY_PUSH(reader->outline.cx, reader->parts, part);
}

static void end_markup(TemplateReader *reader) {
    const XPathParser *parser = reader->parser;
    Text markup = {parser->text.bytes + reader->markup_start, parser->at - reader->markup_start};
    buffer_append(&reader->outline, markup);
    if (markup.length > 0) {
        add_part(reader, (TemplatePart){.markup = markup});
    }
}

/* At a brace. A doubled one stands for itself. */
static void read_braces(TemplateReader *reader, bool is_in_attribute) {
    XPathParser *parser = reader->parser;
    const char *brace = parser->text.bytes + parser->at;
    bool is_doubled = brace[1] == brace[0];
    if (*brace == '}' && !is_doubled) {
        xpath_fail(parser, parser->at, "this } closes nothing; write }} for the sign itself");
    }
    parser->at += is_doubled;
    end_markup(reader);
    parser->at++;
    if (!is_doubled) {
        add_part(reader, (TemplatePart){.expression = xpath_parse(parser),
                                        .is_in_attribute = is_in_attribute});
        xpath_expect(parser, "}");
    }
    reader->markup_start = parser->at;
    buffer_repeat(&reader->outline, ' ', parser->at - reader->start - reader->outline.length);
}

static void pass_section(XPathParser *parser, Text rest) {
    XmlSyntax syntax = {.text = rest};
    const char *at = rest.bytes;
    parser->at +=
        xml_pass_section(&syntax, &at) == XML_WHOLE ? (size_t)(at - rest.bytes) : rest.length;
}

static void read_element(TemplateReader *reader) {
    XPathParser *parser = reader->parser;
    bool is_in_tag = false;
    bool is_end_tag = false;
    char quote = '\0';
    for (size_t depth = 0; parser->at < parser->text.length;) {
        Text rest = text_after(parser->text, parser->at);
        char next = rest.bytes[0];
        if ((next == '{' || next == '}') && (quote || !is_in_tag)) {
            read_braces(reader, quote);
            continue;
        }
        if (!is_in_tag && next == '<' && (rest.bytes[1] == '!' || rest.bytes[1] == '?')) {
            pass_section(parser, rest);
            continue;
        }
        parser->at++;
        if (!is_in_tag) {
            is_in_tag = next == '<';
            is_end_tag = is_in_tag && rest.bytes[1] == '/';
        } else if (quote ? next == quote : next == '"' || next == '\'') {
            quote = quote ? '\0' : next;
        } else if (next == '>' && !quote) {
            depth += is_end_tag ? -(size_t)(depth > 0) : rest.bytes[-1] != '/';
            is_in_tag = false;
            if (depth == 0) {
                return;
            }
        }
    }
}

static void check_outline(TemplateReader *reader) {
    Buffer *outline = &reader->outline;
    memset(buffer_reserve(outline, XML_PADDING), 0, XML_PADDING);
    XmlScanner *scanner = xml_scanner_create(xml_automaton_create(outline->cx, 0, NULL));
    XmlSyntax *syntax = &scanner->syntax;
    syntax->text = buffer_text(outline);
    xml_scanner_begin(scanner);
    XmlOutcome outcome = xml_starts_name(outline->bytes[1])
                             ? xml_scan(scanner, syntax->text)
                             : xml_fault(syntax, outline->bytes, "it must be one element");
    if (outcome == XML_CUT) {
        outcome = xml_fault(syntax, outline->bytes, "the element is never closed");
    } else if (outcome == XML_WHOLE && syntax->references.count > 0) {
        outcome = xml_fault(syntax, outline->bytes + syntax->references.items->offset - 1,
                            "this entity is not defined");
    }
    if (outcome != XML_WHOLE || xml_check_characters(syntax, syntax->text) != XML_WHOLE) {
        xpath_fail(reader->parser, reader->start + syntax->fault_offset,
                   "the template is not well-formed: %s", syntax->fault);
    }
    buffer_destroy(outline);
}

Template parse_template(XPathParser *parser) {
    TemplateReader reader = {parser, .start = parser->at, .markup_start = parser->at,
                             .outline = buffer_make(parser->arena->cx)};
    read_element(&reader);
    end_markup(&reader);
    check_outline(&reader);
    return reader.parts;
}
