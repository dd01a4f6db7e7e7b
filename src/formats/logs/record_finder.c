#include "formats/logs/record_finder.h"

#include "formats/logs/cri.h"
#include "formats/logs/lines.h"
#include "time/time_text.h"

/* A stream that has fallen quiet must not hold the other back, or fill the memory with it. */
#define MAX_PAUSE_IN_RECORD (5 * SECOND)
enum { MAX_SEARCH_BYTES = 2 * MAX_RECORD_BYTES, NEITHER_STREAM = CRI_STREAM_COUNT };
enum { MAX_SHOWN_OF_LONG_RECORD = 1000 };

static const char too_long[] = "the record is longer than the limit of 16 MB";

typedef struct RecordPart {
    Text time, message;
    uint32_t stream; /* 0 in a log that has only one; NEITHER_STREAM if blank or malformed */
    bool is_partial;
} RecordPart;

typedef struct StreamState {
    uint64_t taken_count; /* of the coming lines that are in a record which has been given */
    bool is_discarding;   /* the rest of a record that is too long */
    bool was_partial;     /* the last line of that */
} StreamState;

/* Offsets count from the first unread byte. */
typedef struct StartSearch {
    size_t first_size;     /* of the record's first line; 0 while there is no search */
    size_t next, searched; /* the line to look at, and how much of it holds no line end */
    size_t last;           /* the record's last line so far */
    size_t size;           /* of its lines */
    uint64_t later_count;  /* of its lines but the first */
    uint32_t stream;
    bool is_partial, is_complete;
    const char *fault;
} StartSearch;

struct RecordFinder {
    Reader *reader;
    const Regex *start; /* or null */
    RegexRunner *runner;
    bool is_cri;
    StreamState streams[CRI_STREAM_COUNT];
    StartSearch search;
};

RecordFinder *record_finder_create(Reader *reader) {
    const Regex *start = reader->options->record_start;
    bool is_cri = reader->options->format == FORMAT_CRI;
    if (!start && !is_cri) {
        return NULL;
    }
    RecordFinder *finder = NEW(reader->cx, RecordFinder);
    *finder = (RecordFinder){.reader = reader,
                             .start = start,
                             .runner = start ? regex_runner_create(reader->cx, 0) : NULL,
                             .is_cri = is_cri};
    return finder;
}

static RecordPart part_of(const RecordFinder *finder, Text line) {
    CriLine cri;
    if (!finder->is_cri) {
        return (RecordPart){.message = line,
                            .stream = text_trimmed(line).length ? 0 : NEITHER_STREAM};
    }
    return cri_parse(line, &cri) ? (RecordPart){cri.time, cri.message, cri.is_error, cri.is_partial}
                                 : (RecordPart){.message = line, .stream = NEITHER_STREAM};
}

/* Whether the line starts a record, given the one before it in its stream. */
static RegexOutcome match_start(const RecordFinder *finder, const RecordPart *part,
                                bool was_partial) {
    return was_partial     ? REGEX_UNMATCHED
           : finder->start ? regex_test(finder->runner, finder->start, part->message)
                           : REGEX_MATCHED;
}

static bool skips(RecordFinder *finder, const RecordPart *part) {
    StreamState *stream = &finder->streams[part->stream];
    if (stream->taken_count > 0) {
        stream->taken_count--;
        return true;
    }
    stream->is_discarding =
        stream->is_discarding && match_start(finder, part, stream->was_partial) == REGEX_UNMATCHED;
    stream->was_partial = part->is_partial;
    return stream->is_discarding;
}

/* False if no whole line is left. */
static bool begin_search(RecordFinder *finder) {
    Reader *reader = finder->reader;
    Text line;
    for (size_t size; (size = unread_line(reader, 0, 0, &line)) > 0; reader->line++) {
        RecordPart part = part_of(finder, line);
        bool has_stream = part.stream != NEITHER_STREAM;
        if (has_stream ? !skips(finder, &part) : text_trimmed(line).length > 0) {
            finder->search =
                (StartSearch){.first_size = size,
                              .next = size,
                              .size = size,
                              .stream = part.stream,
                              .is_partial = part.is_partial,
                              .is_complete = !has_stream || (!finder->start && !part.is_partial)};
            return true;
        }
        reader->at += size;
    }
    return false;
}

static bool has_paused(const RecordFinder *finder, const RecordPart *other) {
    const TimeSpelling spelling = {.previous = TIME_MIN};
    Text last = text_after(reader_unread(finder->reader), finder->search.last);
    Time then;
    Time now;
    return time_read(take_token(&last), &spelling, &then) == TIME_READ &&
           time_read(other->time, &spelling, &now) == TIME_READ &&
           now > time_plus(then, MAX_PAUSE_IN_RECORD);
}

static void look_at(RecordFinder *finder, Text line, size_t size) {
    StartSearch *search = &finder->search;
    RecordPart part = part_of(finder, line);
    if (part.stream != search->stream) {
        search->is_complete =
            search->next + size > MAX_SEARCH_BYTES ||
            (part.stream != NEITHER_STREAM && !search->is_partial && has_paused(finder, &part));
        return;
    }
    RegexOutcome outcome = match_start(finder, &part, search->is_partial);
    if (outcome != REGEX_UNMATCHED) {
        search->fault =
            outcome == REGEX_PAST_LIMIT
                ? "--record-start passed its work limit on the next line; " REGEX_LIMIT_ADVICE
                : NULL;
        search->is_complete = true;
        return;
    }
    search->size = finder->is_cri ? search->size + size : search->next + size;
    search->last = search->next;
    search->later_count++;
    search->is_partial = part.is_partial;
    search->fault = search->size > MAX_RECORD_BYTES + 1 ? too_long : NULL;
    search->is_complete = search->fault || (!finder->start && !part.is_partial);
}

/* A line that is too long by itself ends the record before it, and is set aside in its turn. */
static bool complete_search(RecordFinder *finder) {
    const Reader *reader = finder->reader;
    StartSearch *search = &finder->search;
    size_t unread = reader_unread(reader).length;
    while (!search->is_complete) {
        /* Reading ahead shows the bytes a slice at a time. */
        if (search->next + search->searched > unread) {
            return false;
        }
        Text line;
        size_t size = unread_line(reader, search->next, search->searched, &line);
        if (size > 0) {
            look_at(finder, line, size);
            search->next += size;
            search->searched = 0;
            continue;
        }
        search->searched = unread - search->next;
        if (!reader->has_ended && !reader->is_silent && search->searched <= MAX_RECORD_BYTES) {
            return false;
        }
        search->is_complete = true;
    }
    return search->first_size <= unread && search->last < unread;
}

static char *put(char *out, Text text) {
    memcpy(out, text.bytes, text.length);
    return out + text.length;
}

static Text joined(const RecordFinder *finder, Text first) {
    const StartSearch *search = &finder->search;
    char *bytes = arena_allocate(&finder->reader->arena, search->size);
    char *out = put(bytes, first);
    RecordPart before = part_of(finder, first);
    if (before.message.length == 0 && out[-1] != ' ') {
        *out++ = ' ';
    }
    Text line = first;
    for (size_t at = search->first_size; at <= search->last;) {
        at += unread_line(finder->reader, at, 0, &line);
        RecordPart part = part_of(finder, line);
        if (part.stream == search->stream || !finder->is_cri) {
            out = put(put(out, text_of(before.is_partial ? "" : "\n")), part.message);
            before = part;
        }
    }
    while (out[-1] == '\n') {
        out--;
    }
    return text_between(bytes, out);
}

bool record_finder_peek(RecordFinder *finder, LogRecord *record) {
    const StartSearch *search = &finder->search;
    if ((search->first_size == 0 && !begin_search(finder)) || !complete_search(finder)) {
        return false;
    }
    *record = (LogRecord){.fault = search->fault, .line_size = search->first_size};
    unread_line(finder->reader, 0, search->first_size - 1, &record->text);
    if (search->fault) {
        record->text.length = text_offset_of_character(record->text, MAX_SHOWN_OF_LONG_RECORD);
    } else if (search->later_count > 0) {
        record->text = joined(finder, record->text);
    }
    return true;
}

/* Only an input's first record can lack a start, so if that is also its last, no line has one. */
static void warn_if_nothing_starts(const RecordFinder *finder) {
    const Reader *reader = finder->reader;
    const StartSearch *search = &finder->search;
    bool is_last = reader->has_ended && search->next == reader_unread(reader).length;
    Text line;
    if (!finder->start || search->later_count == 0 || !(is_last || search->fault == too_long) ||
        unread_line(reader, 0, 0, &line) == 0) {
        return;
    }
    RecordPart part = part_of(finder, line);
    if (match_start(finder, &part, false) == REGEX_UNMATCHED) {
        notify(reader->cx,
               "%s:%llu: warning: --record-start matches none of these %llu lines, so they are one "
               "record",
               SHOWN(text_of(reader->name)), (unsigned long long)reader->line,
               (unsigned long long)search->later_count + 1);
    }
}

void record_finder_pass(RecordFinder *finder) {
    const StartSearch *search = &finder->search;
    warn_if_nothing_starts(finder);
    if (search->stream != NEITHER_STREAM) {
        finder->streams[search->stream] =
            (StreamState){search->later_count, search->fault == too_long, search->is_partial};
    }
    finder->search.first_size = 0;
}

bool record_finder_is_searching(const RecordFinder *finder) {
    return finder->search.first_size > 0;
}

bool record_finder_is_at_rest(const RecordFinder *finder) {
    bool is_at_rest = !finder->start;
    for (int i = 0; i < CRI_STREAM_COUNT; i++) {
        is_at_rest &= finder->streams[i].taken_count == 0 && !finder->streams[i].is_discarding;
    }
    return is_at_rest;
}

void record_finder_reset(RecordFinder *finder) {
    memset(finder->streams, 0, sizeof finder->streams);
    finder->search.first_size = 0;
}

/* A search is not saved, since its lines are still unread. */
void record_finder_serialize(RecordFinder *finder, Snapshot *s) {
    StreamState unused[CRI_STREAM_COUNT] = {{0}};
    StreamState *streams = finder ? finder->streams : unused;
    for (int i = 0; i < CRI_STREAM_COUNT; i++) {
        SNAPSHOT(s, streams[i].taken_count);
        SNAPSHOT(s, streams[i].is_discarding);
        SNAPSHOT(s, streams[i].was_partial);
    }
}
