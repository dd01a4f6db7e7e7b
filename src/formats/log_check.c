#include "formats/log_check.h"

#include "formats/logs/lines.h"
#include "formats/logs/pairs.h"
#include "formats/logs/syslog.h"
#include "time/time_text.h"

enum { MAX_SAMPLE_LINES = 23, MAX_SAMPLE_BYTES = 1 << 20 };

static const char delimiters[] = ",;\t|";

typedef struct LogSample {
    Text lines[MAX_SAMPLE_LINES]; /* that are not empty */
    uint32_t count;
    bool is_whole; /* more bytes would add none */
} LogSample;

/* A line that is cut at one delimiter. */
typedef struct LineCut {
    uint32_t cells, filled;
    bool has_known_name;
    bool is_loose; /* a blank follows each delimiter, as in a sentence */
} LineCut;

static const char *const levels[] = {"TRACE",   "DEBUG", "INFO",  "NOTICE",   "WARN",
                                     "WARNING", "ERROR", "FATAL", "CRITICAL", "SEVERE"};

/* Programs start their own lines with a time too, and then a level stands where the host would. */
static bool reads_as_syslog(Text text) {
    SyslogLine line;
    if (syslog_parse(text, &line)) {
        return looks_like_syslog(text);
    }
    Text host = line.cells[SYSLOG_HOST];
    bool reads = !(time_looks_iso(text) && text.length > 10 && text.bytes[10] == ' ') &&
                 !text_starts_with(host, text_of("["));
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        reads &= !text_is_word(host, levels[i]);
    }
    return reads;
}

/* Most lines must be typical of a format, and it must read all. The more particular come first. */
static const struct {
    const char *name;
    bool (*fits)(Text line);
    bool (*reads)(Text line);
} formats[] = {
    {"cri", looks_like_cri, looks_like_cri},
    {"cef", looks_like_cef, looks_like_cef},
    {"auditd", looks_like_auditd, looks_like_auditd},
    {"combined", looks_like_combined, looks_like_combined},
    {"syslog", looks_like_syslog, reads_as_syslog},
    {"logfmt", looks_like_logfmt, looks_like_logfmt},
};

static bool is_delimiter(char c) {
    return c && strchr(delimiters, c);
}

static Text first_cell(Text line) {
    size_t length = 0;
    while (length < line.length && !is_delimiter(line.bytes[length])) {
        length++;
    }
    return (Text){line.bytes, length};
}

/* Blanks beside a delimiter part no words. */
static uint32_t word_count(Text text) {
    uint32_t count = 1;
    char last = ',';
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] != ' ') {
            count +=
                !is_delimiter(last) && text.bytes[i - 1] == ' ' && !is_delimiter(text.bytes[i]);
            last = text.bytes[i];
        }
    }
    return count;
}

static bool has_clock(Text text) {
    for (const char *at = text.bytes; at + 6 <= text.bytes + text.length; at++) {
        if (is_digit(at[0]) && at[1] == ':' && is_digit(at[2]) &&
            ((at[3] == ':' && is_digit(at[4])) ||
             (is_digit(at[3]) && at[4] == ':' && is_digit(at[5])))) {
            return true;
        }
    }
    return false;
}

static bool has_level(Text text) {
    const char *end = text.bytes + text.length;
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        const char *at = text_find(text, text_of(levels[i]));
        const char *after = at ? at + strlen(levels[i]) : end;
        if (after < end && (at == text.bytes || !is_letter(at[-1])) &&
            (*after == ':' || *after == ']' || (*after == ' ' && word_count(text) > 2))) {
            return true;
        }
    }
    return false;
}

bool starts_with_tag(Text line) {
    return line.bytes[0] == '[' &&
           (text_find(line, text_of("] ")) || text_find(line, text_of("][")));
}

/* Ruby's logger writes a level's letter and a comma before such a tag. */
static bool has_letter_before_tag(Text line) {
    return text_starts_with(text_after(line, 1), text_of(", [")) && has_clock(line);
}

static bool fits_a_format(Text line) {
    bool fits = false;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        fits |= formats[i].fits(line);
    }
    return fits;
}

/* Whether it starts as the entries of logs do, and headers do not. */
static bool is_entry(Text line) {
    Text start = first_cell(line);
    return has_clock(start) || has_level(start) || starts_with_tag(line) ||
           has_letter_before_tag(line) || (is_digit(line.bytes[0]) && word_count(start) > 4) ||
           fits_a_format(line);
}

static bool is_sentence(Text line) {
    uint32_t signs = 0;
    for (size_t i = 0; i < line.length; i++) {
        signs |= is_digit(line.bytes[i]) || line.bytes[i] == ':';
    }
    return line.bytes[0] != '"' && word_count(line) + signs > 3;
}

static LineCut cut_at(const Reader *reader, Text line, char delimiter) {
    LineCut cut = {.is_loose = true};
    bool is_quoted = false;
    for (size_t start = 0, at = 0; at <= line.length; at++) {
        if (at < line.length && (is_quoted || line.bytes[at] != delimiter)) {
            is_quoted ^= line.bytes[at] == '"';
            continue;
        }
        Text cell = text_trimmed((Text){line.bytes + start, at - start});
        cell = cell.length > 2 && cell.bytes[0] == '"' ? (Text){cell.bytes + 1, cell.length - 2}
                                                       : cell;
        cut.cells++;
        cut.filled += cell.length > 0;
        cut.has_known_name |= cell.length > 0 && reader_knows_name(reader, cell);
        cut.is_loose &= at + 1 >= line.length || line.bytes[at + 1] == ' ';
        start = at + 1;
    }
    return cut;
}

/* How many lines in a row, from `first` on, have that many cells. */
static uint32_t agreeing_lines(const Reader *reader, const LogSample *sample, uint32_t first,
                               char delimiter, uint32_t cells) {
    uint32_t at = first;
    while (at < sample->count && cut_at(reader, sample->lines[at], delimiter).cells == cells) {
        at++;
    }
    return at - first;
}

/* Names that no rule reads need rows below them, unless they stand as no sentence does. */
static bool is_header(const Reader *reader, const LogSample *sample, uint32_t index) {
    Text line = sample->lines[index];
    /* As in "worker 7 has sent 1,250 items". */
    Text start = first_cell(line);
    bool has_count = word_count(start) > 3 && is_digit(start.bytes[start.length - 1]);
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        LineCut cut = cut_at(reader, line, *delimiter);
        uint32_t rows = agreeing_lines(reader, sample, index + 1, *delimiter, cut.cells);
        bool is_to_the_end = sample->is_whole && rows > 0 && index + 1 + rows == sample->count;
        if ((cut.has_known_name && (index == 0 || cut.cells > 1 || !is_entry(sample->lines[0]))) ||
            (cut.filled > 1 &&
             ((index == 0 && !has_count && (!cut.is_loose || !is_sentence(line))) || rows > 2 ||
              is_to_the_end))) {
            return !is_entry(line);
        }
    }
    return false;
}

/* Rows without their header, such as times and readings, of which the CSV reader warns. */
static bool are_bare_rows(const Reader *reader, const LogSample *sample) {
    bool are = false;
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        LineCut cut = cut_at(reader, sample->lines[0], *delimiter);
        are |= cut.cells > 1 && !cut.is_loose &&
               agreeing_lines(reader, sample, 0, *delimiter, cut.cells) == sample->count;
    }
    for (uint32_t i = 0; i < sample->count; i++) {
        Text line = sample->lines[i];
        are &= word_count(line) == word_count(first_cell(line)) && word_count(line) <= 2;
    }
    return are && !has_level(sample->lines[0]) && !fits_a_format(sample->lines[0]);
}

/* No line is a header of several names, so it is a log or a table of one column. */
static bool is_log(const Reader *reader, const LogSample *sample) {
    uint32_t messages = 0;
    uint32_t sentences = 0;
    for (uint32_t i = 1; i < sample->count; i++) {
        sentences += word_count(sample->lines[i]) > 2;
        messages += is_sentence(sample->lines[i]) && is_entry(sample->lines[i]);
    }
    if (is_entry(sample->lines[0])) {
        return !are_bare_rows(reader, sample);
    }
    return 2 * messages >= sample->count ||
           (is_sentence(sample->lines[0]) && 2 * sentences + 1 >= sample->count);
}

static const char *format_for(const LogSample *sample) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        uint32_t count = 0;
        uint32_t typical = 0;
        while (count < sample->count && formats[i].reads(sample->lines[count])) {
            typical += formats[i].fits(sample->lines[count++]);
        }
        if (count == sample->count && 2 * typical >= count) {
            return formats[i].name;
        }
    }
    return "text, with --regex for its fields";
}

static LogSample take_sample(const Reader *reader, Text text, char newline) {
    LogSample sample = {.count = 0};
    uint32_t limit = reader->options->has_messages ? 1 : MAX_SAMPLE_LINES;
    const char *start = text.bytes;
    const char *end = text.bytes + text.length;
    while (sample.count < limit) {
        const char *stop = memchr(start, newline, (size_t)(end - start));
        if (sample.count > 0 && (stop ? stop : end) - text.bytes > MAX_SAMPLE_BYTES) {
            break;
        }
        if (!stop) {
            sample.is_whole = reader->has_ended || reader->is_silent || sample.count == 0;
            return sample;
        }
        sample.lines[sample.count] = text_trimmed(text_between(start, stop));
        sample.count += sample.lines[sample.count].length > 0;
        start = stop + 1;
    }
    sample.is_whole = true;
    return sample;
}

static bool is_one_name(Text line) {
    bool is_name = !is_entry(line);
    for (size_t i = 0; i < line.length; i++) {
        char c = line.bytes[i];
        is_name &= is_letter(c) || is_digit(c) || c == '_' || c == '"';
    }
    return is_name;
}

/* The word before the bar in "web-1  | message", as Docker Compose writes it; or nothing. */
static Text service_of(Text line) {
    Text name = take_token(&line);
    bool has_bar = text_is(line, "|") || text_starts_with(line, text_of("| "));
    return (Text){name.bytes, has_bar && is_letter(name.bytes[0]) ? name.length : 0};
}

static bool is_numbered(Text name) {
    return name.length > 2 && is_digit(name.bytes[name.length - 1]) &&
           (name.bytes[name.length - 2] == '_' || name.bytes[name.length - 2] == '-');
}

/* A header's first name does not come again below it, and is not numbered as the cells are. */
static bool is_log_of_services(const LogSample *sample) {
    Text first = service_of(sample->lines[0]);
    bool is_repeated = false;
    bool are_numbered = is_numbered(first);
    for (uint32_t i = 1; i < sample->count; i++) {
        Text service = service_of(sample->lines[i]);
        is_repeated |= first.length > 0 && text_equal(service, first);
        are_numbered &= i > 1 || is_numbered(service);
    }
    return is_repeated || are_numbered ||
           (sample->count > 1 && text_starts_with(sample->lines[0], text_of("Attaching to ")) &&
            service_of(sample->lines[1]).length > 0);
}

/* As app.log and app.log.1.gz are. */
static bool is_called_log(const Reader *reader) {
    const char *slash = strrchr(reader->name, '/');
    Text name = text_of(slash ? slash : reader->name);
    return text_ends_with(name, text_of(".log")) || text_find(name, text_of(".log."));
}

static void fail_as_log(const Reader *reader, const LogSample *sample) {
    fail(reader->cx, FAILURE_USAGE,
         "%s looks like a log; say --format %s, or --format csv if it is a table (with "
         "--columns if it has no header)",
         SHOWN(text_of(reader->name)), format_for(sample));
}

bool is_known_header(const Reader *reader, Text line) {
    for (const char *delimiter = delimiters; *delimiter; delimiter++) {
        LineCut cut = cut_at(reader, line, *delimiter);
        if (cut.has_known_name && cut.cells > 1) {
            return true;
        }
    }
    return false;
}

bool refuse_log(const Reader *reader, Text text, char newline) {
    LogSample sample = take_sample(reader, text, newline);
    if (sample.count == 0 || (is_one_name(sample.lines[0]) && !is_called_log(reader)) ||
        (reader->options->has_messages && !fits_a_format(sample.lines[0]))) {
        return true;
    }
    if (!cut_at(reader, sample.lines[0], '|').has_known_name) {
        if (!sample.is_whole && service_of(sample.lines[0]).length > 0) {
            return false;
        }
        if (is_log_of_services(&sample)) {
            fail_as_log(reader, &sample);
        }
    }
    for (uint32_t i = 0; i < sample.count && !starts_with_tag(sample.lines[0]); i++) {
        if (is_header(reader, &sample, i)) {
            return true;
        }
    }
    if (sample.is_whole &&
        (is_log(reader, &sample) || (is_called_log(reader) && !are_bare_rows(reader, &sample)))) {
        fail_as_log(reader, &sample);
    }
    return sample.is_whole;
}
