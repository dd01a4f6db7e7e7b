#include "formats/recognise.h"

#include "base/utf8.h"
#include "formats/logs/lines.h"
#include "formats/logs/logfmt.h"

void refuse_binary_file(const Reader *reader) {
    static const char *const signatures[][2] = {
        {"\x1F\x8B", "is compressed with gzip; give it as a file, or pipe it through zcat"},
        {"\x28\xB5\x2F\xFD",
         "is compressed with zstd; give it as a file, or pipe it through zstdcat"},
        {"\xFD\x37\x7A\x58", "is compressed with xz; pipe it through xzcat"},
        {"BZh9", "is compressed with bzip2; pipe it through bzcat"},
        {"PK\x03\x04", "is a ZIP archive or a spreadsheet; unpack it, or save it as CSV"},
        {"\xD0\xCF\x11\xE0", "is a spreadsheet or a document; save it as CSV"},
        {"PAR1", "is a Parquet file; convert it to CSV or JSON Lines"},
    };
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (text_starts_with(buffer_text(&reader->buffer), text_of(signatures[i][0]))) {
            fail(reader->cx, FAILURE_USAGE, "%s %s", SHOWN(text_of(reader->name)),
                 signatures[i][1]);
        }
    }
}

/* A log's first line would pass for a header, and the rest for rows. */
static void refuse_log(const Reader *reader, Text line) {
    const InputOptions *options = reader->options;
    if (options->columns.count > 0 || options->delimiter || line.length < 2) {
        return;
    }
    bool has_bracketed_start = line.bytes[0] == '[' && line.bytes[line.length - 1] != ']' &&
                               (is_letter(line.bytes[1]) || is_digit(line.bytes[1])) &&
                               text_find(line, text_of("] "));
    const char *format = line.bytes[0] == '{'        ? NULL
                         : looks_like_combined(line) ? "combined"
                         : looks_like_syslog(line)   ? "syslog"
                         : looks_like_logfmt(line)   ? "logfmt"
                         : has_bracketed_start       ? "text, with --regex for its fields"
                                                     : NULL;
    if (format) {
        fail(reader->cx, FAILURE_USAGE,
             "%s looks like a log; say --format %s, or --format csv if it is a table",
             SHOWN(text_of(reader->name)), format);
    }
}

static const ReaderKind *kind_of(InputFormat format) {
    switch (format) {
    case FORMAT_XML:
        return &xml_reader;
    case FORMAT_XES:
        return &xes_reader;
    case FORMAT_JSONL:
    case FORMAT_JSON:
    case FORMAT_LOGFMT:
    case FORMAT_CEF:
    case FORMAT_AUDITD:
        return &json_reader;
    case FORMAT_SYSLOG:
    case FORMAT_COMBINED:
    case FORMAT_TEXT:
    case FORMAT_CRI:
        return &line_reader;
    default:
        return &csv_reader;
    }
}

static Text first_line_of(Text text) {
    size_t length = 0;
    while (length < text.length && text.bytes[length] != '\n' && text.bytes[length] != '\r') {
        length++;
    }
    return (Text){text.bytes, length};
}

/* Lines end in CR alone if the first does, or the first run of line ends has no LF. Returns 0 if
 * that cannot be told yet. */
static char newline_of(Text text) {
    size_t at = first_line_of(text).length;
    while (at < text.length && text.bytes[at] == '\r') {
        at++;
    }
    return at == text.length ? '\0' : text.bytes[at] == '\n' ? '\n' : '\r';
}

/* A broker's first message may be junk, which must not pass for a header and hide all the rest. */
static bool is_stray_message(const Reader *reader, Text line) {
    const InputOptions *options = reader->options;
    bool is_stray = options->has_messages && options->columns.count == 0 && !options->delimiter;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        is_stray &= !memchr(line.bytes, *delimiter, line.length);
    }
    return is_stray || (options->has_messages && options->columns.count == 0 &&
                        memchr(line.bytes, '}', line.length));
}

bool recognise_input(Reader *reader) {
    Text all = buffer_text(&reader->buffer);
    Text text = utf8_without_bom(all);
    Text start = text_after(text, (size_t)(text_trimmed(text).bytes - text.bytes));
    Text line = first_line_of(start);
    InputFormat format = reader->options->format;
    char first = start.length > 0 ? start.bytes[0] : '\0';
    /* Syslog's priority also stands in angle brackets. */
    if (format == FORMAT_UNKNOWN &&
        (reader->plan->is_qlmxs || (first == '<' && line.length > 1 && !is_digit(line.bytes[1])))) {
        format = FORMAT_XML;
    }
    /* A stream of XML may never have a line's end. */
    bool needs_line = format != FORMAT_XML && format != FORMAT_XES;
    char newline = newline_of(text);
    if ((start.length == 0 || (needs_line && (!newline || line.length == start.length))) &&
        !reader->has_ended && all.length <= MOST_RECORD_BYTES) {
        reader->awaited = all.length > 1 << 16 ? MIN(2 * all.length, MOST_RECORD_BYTES + 1) : 0;
        return false;
    }
    reader->at = all.length - text.length;
    if (newline == '\r') {
        reader->newline = '\r';
        if (reader->has_ended) {
            reader->buffer.bytes[all.length - 1] = '\r';
        }
    }
    if (format == FORMAT_UNKNOWN) {
        refuse_log(reader, text_trimmed(line));
        format = first == '{' || first == '[' || is_stray_message(reader, line) ? FORMAT_JSON
                                                                                : FORMAT_CSV;
    }
    reader->kind = kind_of(format);
    return true;
}

void transfer_reader_kind(Reader *reader, Snapshot *s) {
    static const ReaderKind *const kinds[] = {NULL,         &csv_reader, &json_reader,
                                              &line_reader, &xml_reader, &typed_reader};
    size_t kind = 0;
    while (kind + 1 < COUNT_OF(kinds) && kinds[kind] != reader->kind) {
        kind++;
    }
    SNAPSHOT(s, kind);
    if (kind >= COUNT_OF(kinds)) {
        snapshot_fail(s);
    }
    reader->kind = kinds[kind];
}
