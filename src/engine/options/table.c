/* Every option, once. The command line, ensue_option, the tools' settings, INPUT, the help, the man
 * page, the completions and the Python package all go by this table. */
#include "engine/options/table.h"

#define INPUT ENSUE_INPUT_OPTION
#define ENGINE ENSUE_RUN_OPTION
#define SETTING ENSUE_SETTING
#define COMMAND ENSUE_COMMAND_OPTION

enum {
    RUNS = ENSUE_RUN | ENSUE_CHECK,
    EXPLAIN = ENSUE_EXPLAIN,
    TEST = ENSUE_TEST,
    MINE = ENSUE_MINE,
    LEARN = ENSUE_LEARN,
    SCORE = ENSUE_SCORE,
    ON_RULES = RUNS | EXPLAIN | TEST,
    ALL = ON_RULES | MINE | LEARN | SCORE,
    READS = ALL - TEST,
};

/* The name, the value, the kind, who takes it, and who shows it under which heading. */
static const OptionEntry entries[] = {
    {{"key", "VALUE", SETTING, EXPLAIN, EXPLAIN, "Options",
      .help = "look only at this key; A,B for a key of several parts"},
     OPTION_ELSEWHERE},
    {{"at", "TIME", SETTING, EXPLAIN, EXPLAIN, "Options",
      .help = "tell of the miss that is nearest to this time"},
     OPTION_ELSEWHERE},
    {{"emit", "A,B", ENGINE, EXPLAIN, EXPLAIN, "Options", .help = "explain only these rules"},
     OPTION_EMIT},
    {{"output", "FILE", COMMAND, EXPLAIN, EXPLAIN, "Options", "write there", .letter = 'o'},
     OPTION_ELSEWHERE},

    {{"target", "STREAM", SETTING, LEARN | SCORE, LEARN | SCORE, "Marks",
      .help = "the events of this stream"},
     OPTION_ELSEWHERE},
    {{"label", "EXPR", SETTING, LEARN, LEARN, "Marks",
      .help = "or those for which this is true; the rules may not use its fields"},
     OPTION_ELSEWHERE},
    {{"label", "EXPR", SETTING, SCORE, SCORE, "Marks", .help = "or those for which this is true"},
     OPTION_ELSEWHERE},
    {{"by", "FIELD", SETTING, LEARN | SCORE, LEARN | SCORE, "Marks",
      .help = "the key, which a detection and its mark share; A,B for several"},
     OPTION_ELSEWHERE},
    {{"lead", "D", SETTING, LEARN | SCORE, LEARN | SCORE, "Marks",
      .help = "a mark must follow a detection by at least this long; by default 0"},
     OPTION_ELSEWHERE},
    {{"tolerance", "D", SETTING, LEARN | SCORE, LEARN | SCORE, "Marks",
      .help = "and by at most this long; by default 0"},
     OPTION_ELSEWHERE},
    {{"from", "TIME", SETTING, SCORE, SCORE, "Marks",
      .help = "count only the detections and the marks from then on"},
     OPTION_ELSEWHERE},

    {{"within", "D", SETTING, LEARN, LEARN, "Hints", .help = "the window"}, OPTION_ELSEWHERE},
    {{"max-within", "D", SETTING, LEARN, LEARN, "Hints", .help = "the longest window to try"},
     OPTION_ELSEWHERE},
    {{"streams", "A,B", SETTING, LEARN, LEARN, "Hints", .help = "the only streams to use"},
     OPTION_ELSEWHERE},
    {{"fields", "A,B", SETTING, LEARN, LEARN, "Hints", .help = "the only fields to use"},
     OPTION_ELSEWHERE},
    {{"without", "A,B", SETTING, LEARN, LEARN, "Hints",
      .help = "any of negation, sequence, predicates, aggregates and joins"},
     OPTION_ELSEWHERE},

    {{"trend", "EXPR", SETTING, MINE, MINE, "Logs",
      .help = "an aggregate, or an expression of several: '[avg(x), stddev(x)]'"},
     OPTION_ELSEWHERE},
    {{"by", "FIELD", SETTING, MINE, MINE, "Logs",
      .help = "one log for each value, over all inputs; A,B for several fields"},
     OPTION_ELSEWHERE},
    {{"window", "SIZE", SETTING, MINE, MINE, "Logs",
      .help = "one log for each window: a duration such as 1h, or '200 EVENTS'"},
     OPTION_ELSEWHERE},

    {{"using", "mean", SETTING, MINE, MINE, "Methods",
      .help = "the mean, weighted by the logs' lengths"},
     OPTION_ELSEWHERE},
    {{"using", "union", SETTING, MINE, MINE, "Methods", .help = "the union of sets"},
     OPTION_ELSEWHERE},
    {{"using", "kmeans", SETTING, MINE, MINE, "Methods", .help = "the centroids of k clusters"},
     OPTION_ELSEWHERE},
    {{"using", "dbscan", SETTING, MINE, MINE, "Methods",
      .help = "the centroids of the dense clusters"},
     OPTION_ELSEWHERE},
    {{"k", "N", SETTING, MINE, MINE, "Methods",
      .help = "of kmeans: by default from 2 to 10, chosen by silhouette"},
     OPTION_ELSEWHERE},
    {{"eps", "D", SETTING, MINE, MINE, "Methods",
      .help = "of dbscan: how near neighbours are; by default estimated from the logs"},
     OPTION_ELSEWHERE},
    {{"min-points", "N", SETTING, MINE, MINE, "Methods",
      .help = "of dbscan: how many make a place dense; by default 5"},
     OPTION_ELSEWHERE},
    {{"metric", "M", SETTING, MINE, MINE, "Methods",
      .help =
          "euclidean (the default), manhattan, chebyshev or jensen_shannon; a union has jaccard"},
     OPTION_ELSEWHERE},
    {{"seed", "N", SETTING, MINE, MINE, "Methods", .help = "for the random choices; by default 1"},
     OPTION_ELSEWHERE},

    {{"expression", "TEXT", COMMAND, .taken_by = ALL, .letter = 'e'}, OPTION_ELSEWHERE},
    {{"set", "NAME=VALUE", ENGINE, ALL - LEARN, ALL - LEARN, "Rules",
      .help = "define a constant, or override a CONST"},
     OPTION_SET},
    {{"until", "TIME|end", ENGINE, ON_RULES | SCORE, RUNS | EXPLAIN | SCORE, "Rules",
      .help = "at the end, move the clock on, so that absences fall due"},
     OPTION_UNTIL},

    {{"type", "FIELD", INPUT, ALL - MINE, READS - MINE, "Inputs",
      .help = "the field that names each event's stream"},
     OPTION_TYPE},
    {{"format", "F", INPUT, ALL, READS, "Inputs",
      .help = "csv, tsv, jsonl, json, xml or xes, by default from the name or contents; or for "
              "logs, logfmt, syslog, combined, zeek, w3c, cef, cri, auditd or text"},
     OPTION_FORMAT},
    {{"regex", "R", INPUT, ALL, READS, "Inputs",
      .help = "of text: its named groups are the fields"},
     OPTION_REGEX},
    {{"record-start", "R", INPUT, ALL, READS, "Inputs",
      .help = "of text: a record has all lines up to the next that matches this regex"},
     OPTION_RECORD_START},
    {{"encoding", "E", INPUT, ALL, READS, "Inputs",
      .help = "such as windows-1252; by default UTF-8, or UTF-16 with a byte order mark"},
     OPTION_ENCODING},
    {{"delimiter", "C", INPUT, ALL, READS, "Inputs", .help = "by default read off the header"},
     OPTION_DELIMITER},
    {{"decimal", "M", INPUT, ALL, READS, "Inputs",
      .help = "point or comma; by default read off the numbers"},
     OPTION_DECIMAL},
    {{"columns", "A,B", INPUT, ALL, READS, "Inputs",
      .help = "the names of the columns, for a file with no header"},
     OPTION_COLUMNS},
    {{"records", "PATH", INPUT, ALL, READS, "Inputs",
      .help = "of XML: the elements that are events; by default the top-level ones; of JSON: the "
              "list of events, such as Records or data.items"},
     OPTION_RECORDS},
    {{"schema", "FILE", INPUT, ALL, READS, "Inputs",
      .help = "of XML: a DTD or XSD, for its entities and to skip more"},
     OPTION_SCHEMA},
    {{"text", "A,B", INPUT, ALL, ALL, "Inputs", .help = "fields that are never read as numbers"},
     OPTION_TEXT},
    {{"time", "FIELD", INPUT, ALL, ALL, "Inputs",
      .help = "or up to three, such as DATE,TIME; or row, or start for a roster; by default ts, "
              "time and the like"},
     OPTION_TIME},
    {{"time-format", "F", INPUT, ALL, ALL, "Inputs",
      .help = "a strptime format, or excel; ISO 8601 and numbers need none"},
     OPTION_TIME_FORMAT},
    {{"time-unit", "U", INPUT, ALL, ALL, "Inputs",
      .help = "of numbers: ns, us, ms, s, min, h or d; by default from their size"},
     OPTION_TIME_UNIT},
    {{"tz", "ZONE", INPUT, ALL, ALL, "Inputs",
      .help = "of times without an offset, and of the output; by default UTC"},
     OPTION_TZ},
    {{"year", "Y", INPUT, ALL, ALL, "Inputs",
      .help = "of the first time, where times have none; by default the latest past one"},
     OPTION_YEAR},
    {{"lateness", "D", INPUT, ALL, READS, "Inputs",
      .help = "hold events for this long, such as 30s, to order them; files too"},
     OPTION_LATENESS},
    {{"sort", NULL, INPUT, ALL, READS, "Inputs",
      .help = "sort a pipe by time, as is done for a file that is out of order"},
     OPTION_SORT},
    {{"rejects", "FILE", COMMAND, READS, READS - EXPLAIN, "Inputs",
      .help = "keep the records that are set aside, as JSON Lines"},
     OPTION_ELSEWHERE},
    {{"strict", NULL, ENGINE, ALL, READS, "Inputs", .help = "stop at the first such record"},
     OPTION_STRICT},

    {{"follow", NULL, COMMAND, RUNS, RUNS, "Running live",
      .help = "keep reading files as they grow, through rotation and truncation"},
     OPTION_ELSEWHERE},
    {{"live", NULL, COMMAND, RUNS, RUNS, "Running live",
      .help = "treat a pipe as live; --follow and brokers imply it"},
     OPTION_ELSEWHERE},
    {{"idle", "D", ENGINE, ALL, RUNS, "Running live",
      .help = "after this much silence the clock moves on; by default 5s"},
     OPTION_IDLE},
    {{"max-ahead", "D", ENGINE, ALL, RUNS, "Running live",
      .help = "doubt events that are further ahead of the clock; by default 1h"},
     OPTION_MAX_AHEAD},
    {{"remind", "D", ENGINE, ALL, RUNS, "Running live",
      .help = "how often a warning may come again; by default 1min"},
     OPTION_REMIND},
    {{"state", "DIR", COMMAND, RUNS, RUNS, "Running live",
      .help = "save the state there, and go on from it; SIGHUP reloads the rules"},
     OPTION_ELSEWHERE},
    {{"checkpoint", "D", COMMAND, RUNS, RUNS, "Running live",
      .help = "how often it is saved; by default 5s"},
     OPTION_ELSEWHERE},
    {{"metrics", "PORT", COMMAND, RUNS, RUNS, "Running live",
      .help = "serve /metrics and /healthz on loopback, or on HOST:PORT"},
     OPTION_ELSEWHERE},
    {{"broker-config", "F", COMMAND, RUNS, RUNS, "Running live",
      .help = "a file with settings for brokers and webhooks"},
     OPTION_ELSEWHERE},
    {{"resumable", NULL, ENGINE, .taken_by = ALL}, OPTION_RESUMABLE},
    {{"pauses", NULL, ENGINE, .taken_by = ALL}, OPTION_PAUSES},
    {{"stream-files", NULL, ENGINE, .taken_by = ALL}, OPTION_STREAM_FILES},

    {{"output", "DEST", COMMAND, RUNS, RUNS, "Output",
      "write there, or with A,B=DEST only those rules; it may be repeated", .letter = 'o'},
     OPTION_ELSEWHERE},
    {{"output", "FILE", COMMAND, LEARN, LEARN, "Output", "write the rules there", .letter = 'o'},
     OPTION_ELSEWHERE},
    {{"output", "FILE", COMMAND, SCORE, SCORE, "Output", "write the score there, as JSON",
      .letter = 'o'},
     OPTION_ELSEWHERE},
    {{"output", "FILE", COMMAND, MINE, MINE, "Output", "write the reference there, as JSON",
      .letter = 'o'},
     OPTION_ELSEWHERE},
    {{"to", "F", ENGINE, ON_RULES, RUNS, "Output",
      .help = "jsonl, csv, tsv, table or xml; by default a table on a terminal"},
     OPTION_TO},
    {{"raw-csv", NULL, ENGINE, ON_RULES, RUNS, "Output",
      .help = "do not guard text that a spreadsheet would take for a formula"},
     OPTION_RAW_CSV},
    {{"terminal", NULL, ENGINE, .taken_by = ALL}, OPTION_TERMINAL},
    {{"emit", "A,B", ENGINE, RUNS | TEST | SCORE, RUNS | SCORE, "Output",
      .help = "print only the rows of these rules"},
     OPTION_EMIT},
    {{"count", NULL, ENGINE, ON_RULES, RUNS, "Output",
      .help = "print only how many rows each rule has"},
     OPTION_COUNT},
    {{"limit", "N", ENGINE, ON_RULES, RUNS, "Output", .help = "stop after N rows"}, OPTION_LIMIT},
    {{"report", "FILE", COMMAND, RUNS, RUNS, "Output",
      .help = "also write a page of HTML with plots and funnels"},
     OPTION_ELSEWHERE},
    {{"report", "FILE", COMMAND, LEARN, LEARN, "Output",
      .help = "also write a page of HTML on the rules and how they were found"},
     OPTION_ELSEWHERE},
    {{"report", "FILE", COMMAND, MINE, MINE, "Output",
      .help = "also write a page of HTML with the logs and their centroids"},
     OPTION_ELSEWHERE},
    {{"stats", NULL, COMMAND, ALL, RUNS | LEARN | SCORE | MINE, "Output",
      .help = "print a summary on standard error"},
     OPTION_ELSEWHERE},
    {{"max-memory", "SIZE", ENGINE, ALL, ALL, "Output",
      .help = "stop rather than grow past it; by default half of what there is"},
     OPTION_MAX_MEMORY},
    {{"threads", "N", ENGINE, ALL - MINE, RUNS, "Output", .help = "the most threads to use"},
     OPTION_THREADS},
    {{"threads", "N", ENGINE, MINE, MINE, "Output",
      .help = "how many inputs to read at once; by default one for each core"},
     OPTION_THREADS},
    {{"shard", "WHEN", ENGINE, ALL, RUNS, "Output",
      .help = "divide keys among them: always, never, or by default auto"},
     OPTION_SHARD},
    {{"work-limit", "N", ENGINE, ALL, RUNS, "Output",
      .help = "give up a search for a match after N steps; by default 10000000"},
     OPTION_WORK_LIMIT},
    {{"piece-memory", "S", ENGINE, ALL, RUNS, "Output",
      .help = "the size of the pieces from which trends are listed; by default 8MB"},
     OPTION_PIECE_MEMORY},
    {{"xml-without", "A,B", ENGINE, ALL, RUNS, "Output",
      .help = "to measure them: unification, elimination, delay or reduction"},
     OPTION_XML_WITHOUT},
    {{"help", NULL, COMMAND, .taken_by = ALL, .letter = 'h'}, OPTION_ELSEWHERE},
};

static bool is_among(const EnsueOption *option, unsigned kinds, unsigned commands) {
    return KIND_BIT(option->kind) & kinds && option->taken_by & commands;
}

const OptionEntry *option_entry_named(Text name, unsigned kinds, unsigned commands) {
    for (const OptionEntry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (is_among(&entry->option, kinds, commands) &&
            place_among(name, &entry->option.name, 1) == 0) {
            return entry;
        }
    }
    return NULL;
}

Shown option_suggested(Text name, unsigned kinds, unsigned commands) {
    Suggestion suggestion = {.wrong = name};
    for (const OptionEntry *entry = entries; entry < entries + COUNT_OF(entries); entry++) {
        if (is_among(&entry->option, kinds, commands)) {
            suggestion_offer(&suggestion, text_of(entry->option.name));
        }
    }
    return suggestion_shown(&suggestion);
}

const EnsueOption *ensue_option_at(size_t index) {
    return index < COUNT_OF(entries) ? &entries[index].option : NULL;
}

const EnsueOption *ensue_option_named(const char *name, unsigned commands) {
    const OptionEntry *entry = option_entry_named(text_of(name), ~0U, commands);
    return entry ? &entry->option : NULL;
}
