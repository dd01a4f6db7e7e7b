/* A document in another encoding, or with bad characters, entities or attributes to be defaulted,
 * is written again without them, and read anew. Nothing after the scanner then knows of any. */
#include "base/utf8.h"
#include "formats/xml/documents.h"

#include <errno.h>
#include <iconv.h>

static Text padded(Buffer *buffer) {
    memset(buffer_reserve(buffer, XML_PADDING), 0, XML_PADDING);
    return buffer_text(buffer);
}

/* Emptied. The text at hand may be in the other. */
static Buffer *next_buffer(XmlDocuments *documents) {
    documents->turn = !documents->turn;
    Buffer *buffer = &documents->rewritten[documents->turn];
    buffer->length = 0;
    return buffer;
}

static void warn_at(XmlDocuments *documents, const char *start, const char *place) {
    Reader *reader = documents->reader;
    if (notice_may_be_due(reader->cx, reader->decoder.bad_bytes_warning)) {
        reader_warn_of_bad_bytes(
            reader, reader->line + reader_count_lines(reader, text_between(start, place)));
    }
}

bool xml_is_shifted(const XmlDocuments *documents, Text text) {
    enum { SHIFT_OUT = 0x0E, ESCAPE = 0x1B };
    return documents->encoding[0] && (text_is_word(text_of(documents->encoding), "UTF-7")
                                          ? memchr(text.bytes, '+', text.length) != NULL
                                          : memchr(text.bytes, ESCAPE, text.length) ||
                                                memchr(text.bytes, SHIFT_OUT, text.length));
}

/* Null if the encoding is unknown. */
static void *converter_of(XmlDocuments *documents) {
    if (strcmp(documents->encoding, documents->converted_encoding) != 0) {
        if (*documents->converter) {
            iconv_close(*documents->converter);
        }
        iconv_t opened = iconv_open("UTF-8", documents->encoding);
        *documents->converter = (intptr_t)opened == -1 ? NULL : opened;
        memcpy(documents->converted_encoding, documents->encoding, LONGEST_ENCODING);
    }
    return *documents->converter;
}

/* Returns 0 or an errno value. Null bytes ask for what is held back, and end the shift state. */
static int convert_some(void *converter, Text *text, Buffer *out) {
    size_t room = 2 * text->length + VECTOR_SIZE;
    char *to = buffer_reserve(out, room);
    size_t result = iconv(converter, (char **)&text->bytes, &text->length, &to, &room);
    out->length = (size_t)(to - out->bytes);
    return result == SIZE_MAX ? errno : 0;
}

static Text converted(XmlDocuments *documents, void *converter, Text text) {
    Buffer *out = next_buffer(documents);
    for (Text rest = text; rest.length > 0;) {
        int error = convert_some(converter, &rest, out);
        if (error && error != E2BIG) {
            warn_at(documents, text.bytes, rest.bytes);
            buffer_append(out, text_of(REPLACEMENT_CHARACTER));
            rest = text_after(rest, MIN(rest.length, 1));
        }
    }
    convert_some(converter, &(Text){0}, out);
    return padded(out);
}

static Text mended(XmlDocuments *documents, Text text) {
    size_t valid = xml_valid_length(text);
    if (valid == text.length) {
        return text;
    }
    warn_at(documents, text.bytes, text.bytes + valid);
    Buffer *out = next_buffer(documents);
    xml_append_mended(out, text);
    return padded(out);
}

static bool needs_converting(const XmlDocuments *documents, Text text, XmlSurvey survey) {
    return documents->encoding[0] && (survey.has_high_bytes || xml_is_shifted(documents, text));
}

Text xml_converted(XmlDocuments *documents, Text text) {
    bool converts = documents->encoding[0] && needs_converting(documents, text, xml_survey(text)) &&
                    converter_of(documents);
    return mended(documents, converts ? converted(documents, converter_of(documents), text) : text);
}

static XmlOutcome scan_again(XmlScanner *scanner, Text text) {
    xml_scanner_drop(scanner);
    xml_scanner_begin(scanner);
    XmlOutcome outcome = xml_scan(scanner, text);
    return outcome == XML_CUT || (outcome == XML_WHOLE && scanner->at < text.length)
               ? xml_fault(&scanner->syntax, text.bytes, "the tags in its entities do not match")
               : outcome;
}

/* Each of these leaves the scanner with the document as it then is. */

static Text scanned(const XmlScanner *scanner) {
    return (Text){scanner->syntax.text.bytes, scanner->at};
}

static XmlOutcome decode(XmlDocuments *documents, XmlSurvey survey) {
    XmlScanner *scanner = documents->scanner;
    Text written = scanned(scanner);
    Text text = written;
    if (needs_converting(documents, text, survey)) {
        if (!converter_of(documents)) {
            return xml_fault(&scanner->syntax, text.bytes, "its encoding, %s, is unknown",
                             SHOWN(text_of(documents->encoding)));
        }
        text = converted(documents, converter_of(documents), text);
    }
    if (text.bytes != written.bytes || survey.has_high_bytes || survey.has_controls) {
        text = mended(documents, text);
    }
    return text.bytes == written.bytes ? XML_WHOLE : scan_again(scanner, text);
}

static XmlOutcome expand(XmlDocuments *documents) {
    XmlScanner *scanner = documents->scanner;
    XmlSyntax *syntax = &scanner->syntax;
    size_t most = scanner->at + MAX_ENTITY_GROWTH;
    XmlOutcome outcome = XML_WHOLE;
    for (int depth = 0; outcome == XML_WHOLE && syntax->references.count > 0; depth++) {
        if (depth == MAX_ENTITY_DEPTH) {
            return xml_fault(syntax, syntax->text.bytes,
                             "its entities are nested deeper than the limit of %d",
                             MAX_ENTITY_DEPTH);
        }
        Buffer *out = next_buffer(documents);
        const char *replaced = NULL;
        outcome = xml_expand(syntax, scanner->at, &documents->entities, most, out, &replaced);
        if (replaced) {
            warn_at(documents, syntax->text.bytes, replaced);
        }
        outcome = outcome == XML_WHOLE ? scan_again(scanner, padded(out)) : outcome;
    }
    return outcome;
}

static XmlOutcome add_defaults(XmlDocuments *documents) {
    XmlScanner *scanner = documents->scanner;
    Buffer *out = next_buffer(documents);
    if (!xml_defaults_apply(&documents->defaults, scanned(scanner), out)) {
        return xml_fault(&scanner->syntax, scanner->syntax.text.bytes,
                         "the defaults of its attributes add more than the limit of 16 MB");
    }
    if (out->length == scanner->at) {
        return XML_WHOLE;
    }
    XmlOutcome outcome = scan_again(scanner, padded(out));
    return outcome == XML_WHOLE ? expand(documents) : outcome;
}

XmlOutcome xml_rewrite(XmlDocuments *documents, XmlSurvey survey) {
    XmlScanner *scanner = documents->scanner;
    XmlSyntax *syntax = &scanner->syntax;
    const char *written = syntax->text.bytes;
    /* In rewritten text, a fault can only be placed at the entity that the trouble began with. */
    size_t blame = syntax->references.count > 0 ? syntax->references.items->offset - 1 : 0;
    XmlOutcome outcome = decode(documents, survey);
    outcome = outcome == XML_WHOLE ? expand(documents) : outcome;
    if (outcome == XML_WHOLE && xml_has_defaults(&documents->defaults)) {
        outcome = add_defaults(documents);
    }
    if (syntax->text.bytes == written) {
        return outcome;
    }
    syntax->fault_offset = blame;
    if (outcome == XML_WHOLE) {
        syntax->text.bytes =
            arena_copy(&documents->arena, (Text){syntax->text.bytes, scanner->at + XML_PADDING})
                .bytes;
        documents->arena_bytes += scanner->at;
    }
    return outcome;
}
