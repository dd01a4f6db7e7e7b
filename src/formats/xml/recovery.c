/* Nothing in XML marks where a broken document ends, so this goes by names and by layout. The next
 * document starts at a declaration, after the root's end tag, or at a tag that is called as a root
 * was and is not indented further. All that is passed over is set aside as one record. */
#include "formats/xml/documents.h"

#include <inttypes.h>

#define NOT_YET SIZE_MAX

const char *xml_cause_at(XmlDocuments *documents, size_t fault, const char *cause, Arena *arena) {
    const Reader *reader = documents->reader;
    Text before = {reader_unread(reader).bytes, fault};
    const char *line_end = memrchr(before.bytes, '\n', before.length);
    Text line = line_end ? text_between(line_end + 1, before.bytes + fault) : before;
    size_t column = (line_end ? 0 : documents->column) +
                    (documents->encoding[0] ? line.length : text_characters(line));
    return arena_format(arena, "at line %" PRIu64 ", column %zu, %s",
                        reader->line + xml_survey(before).line_ends, column + 1, cause);
}

static Text name_at(const char *name) {
    return text_between(name, xml_name_end(name));
}

static bool is_outer_end_tag(const XmlDocuments *documents, const char *tag) {
    return documents->outer.count > 0 && tag[0] == '<' && tag[1] == '/' &&
           text_equal(name_at(tag + 2), xml_outer_name(documents, documents->outer.count - 1));
}

/* Documents that were cut short pile up like children of each other, with whole ones between. */
static bool closes_a_namesake(Text text, Text root) {
    for (const char *at; (at = text_find(text, text_of("</")));) {
        if (text_equal(name_at(at + 2), root)) {
            return true;
        }
        text = text_after(text, (size_t)(at + 2 - text.bytes));
    }
    return false;
}

void xml_break(XmlDocuments *documents, Breakage breakage, size_t fault, const char *cause) {
    Recovery *recovery = &documents->recovery;
    const XmlScanner *scanner = documents->scanner;
    Text unread = reader_unread(documents->reader);
    arena_reset(&recovery->arena);
    *recovery = (Recovery){breakage, .fault = fault, .searched = 1, .indent = documents->column,
                           .arena = recovery->arena};
    recovery->cause = arena_copy(&recovery->arena, text_of(cause)).bytes;
    if (breakage == BROKEN_BETWEEN) {
        return;
    }
    recovery->root = arena_copy(&recovery->arena, name_at(unread.bytes + 1));
    for (uint32_t depth = 1; depth <= scanner->depth; depth++) {
        recovery->open_count += text_equal(xml_frame_name(scanner, depth), recovery->root);
    }
    recovery->has_nested_root = recovery->open_count > 1;
    if (breakage == BROKEN_TOO_DEEP ? closes_a_namesake((Text){unread.bytes, fault}, recovery->root)
                                    : is_outer_end_tag(documents, unread.bytes + fault)) {
        recovery->breakage = BROKEN_UNCLOSED;
    }
}

/* How far a tag that starts its line is indented; NOT_YET for any other. */
static size_t indent_of(Text unread, size_t offset) {
    size_t start = offset;
    while (start > 0 && (unread.bytes[start - 1] == ' ' || unread.bytes[start - 1] == '\t')) {
        start--;
    }
    return start > 0 && is_blank(unread.bytes[start - 1]) ? offset - start : NOT_YET;
}

static bool starts_next_document(XmlDocuments *documents, Text unread, size_t offset,
                                 const char *tag_end) {
    Recovery *recovery = &documents->recovery;
    Text name = name_at(unread.bytes + offset + 1);
    bool is_namesake = text_equal(name, recovery->root);
    if (!is_namesake && names_find(documents->reader->cx, &documents->roots, name) == NOT_FOUND) {
        return false;
    }
    size_t indent = indent_of(unread, offset);
    bool is_level = indent <= recovery->indent && recovery->breakage != BROKEN_TOO_DEEP;
    bool is_before = offset < recovery->fault;
    if (is_level || (indent == NOT_YET && (is_before ? recovery->breakage == BROKEN_UNCLOSED
                                                     : !recovery->has_nested_root))) {
        return true;
    }
    recovery->open_count += is_namesake && !is_before && tag_end[-1] != '/';
    return false;
}

/* The offset at which reading goes on. */
static size_t find_next_document(XmlDocuments *documents, Text unread) {
    Recovery *recovery = &documents->recovery;
    const char *end = unread.bytes + unread.length;
    for (const char *tag; (tag = memchr(unread.bytes + recovery->searched, '<',
                                        unread.length - recovery->searched));) {
        size_t offset = recovery->searched = (size_t)(tag - unread.bytes);
        if (recovery->breakage == BROKEN_BETWEEN) {
            return offset;
        }
        const char *tag_end = xml_find(tag + 1, end, '<', '>', '>');
        if (tag_end >= end && end - tag <= MAX_RECORD_BYTES / 2) {
            return NOT_YET;
        }
        bool is_after = offset >= recovery->fault;
        if (tag[1] == '/' && is_after && text_equal(name_at(tag + 2), recovery->root)) {
            if (recovery->open_count-- <= 1) {
                return (size_t)(MIN(tag_end, end) - unread.bytes) +
                       (tag_end < end && *tag_end == '>');
            }
        } else if (xml_is_declaration(text_between(tag, end)) ||
                   (is_after && is_outer_end_tag(documents, tag)) ||
                   starts_next_document(documents, unread, offset, MIN(tag_end, end))) {
            return offset;
        }
        recovery->searched++;
    }
    recovery->searched = unread.length;
    return NOT_YET;
}

bool xml_recover(XmlDocuments *documents) {
    Reader *reader = documents->reader;
    Recovery *recovery = &documents->recovery;
    Text unread = reader_unread(reader);
    size_t next = find_next_document(documents, unread);
    next = next == NOT_YET && reader->has_ended ? unread.length : next;
    if (next == NOT_YET && !recovery->is_reported && unread.length <= MAX_RECORD_BYTES) {
        return false;
    }
    if (!recovery->is_reported) {
        recovery->is_reported = true;
        Text written = text_trimmed((Text){unread.bytes, MIN(next, unread.length)});
        written.length =
            next > MAX_RECORD_BYTES ? text_offset_of_character(written, 1000) : written.length;
        bool is_unclosed = next < recovery->fault && recovery->breakage != BROKEN_BETWEEN;
        const char *cause = is_unclosed
                                ? arena_format(&recovery->arena,
                                               "<%s> is not closed before the next document starts",
                                               SHOWN(recovery->root))
                                : recovery->cause;
        if (xml_is_shifted(documents, written)) {
            cause = arena_format(&recovery->arena,
                                 "%s; characters of %s can look like markup, so give --encoding %s",
                                 cause, SHOWN(text_of(documents->encoding)),
                                 SHOWN(text_of(documents->encoding)));
        }
        size_t place = is_unclosed ? next : MIN(recovery->fault, unread.length);
        reader->set_aside(reader->owner, reader->line,
                          xml_cause_at(documents, place, cause, &recovery->arena), written);
    }
    if (next == NOT_YET) {
        /* What is too long is dropped as it comes, all but enough to see how a tag is indented. */
        size_t dropped = recovery->searched - MIN(recovery->searched, LONGEST_XML_NAME);
        xml_consume(documents, dropped);
        recovery->searched -= dropped;
        recovery->fault -= MIN(recovery->fault, dropped);
        return false;
    }
    xml_consume(documents, next);
    if (documents->outer.count == 0 && recovery->breakage != BROKEN_BETWEEN) {
        xml_end_top_level(documents);
    }
    recovery->breakage = BROKEN_NOT;
    return true;
}
