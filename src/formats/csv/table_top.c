#include "formats/csv/table_top.h"

#include "formats/csv/csv.h"

enum { NO_NEWLINE = 256 }; /* which no byte is */

/* Past the quotes that the cell at `at` starts with, or `end` if they are still open. Between tabs
 * they are text unless they end the cell, and hold no rows. */
static const char *past_quotes(const char *at, const char *end, const char *delimiters,
                               int newline) {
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
    return (newline != NO_NEWLINE && memchr(at, newline, length)) || is_stray ? at : past;
}

/* The end of the cell at `at`: the next delimiter or newline that is not in its quotes. */
static const char *cell_end(const char *at, const char *end, const char *delimiters, int newline) {
    while (at < end && *at == ' ') {
        at++;
    }
    at = past_quotes(at, end, delimiters, newline);
    while (at < end && *at != newline && !(*at && strchr(delimiters, *at))) {
        at++;
    }
    return at;
}

void table_top_split(Reader *reader, TopLine *line, char delimiter) {
    const char *end = line->text.bytes + line->text.length;
    line->delimiter = delimiter;
    line->cells.count = line->filled = line->known = 0;
    for (const char *at = line->text.bytes, *stop;; at = stop + 1) {
        if (line->cells.count > MAX_COLUMNS) {
            fail(reader->cx, FAILURE_RUNNING, "%s has more than the limit of %d columns",
                 SHOWN(text_of(reader->name)), MAX_COLUMNS);
        }
        /* Any newline in it lies in quotes, if only by another delimiter. */
        stop = cell_end(at, end, (char[]){delimiter, '\0'}, NO_NEWLINE);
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
static void split_best(Reader *reader, TopLine *line, const char *delimiters) {
    uint64_t best_score = 0;
    char best = delimiters[0];
    for (const char *delimiter = delimiters; delimiters[1] && *delimiter; delimiter++) {
        table_top_split(reader, line, *delimiter);
        uint32_t merit = reader->options->columns.count > 0
                             ? line->cells.count == reader->options->columns.count
                             : line->known;
        uint64_t score = (uint64_t)merit << 32 | line->cells.count;
        best = score > best_score ? *delimiter : best;
        best_score = MAX(score, best_score);
    }
    table_top_split(reader, line, best);
}

static bool read_line(TableTop *top, TopLine *line) {
    Reader *reader = top->reader;
    /* What lies below a first line is kept while it is looked at. */
    if (top->at - reader->at > MAX_RECORD_BYTES) {
        return false;
    }
    const char given[] = {top->delimiter, '\0'};
    const char *delimiters = top->delimiter ? given : ",;\t|";
    Text rest = text_after(buffer_text(&reader->buffer), top->at);
    const char *end = rest.bytes + rest.length;
    const char *at = cell_end(rest.bytes, end, delimiters, reader->newline);
    while (at < end && *at != reader->newline) {
        at = cell_end(at + 1, end, delimiters, reader->newline);
    }
    /* A quote that is never closed costs only its own line. */
    if (at == end && (reader->has_ended || rest.length > MAX_RECORD_BYTES ||
                      csv_gives_up_quote(reader, top->line, rest))) {
        at = memchr(rest.bytes, reader->newline, rest.length);
    }
    if (!at || at == end) {
        top->needs_bytes |= at == end;
        return false;
    }
    line->text = text_between(rest.bytes, at);
    line->number = top->line;
    top->line += reader_count_lines(reader, line->text) + 1;
    line->next_number = top->line;
    line->end = top->at += line->text.length + 1;
    split_best(reader, line, delimiters);
    return true;
}

TopLine *table_top_line(TableTop *top, uint32_t index) {
    while (top->count <= index) {
        TopLine *line = &top->lines[top->count];
        if (!read_line(top, line)) {
            return NULL;
        }
        Text text = line->text.length > 4 ? line->text : text_of("");
        if (top->count == 0 && text.length <= 6 &&
            text_is_word((Text){text.bytes, MIN(text.length, 4)}, "sep=")) {
            top->delimiter = top->reader->options->delimiter ? top->delimiter : text.bytes[4];
            ((Csv *)top->reader->format)->delimiter = top->delimiter;
        } else {
            top->count += line->filled > 0;
        }
        if (top->count == 0) {
            top->reader->at = line->end;
            top->reader->line = line->next_number;
        }
    }
    return &top->lines[index];
}

uint32_t table_top_find_header(TableTop *top) {
    uint32_t widest = 0;
    uint32_t fallback = NOT_FOUND;
    const TopLine *line;
    for (uint32_t i = 0; i <= MAX_TITLE_LINES && (line = table_top_line(top, i)); i++) {
        if (line->known > 0 && line->filled > widest) {
            const TopLine *next = line->filled == 1 ? table_top_line(top, i + 1) : NULL;
            if (!next || next->filled == 1 || next->known == 0) {
                return i;
            }
        }
        if (fallback != NOT_FOUND && line->cells.count == top->lines[fallback].cells.count &&
            !top->reader->needs_time && top->reader->wanted.count == 0) {
            break;
        }
        fallback = fallback == NOT_FOUND && line->filled > 1 ? i : fallback;
        widest = MAX(widest, line->filled);
    }
    /* Single cells may be a title, but a live input is not kept waiting to see. */
    if (reader_is_hurried(top->reader) && top->reader->wanted.count == 0 && top->count > 1) {
        top->needs_bytes = false;
    }
    return fallback == NOT_FOUND ? 0 : fallback;
}

void table_top_destroy(TableTop *top) {
    for (size_t i = 0; i < COUNT_OF(top->lines); i++) {
        ARRAY_FREE(top->reader->cx, top->lines[i].cells);
    }
}

char table_top_tsv_delimiter(Reader *reader, bool *needs_bytes) {
    TableTop tabs = {reader, '\t', .at = reader->at, .line = reader->line};
    const TopLine *header = table_top_line(&tabs, 0);
    TableTop any = {reader, .at = reader->at, .line = reader->line};
    bool has_tabs = true;
    if (header && header->cells.count == 1 && header->known == 0) {
        has_tabs = reader->options->columns.count == 1;
        if (reader->options->columns.count == 0) {
            header = &tabs.lines[table_top_find_header(&tabs)];
            const TopLine *other = &any.lines[table_top_find_header(&any)];
            has_tabs = header->cells.count > 1 || header->known > 0 ||
                       (other->number != header->number && other->known == 0);
        }
    }
    *needs_bytes = header && (tabs.needs_bytes || any.needs_bytes) && !reader_is_hurried(reader);
    table_top_destroy(&tabs);
    table_top_destroy(&any);
    return has_tabs ? '\t' : '\0';
}
