/* The start of a table as people save it: empty rows, `sep=;`, a title, and any usual delimiter.
 * Each choice looks at no more lines than it needs, so it does not depend on how bytes arrive,
 * unless a live input runs dry first. */
#include "formats/csv/csv.h"
#include "formats/csv/typed_number.h"
#include "time/time_text.h"
#include "value/number.h"

enum { MAX_TITLE_LINES = 20 };

typedef struct Line {
    Text text;
    size_t end; /* past its newline, in the buffer */
    uint64_t number, next_number;
    char delimiter;
    ARRAY(Text) cells;
    uint32_t filled, known; /* cells that are not empty; that name a field which is wanted */
} Line;

typedef struct Sample {
    Reader *reader;
    char delimiter; /* if it is given */
    Line lines[MAX_TITLE_LINES + 3];
    uint32_t count;
    size_t at;
    uint64_t line;
    bool needs_bytes;
} Sample;

/* Past the quotes that the cell at `at` starts with, or `end` if they are still open. Between tabs
 * they are text unless they end the cell, and hold no rows. */
static const char *past_quotes(const char *at, const char *end, const char *delimiters,
                               char newline) {
    const char *past = at;
    while (past < end && *past == '"') {
        const char *close = memchr(past + 1, '"', (size_t)(end - past - 1));
        past = close ? close + 1 : end;
    }
    size_t length = (size_t)(past - at);
    if (length == 0 || !strchr(delimiters, '\t') || !memchr(at, '\t', length)) {
        return past;
    }
    bool is_stray = past < end ? !is_blank(*past) && !strchr(delimiters, *past) : past[-1] != '"';
    return memchr(at, newline, length) || is_stray ? at : past;
}

/* The end of the cell at `at`: the next delimiter or newline that is not in its quotes. */
static const char *cell_end(const char *at, const char *end, const char *delimiters, char newline) {
    while (at < end && *at == ' ') {
        at++;
    }
    at = past_quotes(at, end, delimiters, newline);
    while (at < end && *at != newline && !(*at && strchr(delimiters, *at))) {
        at++;
    }
    return at;
}

static void split(Reader *reader, Line *line, char delimiter) {
    const char *end = line->text.bytes + line->text.length;
    line->delimiter = delimiter;
    line->cells.count = line->filled = line->known = 0;
    for (const char *at = line->text.bytes, *stop;; at = stop + 1) {
        if (line->cells.count > MAX_COLUMNS) {
            fail(reader->cx, FAILURE_RUNNING, "%s has more than the limit of %d columns",
                 SHOWN(text_of(reader->name)), MAX_COLUMNS);
        }
        /* Any newline in it lies in quotes, if only by another delimiter. */
        stop = cell_end(at, end, (char[]){delimiter, '\0'}, '\0');
        Text cell = text_trimmed(csv_unwrapped(text_between(at, stop), &reader->arena));
        ARRAY_PUSH(reader->cx, line->cells, cell);
        line->filled += cell.length > 0;
        line->known += cell.length > 0 && reader_knows_name(reader, cell);
        if (stop == end) {
            /* R and pandas leave the first name empty. */
            line->filled += line->filled > 0 && line->filled + 1 == line->cells.count &&
                            line->cells.items->length == 0;
            return;
        }
    }
}

/* By the delimiter that gives the most known names, and then the most cells. */
static void split_best(Reader *reader, Line *line, const char *delimiters) {
    uint64_t best_score = 0;
    char best = delimiters[0];
    for (const char *delimiter = delimiters; delimiters[1] && *delimiter; delimiter++) {
        split(reader, line, *delimiter);
        uint32_t merit = reader->options->columns.count > 0
                             ? line->cells.count == reader->options->columns.count
                             : line->known;
        uint64_t score = (uint64_t)merit << 32 | line->cells.count;
        best = score > best_score ? *delimiter : best;
        best_score = MAX(score, best_score);
    }
    split(reader, line, best);
}

static bool read_line(Sample *sample, Line *line) {
    Reader *reader = sample->reader;
    /* What lies below a first line is kept while it is looked at. */
    if (sample->at - reader->at > MAX_RECORD_BYTES) {
        return false;
    }
    const char given[] = {sample->delimiter, '\0'};
    const char *delimiters = sample->delimiter ? given : ",;\t|";
    Text rest = text_after(buffer_text(&reader->buffer), sample->at);
    const char *end = rest.bytes + rest.length;
    const char *at = cell_end(rest.bytes, end, delimiters, reader->newline);
    while (at < end && *at != reader->newline) {
        at = cell_end(at + 1, end, delimiters, reader->newline);
    }
    /* A quote that is never closed costs only its own line. */
    if (at == end && (reader->has_ended || rest.length > MAX_RECORD_BYTES ||
                      csv_gives_up_quote(reader, sample->line, rest))) {
        at = memchr(rest.bytes, reader->newline, rest.length);
    }
    if (!at || at == end) {
        sample->needs_bytes |= at == end;
        return false;
    }
    line->text = text_between(rest.bytes, at);
    line->number = sample->line;
    sample->line += reader_count_lines(reader, line->text) + 1;
    line->next_number = sample->line;
    line->end = sample->at += line->text.length + 1;
    split_best(reader, line, delimiters);
    return true;
}

/* The nth line that is not empty, or null. */
static Line *line_at(Sample *sample, uint32_t index) {
    while (sample->count <= index) {
        Line *line = &sample->lines[sample->count];
        if (!read_line(sample, line)) {
            return NULL;
        }
        Text text = line->text.length > 4 ? line->text : text_of("");
        if (sample->count == 0 && text.length <= 6 &&
            text_is_word((Text){text.bytes, MIN(text.length, 4)}, "sep=")) {
            sample->delimiter =
                sample->reader->options->delimiter ? sample->delimiter : text.bytes[4];
            ((Csv *)sample->reader->format)->delimiter = sample->delimiter;
        } else {
            sample->count += line->filled > 0;
        }
        if (sample->count == 0) {
            sample->reader->at = line->end;
            sample->reader->line = line->next_number;
        }
    }
    return &sample->lines[index];
}

/* The first line that is wider than those above it and names a known field; failing that, the
 * first with two names. */
static uint32_t find_header(Sample *sample) {
    uint32_t widest = 0;
    uint32_t fallback = NOT_FOUND;
    const Line *line;
    for (uint32_t i = 0; i <= MAX_TITLE_LINES && (line = line_at(sample, i)); i++) {
        if (line->known > 0 && line->filled > widest) {
            const Line *next = line->filled == 1 ? line_at(sample, i + 1) : NULL;
            if (!next || next->filled == 1 || next->known == 0) {
                return i;
            }
        }
        if (fallback != NOT_FOUND && line->cells.count == sample->lines[fallback].cells.count &&
            !sample->reader->needs_time && sample->reader->wanted.count == 0) {
            break;
        }
        fallback = fallback == NOT_FOUND && line->filled > 1 ? i : fallback;
        widest = MAX(widest, line->filled);
    }
    /* Single cells may be a title, but a live input is not kept waiting to see. */
    if (sample->reader->is_idle && sample->reader->wanted.count == 0 && sample->count > 1) {
        sample->needs_bytes = false;
    }
    return fallback == NOT_FOUND ? 0 : fallback;
}

static void add_column(Reader *reader, Text name) {
    Csv *csv = reader->format;
    CsvColumn column = {text_of(""), .is_text = reader_is_text_field(reader, name)};
    Text unique = name;
    for (uint32_t copy = 2;
         name.length > 0 && names_find(reader->cx, &reader->seen, unique) != NOT_FOUND; copy++) {
        unique = text_of(arena_format(&reader->arena, "%.*s_%u", (int)name.length, name.bytes,
                                      copy == 2 ? copy : csv->columns.count + copy));
    }
    if (unique.length > name.length && reader_knows_name(reader, name)) {
        fail(reader->cx, FAILURE_USAGE, "%s has two columns called '%s'; rename one",
             SHOWN(text_of(reader->name)), SHOWN(name));
    }
    if (name.length > 0) {
        uint32_t number = names_add(reader->cx, &reader->seen, unique);
        column.name = reader->seen.items[number];
    }
    ARRAY_PUSH(reader->cx, csv->columns, column);
}

/* Whether the first two rows have one cell more than the header, and whether their last is empty.
 */
static bool has_extra_cell(Sample *sample, uint32_t header, bool *is_last) {
    const Line *names = &sample->lines[header];
    *is_last = true;
    for (uint32_t i = 1; i <= 2; i++) {
        Line *row = line_at(sample, header + i);
        if (!row) {
            return i > 1;
        }
        split(sample->reader, row, names->delimiter);
        if (row->cells.count != names->cells.count + 1) {
            return false;
        }
        *is_last &= ARRAY_LAST(row->cells).length == 0;
    }
    return true;
}

typedef enum CellKind { CELL_WORD, CELL_NUMBER, CELL_YEAR, CELL_TIME } CellKind;

static CellKind cell_kind(Reader *reader, Text cell) {
    if (cell.length == 0) {
        return CELL_WORD;
    }
    Value number = number_from_cell(cell, &reader->arena);
    if (number.kind == VALUE_INTEGER && number.integer >= FIRST_YEAR &&
        number.integer <= LAST_YEAR) {
        return CELL_YEAR;
    }
    TypedNumber typed;
    if (number.kind != VALUE_NULL || typed_number_read(cell, '.', &typed) ||
        typed_number_read(cell, ',', &typed)) {
        return CELL_NUMBER;
    }
    Time time;
    TimeSpelling spelling = {.previous = TIME_MIN, .year = &(RunningYear){.year = 2000}};
    return time_read(cell, &spelling, &time) == TIME_UNREADABLE ? CELL_WORD : CELL_TIME;
}

/* Years and dates may be names, unless the same stands below them. A header that names a time or a
 * field of the rules is not in doubt. */
static void warn_if_data(Reader *reader, const Line *header, const Line *row) {
    for (uint32_t i = 0; header->known == 0 && i < header->cells.count; i++) {
        Text name = header->cells.items[i];
        CellKind kind = cell_kind(reader, name);
        bool is_data = kind == CELL_NUMBER ||
                       (kind != CELL_WORD && (!row || i == 0 || i >= row->cells.count ||
                                              cell_kind(reader, row->cells.items[i]) == kind));
        if (is_data) {
            notify(reader->cx,
                   "%s:%llu: warning: this is taken as the header, but '%s' looks like data; if "
                   "there is no header, name the columns with --columns",
                   SHOWN(text_of(reader->name)), (unsigned long long)header->number, SHOWN(name));
            return;
        }
    }
}

static void take_header(Sample *sample, uint32_t index) {
    Reader *reader = sample->reader;
    Csv *csv = reader->format;
    const Line *header = &sample->lines[index];
    bool extra_is_last;
    bool has_extra = has_extra_cell(sample, index, &extra_is_last);
    if (sample->needs_bytes) {
        return;
    }
    if (memchr(header->text.bytes, '\0', header->text.length)) {
        fail(reader->cx, FAILURE_USAGE,
             "the header of %s is not UTF-8 text; save the file as UTF-8, or name its --encoding",
             SHOWN(text_of(reader->name)));
    }
    if (index > 0) {
        notify(reader->cx,
               "%s:%llu: note: this is taken as the header, and what stands above it as a title",
               SHOWN(text_of(reader->name)), (unsigned long long)header->number);
    }
    warn_if_data(reader, header, index + 1 < sample->count ? header + 1 : NULL);
    if (has_extra && !extra_is_last) {
        ARRAY_PUSH(reader->cx, csv->columns, (CsvColumn){text_of(""), .is_skipped = true});
    }
    EACH (name, header->cells) {
        add_column(reader, *name);
    }
    if (has_extra && extra_is_last) {
        add_column(reader, text_of(""));
    }
    csv->delimiter = header->delimiter;
    reader->at = header->end;
    reader->line = header->next_number;
}

static void find_wanted(Reader *reader) {
    Csv *csv = reader->format;
    reader_choose_time(reader);
    EACH (wanted, reader->wanted) {
        uint32_t name = reader_find_wanted(reader, wanted);
        uint32_t source = NOT_FOUND;
        for (uint32_t i = 0; name != NOT_FOUND && i < csv->columns.count; i++) {
            source =
                csv->columns.items[i].name.bytes == reader->seen.items[name].bytes ? i : source;
        }
        if (wanted->is_found) {
            csv->columns.items[source].is_named = true;
        }
        ARRAY_PUSH(reader->cx, csv->sources, source);
    }
    reader->has_header = reader->has_fixed_fields = true;
}

static Csv *create(Reader *reader) {
    const InputOptions *options = reader->options;
    Csv *csv = reader->format = NEW(reader->cx, Csv);
    csv->scanner = scanner_available(0);
    csv->delimiter = options->delimiter;
    return csv;
}

static void sample_destroy(Sample *sample) {
    for (size_t i = 0; i < COUNT_OF(sample->lines); i++) {
        ARRAY_FREE(sample->reader->cx, sample->lines[i].cells);
    }
}

/* What is called TSV has tabs, unless its header has none and shows another delimiter. Returns the
 * tab or 0, and says whether more bytes may change that. */
static char tsv_delimiter(Reader *reader, bool *needs_bytes) {
    Sample tabs = {reader, '\t', .at = reader->at, .line = reader->line};
    const Line *header = line_at(&tabs, 0);
    Sample any = {reader, .at = reader->at, .line = reader->line};
    bool has_tabs = true;
    if (header && header->cells.count == 1 && header->known == 0) {
        has_tabs = reader->options->columns.count == 1;
        if (reader->options->columns.count == 0) {
            header = &tabs.lines[find_header(&tabs)];
            const Line *other = &any.lines[find_header(&any)];
            has_tabs = header->cells.count > 1 || header->known > 0 ||
                       (other->number != header->number && other->known == 0);
        }
    }
    *needs_bytes = header && (tabs.needs_bytes || any.needs_bytes) && !reader->is_idle;
    sample_destroy(&tabs);
    sample_destroy(&any);
    return has_tabs ? '\t' : '\0';
}

bool csv_start(Reader *reader) {
    const InputOptions *options = reader->options;
    Csv *csv = reader->format ? reader->format : create(reader);
    bool is_in_doubt = false;
    char delimiter =
        options->format == FORMAT_TSV && !csv->delimiter ? tsv_delimiter(reader, &is_in_doubt) : 0;
    Sample sample = {reader, csv->delimiter ? csv->delimiter : delimiter, .at = reader->at,
                     .line = reader->line};
    const Line *first = is_in_doubt ? NULL : line_at(&sample, 0);
    if (first && options->columns.count > 0) {
        csv->delimiter = first->delimiter;
        EACH (name, options->columns) {
            add_column(reader, *name);
        }
    } else if (first) {
        take_header(&sample, find_header(&sample));
    } else if (!is_in_doubt && reader->buffer.length - sample.at > MAX_RECORD_BYTES) {
        fail(reader->cx, FAILURE_RUNNING, "the first line of %s is longer than the limit of %d MB",
             SHOWN(text_of(reader->name)), MAX_RECORD_BYTES >> 20);
    }
    sample_destroy(&sample);
    if (csv->columns.count == 0) {
        size_t unread = reader_unread(reader).length;
        reader->awaited = unread > (1 << 16) ? 2 * unread : 0;
        return false;
    }
    find_wanted(reader);
    csv_survey_start(reader);
    return true;
}

void csv_serialize(Reader *reader, Snapshot *s) {
    Csv *csv = reader->format ? reader->format : create(reader);
    /* A line of sep= may have given it before the header. */
    SNAPSHOT(s, csv->delimiter);
    if (!reader->is_started) {
        return;
    }
    for (uint32_t i = 0, count = snapshot_count(s, csv->columns.count); i < count; i++) {
        Text name = s->is_loading ? text_of("") : csv->columns.items[i].name;
        snapshot_text(s, &name);
        if (s->is_loading) {
            add_column(reader, name);
        }
        SNAPSHOT(s, csv->columns.items[i].is_skipped);
    }
    if (csv->columns.count == 0) {
        snapshot_fail(s);
    }
    if (s->is_loading) {
        find_wanted(reader);
        csv_survey_start(reader);
    }
    csv_survey_serialize(reader, s);
    if (s->version > 1) {
        SNAPSHOT(s, csv->quoting);
    }
}

/* As if nothing had been read, but for the encoding and the line ends. */
static void forget_header(Reader *reader) {
    while (reader->wanted.count > 0 &&
           ARRAY_LAST(reader->wanted).column - reader->first_extra < COLUMN_TYPE) {
        reader->wanted.count--;
    }
    memset(reader->batch.cells, 0, sizeof(Value) * reader->batch.capacity * reader->batch.width);
    reader->seen = (Names){0};
    reader->time_field = (Text){0};
    reader->format = NULL;
    reader->is_started = false;
}

/* Another file may repeat the header, have one of its own, or just go on with rows. */
bool csv_pass_seam(Reader *reader) {
    Csv *csv = reader->format;
    Sample sample = {reader, csv->delimiter, .at = reader->at, .line = reader->line};
    const Line *first = line_at(&sample, 0);
    uint32_t named = 0;
    uint32_t in_place = 0;
    for (uint32_t i = 0; first && i < first->cells.count; i++) {
        named += names_find_alike(reader->cx, &reader->seen, first->cells.items[i]) != NOT_FOUND;
        in_place += i < csv->columns.count &&
                    names_alike(first->cells.items[i], csv->columns.items[i].name);
    }
    csv->first_line = MIN(csv->first_line, 1);
    csv->surveyed_line = csv->searched_line = 0;
    if (first && in_place == csv->columns.count && in_place == first->cells.count) {
        reader->at = first->end;
        reader->line = first->next_number;
    } else if (first && 2 * named >= MIN(first->cells.count, csv->columns.count) &&
               reader->options->columns.count == 0) {
        forget_header(reader);
    }
    sample_destroy(&sample);
    return first;
}
