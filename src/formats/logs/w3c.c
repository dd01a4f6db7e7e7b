/* The W3C's extended log format, as IIS, CloudFront, Exchange and Windows Firewall write it. */
#include "formats/csv/csv.h"
#include "formats/logs/table_log.h"
#include "time/time_text.h"
#include "value/number.h"

enum { FIELDS, DATE, TIME_FORMAT, DIRECTIVE_COUNT };

static const char *const directive_names[] = {"#Fields:", "#Date:", "#Time Format:"};

typedef struct W3c {
    TableLog log;
    bool has_commas;
    uint32_t date, clock; /* the cells that make _time, the last column; or NOT_FOUND */
    Time opened;          /* by #Date, as the clock read; or TIME_MIN */
    const Zone *zone;
} W3c;

static bool has_directive(Text line, uint32_t directive) {
    const char *name = directive_names[directive];
    return text_is_word((Text){line.bytes, MIN(line.length, strlen(name))}, name);
}

bool is_w3c_directive(Text line) {
    return text_starts_with(line, text_of(directive_names[FIELDS]));
}

static void take_directive(TableLog *log, Text line) {
    for (uint32_t i = 0; i < DIRECTIVE_COUNT; i++) {
        if (has_directive(line, i)) {
            table_log_set(log, i, text_trimmed(text_after(line, strlen(directive_names[i]))));
            log->previous = i == DATE ? TIME_MIN : log->previous;
        }
    }
}

static bool read_time(Text text, const char *format, const Zone *zone, Time *time) {
    TimeSpelling spelling = {.zone = zone, .format = format, .previous = TIME_MIN};
    return time_read(text, &spelling, time) == TIME_READ;
}

static bool ends_cell(char c, char separator) {
    return c == separator || (separator == ' ' && c == '\t');
}

/* Past the quote that closes the cell at `at`; or `at` itself, if it is not a quoted one. */
static const char *past_quotes(const char *at, const char *end, char separator) {
    for (const char *next = at; next < end && *next == '"';) {
        const char *close = memchr(next + 1, '"', (size_t)(end - next - 1));
        if (!close) {
            break;
        }
        next = close + 1;
        if (next == end || ends_cell(*next, separator)) {
            return next;
        }
    }
    return at;
}

/* A run of blanks is one separator. */
static Text take_cell(Text *rest, char separator, bool has_quotes) {
    const char *end = rest->bytes + rest->length;
    const char *at = has_quotes ? past_quotes(rest->bytes, end, separator) : rest->bytes;
    while (at < end && !ends_cell(*at, separator)) {
        at++;
    }
    Text cell = text_between(rest->bytes, at);
    *rest = at == end ? (Text){0} : text_between(at + 1, end);
    while (separator == ' ' && rest->length > 0 && ends_cell(rest->bytes[0], ' ')) {
        *rest = text_after(*rest, 1);
    }
    return cell;
}

static void lay_out(TableLog *log) {
    W3c *w3c = (W3c *)log;
    Text names = table_log_get(log, FIELDS);
    w3c->has_commas = memchr(names.bytes, ',', names.length);
    w3c->date = w3c->clock = NOT_FOUND;
    for (; names.length > 0; log->width++) {
        Text name = text_trimmed(take_cell(&names, w3c->has_commas ? ',' : ' ', false));
        bool is_date = text_is_word(name, "date") || text_is_word(name, "date-time");
        w3c->date = is_date ? log->width : w3c->date;
        w3c->clock = text_is_word(name, "time") ? log->width : w3c->clock;
        table_log_add_column(log, (LogColumn){.name = name});
    }
    Text opened = table_log_get(log, DATE);
    if (!read_time(opened, NULL, NULL, &w3c->opened) &&
        !read_time(opened, "%d-%b-%Y %H:%M:%S", NULL, &w3c->opened)) {
        w3c->opened = TIME_MIN;
    }
    bool is_local = text_is_word(table_log_get(log, TIME_FORMAT), "local");
    w3c->zone = is_local ? log->reader->options->zone : NULL;
    log->is_sequential = w3c->date == NOT_FOUND && w3c->clock != NOT_FOUND;
    if (w3c->date != NOT_FOUND || w3c->clock != NOT_FOUND) {
        table_log_add_column(log, (LogColumn){text_of("_time"), .is_hidden = true});
    }
}

static uint32_t split_slowly(TableLog *log, Text line, char separator, bool has_quotes) {
    uint32_t count = 0;
    for (line = separator == ' ' ? text_trimmed(line) : line; line.bytes; count++) {
        log->cells.items[MIN(count, log->width)] = take_cell(&line, separator, has_quotes);
    }
    return count;
}

/* IIS quotes nothing, so a client's quotes must not cost the row: any reading that fits is taken.
 */
static uint32_t split(TableLog *log, Text line) {
    char separator = ((const W3c *)log)->has_commas          ? ','
                     : memchr(line.bytes, '\t', line.length) ? '\t'
                                                             : ' ';
    uint32_t count = table_log_split_at(log, line, separator);
    if (LIKELY(count == log->width)) {
        return count;
    }
    count = split_slowly(log, line, separator, true);
    bool fits = count == log->width ||
                (separator != ',' && (split_slowly(log, line, ' ', true) == log->width ||
                                      split_slowly(log, line, ' ', false) == log->width));
    return fits ? log->width : count;
}

static Text joined(Text date, Text clock, Arena *arena) {
    char *bytes = arena_allocate(arena, date.length + 1 + clock.length);
    memcpy(bytes, date.bytes, date.length);
    bytes[date.length] = ' ';
    memcpy(bytes + date.length + 1, clock.bytes, clock.length);
    return (Text){bytes, date.length + 1 + clock.length};
}

/* A clock that goes back by half a day has passed midnight. A row just before that may yet come. */
static Value time_since_opening(W3c *w3c, Text clock, Arena *arena) {
    TableLog *log = &w3c->log;
    Time of_day;
    if (w3c->opened == TIME_MIN ||
        !read_time(joined(text_of("1970-01-01"), clock, arena), NULL, NULL, &of_day)) {
        return value_text(clock);
    }
    Time previous = log->previous == TIME_MIN ? w3c->opened : log->previous;
    Time step = of_day - floor_modulo(previous, DAY);
    bool has_passed_midnight = floor_divide(previous, DAY) > floor_divide(w3c->opened, DAY);
    step += step < -DAY / 2 ? DAY : step > DAY - HOUR && has_passed_midnight ? -DAY : 0;
    log->previous = time_plus(previous, step);
    return value_time(zone_instant_of(w3c->zone, log->previous, TIME_MIN, 0));
}

/* What cannot be read stays text, for --time-format and for the message. */
static Value time_of_row(W3c *w3c, Arena *arena) {
    const Text *cells = w3c->log.cells.items;
    if (w3c->date == NOT_FOUND) {
        return time_since_opening(w3c, csv_unwrapped(cells[w3c->clock], arena), arena);
    }
    Text text = csv_unwrapped(cells[w3c->date], arena);
    if (w3c->clock != NOT_FOUND) {
        text = joined(text, csv_unwrapped(cells[w3c->clock], arena), arena);
    }
    Time time;
    return !w3c->zone && read_time(text, NULL, NULL, &time) ? value_time(time) : value_text(text);
}

static Value value(TableLog *log, uint32_t column, bool is_text, Arena *arena) {
    if (column == log->width) {
        return time_of_row((W3c *)log, arena);
    }
    Text cell = log->cells.items[column];
    Value number;
    if (cell.length == 0 || text_is(cell, "-") || text_is(cell, "\"-\"")) {
        return value_null();
    }
    if (is_text || cell.bytes[0] == '"') {
        return value_text(csv_unwrapped(cell, arena));
    }
    return number_from_short_cell(cell, &number) ? number : value_of_cell(cell, arena);
}

const Dialect w3c_dialect = {"#Fields", sizeof(W3c), take_directive, lay_out, split, value};
