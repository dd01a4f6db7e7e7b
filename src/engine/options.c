/* The options of the command and of INPUT. */
#include "base/threads.h"
#include "engine/engine.h"
#include "time/time_text.h"
#include "value/number.h"

typedef enum OptionId {
    /* These may also stand in INPUT. */
    OPTION_FORMAT,
    OPTION_REGEX,
    OPTION_RECORD_START,
    OPTION_ENCODING,
    OPTION_DELIMITER,
    OPTION_DECIMAL,
    OPTION_COLUMNS,
    OPTION_TEXT,
    OPTION_TYPE,
    OPTION_TIME,
    OPTION_TIME_FORMAT,
    OPTION_TIME_UNIT,
    OPTION_TZ,
    OPTION_YEAR,
    OPTION_LATENESS,
    OPTION_RECORDS,
    OPTION_SCHEMA,
    OPTION_SORT,
    /* These are about the whole run. */
    OPTION_COUNT,
    OPTION_STRICT,
    OPTION_TERMINAL,
    OPTION_RESUMABLE,
    OPTION_RAW_CSV,
    OPTION_SET,
    OPTION_EMIT,
    OPTION_UNTIL,
    OPTION_TO,
    OPTION_LIMIT,
    OPTION_THREADS,
    OPTION_SHARD,
    OPTION_PIECE_MEMORY,
    OPTION_MAX_MEMORY,
    OPTION_XML_WITHOUT,
    OPTION_IDLE,
    OPTION_MAX_AHEAD,
    NO_OPTION,
} OptionId;

static const char *const option_names[] = {
    "format",    "regex",   "record-start", "encoding",    "delimiter",   "decimal", "columns",
    "text",      "type",    "time",         "time-format", "time-unit",   "tz",      "year",
    "lateness",  "records", "schema",       "sort",        "count",       "strict",  "terminal",
    "resumable", "raw-csv", "set",          "emit",        "until",       "to",      "limit",
    "threads",   "shard",   "piece-memory", "max-memory",  "xml-without", "idle",    "max-ahead",
};

/* The place of `word` among `count` words, or `count`. In INPUT, `_` stands for `-`. */
static size_t place_among(Text word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < word.length && words[i][same] &&
               (word.bytes[same] == '_' ? '-' : ascii_lower(word.bytes[same])) == words[i][same]) {
            same++;
        }
        if (same == word.length && !words[i][same]) {
            return i;
        }
    }
    return count;
}

static OptionId option_named(Text name) {
    return (OptionId)place_among(name, option_names, NO_OPTION);
}

bool ensue_option_takes_value(const char *name) {
    OptionId id = option_named(text_of(name));
    return id != NO_OPTION && (id < OPTION_SORT || id > OPTION_RAW_CSV);
}

static Shown nearest_option(Text name, OptionId end) {
    Suggestion suggestion = {.wrong = name};
    for (OptionId id = 0; id < end; id++) {
        suggestion_offer(&suggestion, text_of(option_names[id]));
    }
    return suggestion_shown(&suggestion);
}

/* Splits "5 min" into its number, which is null if there is none, and its unit. */
static Value split_quantity(Ensue *engine, Text text, Text *unit) {
    Text digits = text_trimmed(text);
    while (digits.length > 0 && is_letter(digits.bytes[digits.length - 1])) {
        digits.length--;
    }
    *unit = text_after(text_trimmed(text), digits.length);
    Value number = number_from_text(digits, &engine->arena);
    return number.kind != VALUE_NULL && real_in(number) >= 0 ? number : value_null();
}

static bool read_duration(Ensue *engine, Text text, Time *duration) {
    Text unit;
    Value number = split_quantity(engine, text, &unit);
    Time length = text_is(text, "0") ? SECOND : time_unit_named(unit);
    return number.kind != VALUE_NULL && length && number_to_time(number, length, duration);
}

static bool read_size(Ensue *engine, Text text, size_t *size) {
    static const char *const units[] = {"",    "b", "b",  "k",   "kb", "kib", "m",  "mb",
                                        "mib", "g", "gb", "gib", "t",  "tb",  "tib"};
    Text unit;
    Value number = split_quantity(engine, text, &unit);
    size_t place = place_among(unit, units, COUNT_OF(units));
    if (number.kind == VALUE_NULL || place == COUNT_OF(units)) {
        return false;
    }
    *size = (size_t)MIN(ldexp(real_in(number), 10 * (int)(place / 3)), 0x1p62);
    return *size >= 1 << 20;
}

static bool read_count(Ensue *engine, Text text, uint64_t *count) {
    Value number = number_from_text(text, &engine->arena);
    *count = (uint64_t)number.integer;
    return number.kind == VALUE_INTEGER && number.integer >= 0;
}

/* False if a name is empty or comes twice. */
static bool read_names(Ensue *engine, Text text, Names *names) {
    *names = (Names){0};
    for (Text name; text_split(&text, ',', &name);) {
        uint32_t count = names->count;
        if (text_trimmed(name).length == 0 ||
            names_add(&engine->cx, names, text_trimmed(name)) < count) {
            return false;
        }
    }
    return names->count > 0;
}

/* A field called row, start or arrival wins, unless the word has an underscore in front. */
static const char *set_time(Ensue *engine, InputOptions *options, Text value) {
    Text word = text_after(value, text_starts_with(value, text_of("_")));
    options->time_is_arrival = text_is(word, "arrival");
    options->time_is_row = text_is(word, "row");
    options->time_is_start = text_is(word, "start");
    bool is_word = options->time_is_row || options->time_is_start || options->time_is_arrival;
    options->time_word = is_word && word.length == value.length ? value.bytes : NULL;
    options->time_fields = (Names){0};
    bool is_read = is_word || (read_names(engine, value, &options->time_fields) &&
                               options->time_fields.count <= MAX_TIME_FIELDS);
    return is_read ? NULL
                   : "a field, up to three fields that hold its parts, 'row', 'arrival' or 'start'";
}

static const char *set_time_format(Ensue *engine, InputOptions *options, Text value) {
    char room[sizeof(Shown)];
    options->time_is_day_number = text_is_word(value, "excel");
    options->time_format = options->time_is_day_number ? NULL : value.bytes;
    if (options->time_format && !memchr(value.bytes, '%', value.length)) {
        return "a strptime format such as '%d/%m/%Y %H:%M', or 'excel'";
    }
    const char *fault =
        options->time_format ? time_format_fault(value.bytes, room, sizeof room) : NULL;
    return fault ? arena_format(&engine->arena, "a format that can be read (this one %s)", fault)
                 : NULL;
}

static const char *set_pattern(Ensue *engine, const Regex **regex, Text value, RegexFlags flags) {
    const char *fault = NULL;
    *regex = regex_compile(&engine->cx, value, flags, &engine->arena, &fault);
    return *regex ? NULL : arena_format(&engine->arena, "a pattern (%s)", fault);
}

static const char *set_regex(Ensue *engine, InputOptions *options, Text value) {
    const char *expected = set_pattern(engine, &options->regex, value, REGEX_DOT_TAKES_LINES);
    if (expected) {
        return expected;
    }
    for (uint32_t group = regex_group_count(options->regex); group > 0; group--) {
        if (regex_group_name(options->regex, group)) {
            return NULL;
        }
    }
    return "a pattern with named groups, such as (?<level>\\w+)";
}

static const char *set_year(Ensue *engine, InputOptions *options, Text value) {
    uint64_t year;
    bool is_year = read_count(engine, value, &year) && year >= FIRST_YEAR && year <= LAST_YEAR;
    options->year = is_year ? (int)year : 0;
    return is_year ? NULL : "a year such as 2024";
}

/* Each returns what the option takes, if the value is not that. */
static const char *set_input_option(Ensue *engine, InputOptions *options, OptionId id, Text value) {
    static const char *const formats[] = {"csv",  "tsv",    "jsonl",  "json",     "xml",
                                          "xes",  "logfmt", "syslog", "combined", "text",
                                          "zeek", "w3c",    "cef",    "cri",      "auditd"};
    static const char *const small_units[] = {"ns", "us"};
    size_t place;
    switch (id) {
    case OPTION_FORMAT:
        place = place_among(value, formats, COUNT_OF(formats));
        options->format = (InputFormat)(FORMAT_CSV + place);
        return place < COUNT_OF(formats) ? NULL
                                         : "csv, tsv, jsonl, json, xml, xes, logfmt, syslog, "
                                           "combined, text, zeek, w3c, cef, cri or auditd";
    case OPTION_REGEX:
        return set_regex(engine, options, value);
    case OPTION_RECORD_START:
        return set_pattern(engine, &options->record_start, value, 0);
    case OPTION_ENCODING:
        options->encoding = value.bytes;
        return encoding_is_known(value.bytes) ? NULL
                                              : "a name that iconv -l lists, such as windows-1252";
    case OPTION_DECIMAL:
        options->decimal_mark = text_is_word(value, "point") || text_is(value, ".")   ? '.'
                                : text_is_word(value, "comma") || text_is(value, ",") ? ','
                                                                                      : '\0';
        return options->decimal_mark ? NULL : "point or comma";
    case OPTION_YEAR:
        return set_year(engine, options, value);
    case OPTION_DELIMITER:
        value = text_is_word(value, "tab") || text_is(value, "\\t") ? text_of("\t") : value;
        options->delimiter = value.bytes[0];
        return value.length == 1 && !strchr("\"\r\n", value.bytes[0]) ? NULL
                                                                      : "one character, or 'tab'";
    case OPTION_COLUMNS:
    case OPTION_TEXT:
        return read_names(engine, value,
                          id == OPTION_TEXT ? &options->text_fields : &options->columns)
                   ? NULL
                   : "different names with commas between them";
    case OPTION_TYPE:
        options->type_field = value;
        return value.length > 0 ? NULL : "the name of a field";
    case OPTION_TIME:
        return set_time(engine, options, value);
    case OPTION_TIME_FORMAT:
        return set_time_format(engine, options, value);
    case OPTION_TIME_UNIT:
        place = place_among(value, small_units, COUNT_OF(small_units));
        options->time_unit = place == 0 ? 1 : place == 1 ? 1000 : time_unit_named(value);
        return options->time_unit ? NULL : "ns, us, ms, s, min, h or d";
    case OPTION_TZ:
        return zone_load(&engine->cx, value.bytes, &options->zone)
                   ? NULL
                   : "a time zone such as Europe/Paris, or an offset such as +05:30";
    case OPTION_LATENESS:
        options->has_lateness = true;
        return read_duration(engine, value, &options->lateness) ? NULL : "a duration such as 30s";
    case OPTION_RECORDS:
        options->records = value.bytes;
        return value.length > 0 ? NULL : "a path, such as //item in XML or data.items in JSON";
    case OPTION_SCHEMA:
        options->schema = value.bytes;
        return value.length > 0 ? NULL : "a DTD or XSD file";
    default:
        options->sorts = text_is_word(value, "true");
        return options->sorts || text_is_word(value, "false") ? NULL : "true or false";
    }
}

static bool read_until(const Ensue *engine, Arena *arena, Time *time) {
    Text text = text_of(engine->options.until);
    const TimeStyle *style = &engine->ev.time_style;
    Value number = number_from_text(text, arena);
    *time = TIME_NEVER;
    if (number.kind != VALUE_NULL) {
        return !engine->runtime || number_to_time(number, style->unit ? style->unit : SECOND, time);
    }
    return text_is_word(text, "end") ||
           time_read(text, &(TimeSpelling){style->zone, .previous = TIME_MIN}, time) == TIME_READ;
}

Time options_until(const Ensue *engine) {
    Time time;
    Arena arena = arena_make(engine->ev.cx);
    if (!read_until(engine, &arena, &time)) {
        fail(engine->ev.cx, FAILURE_USAGE,
             "--until %s is out of range for the input's unit of time",
             SHOWN(text_of(engine->options.until)));
    }
    return time;
}

static const char *omit_optimisations(Ensue *engine, Text names) {
    static const char *const known[] = {"unification", "elimination", "delay", "reduction"};
    for (Text name; text_split(&names, ',', &name);) {
        size_t place = place_among(text_trimmed(name), known, COUNT_OF(known));
        if (place == COUNT_OF(known)) {
            return "any of unification, elimination, delay and reduction";
        }
        engine->program.projection.xml_omissions |= 1U << place;
    }
    return NULL;
}

static const char *set_run_option(Ensue *engine, OptionId id, Text value) {
    static const char *const shardings[] = {"never", "auto", "always"};
    static const char *const formats[] = {"jsonl", "csv", "tsv", "table", "xml"};
    const char *equals = memchr(value.bytes, '=', value.length);
    uint64_t count;
    Time time;
    switch (id) {
    case OPTION_SET:
        if (!equals || equals == value.bytes) {
            return "NAME=VALUE";
        }
        ARRAY_PUSH(&engine->cx, engine->options.compiling.settings,
                   (Setting){text_trimmed(text_between(value.bytes, equals)), text_of(equals + 1)});
        return NULL;
    case OPTION_EMIT:
        for (Text name; text_split(&value, ',', &name);) {
            names_add(&engine->cx, &engine->options.compiling.emitted, text_trimmed(name));
        }
        return NULL;
    case OPTION_UNTIL:
        engine->options.until = value.bytes;
        return read_until(engine, &engine->arena, &time) ? NULL
                                                         : "a number, an ISO 8601 time or 'end'";
    case OPTION_IDLE:
    case OPTION_MAX_AHEAD:
        return read_duration(engine, value,
                             id == OPTION_IDLE ? &engine->options.idle : &engine->options.max_ahead)
                   ? NULL
                   : "a duration such as 30s";
    case OPTION_XML_WITHOUT:
        return omit_optimisations(engine, value);
    case OPTION_TO:
        engine->options.has_output_format = true;
        engine->options.output_format =
            (OutputFormat)place_among(value, formats, COUNT_OF(formats));
        return engine->options.output_format < COUNT_OF(formats) ? NULL
                                                                 : "jsonl, csv, tsv, table or xml";
    case OPTION_LIMIT:
        return read_count(engine, value, &engine->options.row_limit) ? NULL : "a whole number";
    case OPTION_THREADS:
        if (!read_count(engine, value, &count) || count == 0) {
            return "a whole number from 1";
        }
        engine->cx.thread_count = (uint32_t)MIN(count, MAX_THREADS);
        return NULL;
    case OPTION_SHARD:
        engine->options.sharding = (Sharding)place_among(value, shardings, COUNT_OF(shardings));
        return engine->options.sharding < COUNT_OF(shardings) ? NULL : "auto, always or never";
    case OPTION_PIECE_MEMORY:
        engine->options.piece_budget = 0;
        return text_is(value, "0") || read_size(engine, value, &engine->options.piece_budget)
                   ? NULL
                   : "0, or a size of at least 1MB";
    case OPTION_MAX_MEMORY:
        return read_size(engine, value, &engine->cx.limit)
                   ? NULL
                   : "a size of at least 1MB, such as 512MB or 2GB";
    default:
        *(id == OPTION_COUNT       ? &engine->options.compiling.only_counts
          : id == OPTION_STRICT    ? &engine->options.is_strict
          : id == OPTION_RESUMABLE ? &engine->options.is_resumable
          : id == OPTION_TERMINAL  ? &engine->options.is_on_terminal
                                   : &engine->options.keeps_formulas) = true;
        return NULL;
    }
}

void options_set(Ensue *engine, Text name, const char *value) {
    Context *cx = &engine->cx;
    OptionId id = option_named(name);
    if (id == NO_OPTION) {
        fail(cx, FAILURE_USAGE, "there is no option --%s%s", SHOWN(name),
             nearest_option(name, NO_OPTION).string);
    }
    if (ensue_option_takes_value(option_names[id]) != (value != NULL)) {
        fail(cx, FAILURE_USAGE, "--%s %s value", option_names[id], value ? "takes no" : "needs a");
    }
    Text text = arena_copy(&engine->arena, text_of(value ? value : "true"));
    InputOptions trial = {0};
    const char *expected = id <= OPTION_SORT ? set_input_option(engine, &trial, id, text)
                                             : set_run_option(engine, id, text);
    if (expected) {
        fail(cx, FAILURE_USAGE, "--%s takes %s, not '%s'", option_names[id], expected, SHOWN(text));
    }
    if (id <= OPTION_SORT) {
        ARRAY_PUSH(cx, engine->options.input_flags, (Setting){text_of(option_names[id]), text});
    }
    engine->ev.time_style.zone = id == OPTION_TZ ? trial.zone : engine->ev.time_style.zone;
}

static void apply_statements(Ensue *engine, InputOptions *options, Text stream) {
    EACH (setting, engine->program.settings) {
        if (!text_equal(setting->input, stream)) {
            continue;
        }
        OptionId id = option_named(setting->option);
        if (id > OPTION_SORT) {
            source_fail(&engine->source, setting->offset, "there is no input option '%s'%s",
                        SHOWN(setting->option),
                        nearest_option(setting->option, OPTION_SORT + 1).string);
        }
        const char *expected = set_input_option(engine, options, id, setting->value);
        if (expected) {
            source_fail(&engine->source, setting->offset, "%s takes %s, not '%s'",
                        SHOWN(setting->option), expected, SHOWN(setting->value));
        }
    }
}

/* Said of all inputs, `start` is for those that have no time: some other has to start the clock. */
static void limit_start_to_rosters(const Ensue *engine, InputOptions *options, bool is_named) {
    if (options->time_is_start && !is_named && engine->inputs.count > 1) {
        options->time_is_start = false;
        options->lacking_time_is_start = true;
    }
}

InputOptions options_of_input(Ensue *engine, Text stream) {
    InputOptions options = {0};
    apply_statements(engine, &options, text_of(""));
    limit_start_to_rosters(engine, &options, false);
    if (stream.length > 0) {
        apply_statements(engine, &options, stream);
    }
    bool is_named_roster = options.time_is_start;
    EACH (flag, engine->options.input_flags) {
        set_input_option(engine, &options, option_named(flag->name), flag->value);
    }
    limit_start_to_rosters(engine, &options, is_named_roster);
    return options;
}

RunOptions options_default(void) {
    return (RunOptions){.row_limit = UINT64_MAX,
                        .sharding = SHARD_IF_SLOW,
                        .piece_budget = 8 << 20,
                        .idle = 5 * SECOND,
                        .max_ahead = HOUR};
}
