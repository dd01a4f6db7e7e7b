#include "formats/json/json_split.h"

#include "base/utf8.h"
#include "formats/json/json_path.h"

enum { RECORD_SEPARATOR = 0x1E, SHOWN_CHARACTERS = 1000 };

JsonSplit json_split_make(Reader *reader, JsonParser *json, bool is_json) {
    const char *path = reader->options->records;
    /* A path that starts with a slash is for the XML inputs of the same run. */
    bool has_path = is_json && path && *path && *path != '/';
    return (JsonSplit){reader,
                       json,
                       has_path ? text_of(path) : (Text){0},
                       .only_lines = !is_json || reader->options->has_messages,
                       .is_walking = has_path,
                       .keeps_walking = has_path};
}

/* Of a blank, a comma, the mark of RFC 7464, or the byte order mark of a file that was appended. */
size_t json_separator_length(Text text) {
    if (text.length == 0) {
        return 0;
    }
    char first = text.bytes[0];
    return is_blank(first) || first == ',' || first == RECORD_SEPARATOR ? 1
           : first == '\xEF' ? text.length - utf8_without_bom(text).length
                             : 0;
}

static Text past_separators(Text text) {
    for (size_t length; (length = json_separator_length(text)) > 0;) {
        text = text_after(text, length);
    }
    return text;
}

bool json_split_waits(const JsonSplit *split) {
    Reader *reader = split->reader;
    return !reader->has_ended && reader_unread(reader).length <= MAX_RECORD_BYTES &&
           !reader_gives_up_record(reader, "");
}

JsonPiece json_split_too_long(const JsonSplit *split, JsonSequel sequel) {
    Reader *reader = split->reader;
    Text text = json_split_view(split);
    const char *fault = "the record is longer than the limit of 16 MB";
    const char *path = json_path_to_records(text, &reader->arena);
    if (path) {
        fault = arena_format(&reader->arena, "%s; to read the objects in it, say --records %s%s%s",
                             fault, split->path.bytes ? SHOWN(split->path) : "",
                             split->path.bytes ? "." : "", path);
    }
    text.length = text_offset_of_character(text, SHOWN_CHARACTERS);
    return (JsonPiece){text, fault, .line = reader->line, .sequel = sequel};
}

static JsonOutcome start_walking(JsonSplit *split, bool is_shape_of_input) {
    split->is_walking = true;
    split->keeps_walking = is_shape_of_input && !split->has_begun;
    return SPLIT_GOES_ON;
}

static bool may_be_one_document(const JsonSplit *split) {
    return !split->has_begun && split->reader->options->format != FORMAT_JSONL;
}

/* Whether an object that is open at the end of a line goes on, or was cut short there. */
static JsonOutcome consider_next_line(JsonSplit *split, const JsonPiece *line, char last) {
    if (split->has_begun && last != '{' && !json_value_may_follow(last)) {
        return SPLIT_FOUND;
    }
    Text next = json_past_blanks(text_after(json_split_view(split), line->length));
    if (next.length == 0) {
        return json_split_waits(split) ? SPLIT_WAITS : SPLIT_FOUND;
    }
    char first = next.bytes[0];
    bool is_indented = next.bytes[-1] != split->reader->newline;
    bool goes_on = first == '{'
                       ? (last == '[' || last == ':') && is_indented
                       : last == '[' || last == ':' || first == '"' || first == ',' || first == '}';
    goes_on |= last == '[' && may_be_one_document(split);
    return goes_on ? start_walking(split, true) : SPLIT_FOUND;
}

JsonOutcome json_split_reconsider(JsonSplit *split, const JsonPiece *piece) {
    Text rest = piece->text;
    if (split->is_walking || split->only_lines || rest.bytes[0] != '{') {
        return SPLIT_FOUND;
    }
    JsonScan scan = {.opener = '{', .newline = split->reader->newline};
    if (json_scan(&scan, &rest) != SCAN_CLOSED) {
        return scan.is_in_string || piece->fault ? SPLIT_FOUND
                                                 : consider_next_line(split, piece, scan.last);
    }
    Text next = past_separators(rest);
    bool has_company = next.length > 0 ? next.bytes[0] == '{' : json_past_blanks(rest).length > 0;
    /* In a damaged record, a brace may close early and leave members that look like records. */
    has_company =
        has_company && !json_parse(split->json, text_between(piece->text.bytes, rest.bytes));
    return has_company ? start_walking(split, false) : SPLIT_FOUND;
}

/* For a line that does not start with a brace. Gives SPLIT_FOUND if it is a line all the same. */
static NOT_INLINE JsonOutcome consider_line_start(JsonSplit *split) {
    Text text = json_split_view(split);
    size_t separator = json_separator_length(text);
    split->reader->at += separator;
    if (separator > 0 || text.length == 0 || text.bytes[0] != '[') {
        return separator > 0 ? SPLIT_GOES_ON : SPLIT_FOUND;
    }
    size_t at = 1;
    while (at < text.length && is_blank(text.bytes[at]) &&
           text.bytes[at] != split->reader->newline) {
        at++;
    }
    bool holds_records = at < text.length && (is_blank(text.bytes[at]) || text.bytes[at] == '{');
    return holds_records || may_be_one_document(split) ? start_walking(split, true) : SPLIT_FOUND;
}

static NOT_INLINE JsonOutcome peek_endless_line(JsonSplit *split, JsonPiece *piece) {
    Text text = json_split_view(split);
    if (json_split_waits(split) || text.length == 0) {
        return SPLIT_WAITS;
    }
    *piece = json_split_too_long(split, THEN_SKIP_LINE);
    return json_split_reconsider(split, &(JsonPiece){text, .fault = piece->fault});
}

ALWAYS_INLINE JsonOutcome peek_line(JsonSplit *split, JsonPiece *piece) {
    Reader *reader = split->reader;
    const char *at = reader->buffer.bytes + reader->at;
    const char *end = reader->buffer.bytes + reader->buffer.length;
    for (; at < end && *at != '{' && is_blank(*at); at++) {
        reader->line += *at == reader->newline;
    }
    reader->at = (size_t)(at - reader->buffer.bytes);
    if (UNLIKELY(*at != '{') && !split->only_lines && consider_line_start(split) != SPLIT_FOUND) {
        return SPLIT_GOES_ON;
    }
    const char *stop = memchr(at, reader->newline, MIN((size_t)(end - at), MAX_RECORD_BYTES + 1));
    if (UNLIKELY(!stop)) {
        return peek_endless_line(split, piece);
    }
    *piece =
        (JsonPiece){text_between(at, stop), .length = (size_t)(stop - at), .line = reader->line};
    return SPLIT_FOUND;
}

bool json_split_peek_any(JsonSplit *split, JsonPiece *piece) {
    JsonOutcome outcome;
    do {
        outcome = split->is_walking ? json_walk(split, piece) : peek_line(split, piece);
    } while (UNLIKELY(outcome == SPLIT_GOES_ON));
    return outcome == SPLIT_FOUND;
}

void json_split_follow_up(JsonSplit *split, const JsonPiece *piece) {
    Reader *reader = split->reader;
    if (split->is_walking) {
        json_walk_pass(split, piece);
    } else if (piece->sequel == THEN_SKIP_LINE) {
        Text unread = reader_unread(reader);
        const char *end = memchr(unread.bytes, reader->newline, unread.length);
        reader->at += end ? (size_t)(end - unread.bytes) : unread.length;
        reader->is_skipping_line = !end;
    }
}

void json_split_restart(JsonSplit *split) {
    split->is_walking = split->has_key = false;
    split->skipped.opener = 0;
    split->depth = 0;
}

static void serialize_scan(JsonScan *scan, Snapshot *s) {
    SNAPSHOT(s, scan->opener);
    SNAPSHOT(s, scan->newline);
    SNAPSHOT(s, scan->is_one_line);
    SNAPSHOT(s, scan->last);
    SNAPSHOT(s, scan->is_in_string);
    SNAPSHOT(s, scan->is_escaped);
    SNAPSHOT(s, scan->is_at_line_start);
    SNAPSHOT(s, scan->depth);
    SNAPSHOT(s, scan->lines);
}

static void serialize_levels(JsonSplit *split, Snapshot *s) {
    Text given = split->path.bytes ? split->path : text_of("");
    Text path = given;
    snapshot_text(s, &path);
    SNAPSHOT(s, split->depth);
    if (split->depth > 0 && !text_equal(path, given)) {
        fail(s->cx, FAILURE_USAGE,
             "%s was being read with other --records when its state was saved",
             SHOWN(text_of(split->reader->name)));
    }
    SNAPSHOT(s, split->key_place);
    bool is_sound = split->depth <= MAX_JSON_LEVELS && split->key_place <= path.length + 1;
    for (uint32_t i = 0; is_sound && i < split->depth; i++) {
        JsonLevel *level = &split->levels[i];
        SNAPSHOT(s, level->is_array);
        SNAPSHOT(s, level->has_looked_ahead);
        SNAPSHOT(s, level->place);
        SNAPSHOT(s, level->exact_place);
        SNAPSHOT(s, level->line);
        is_sound = level->place <= path.length + level->is_array;
    }
    if (!is_sound) {
        snapshot_fail(s);
    }
}

/* It knew of one open array, and no wrappers. */
static void load_version_1(JsonSplit *split, Snapshot *s) {
    split->is_walking = split->keeps_walking = snapshot_number(s, 0) || split->path.bytes;
    split->levels[0] = (JsonLevel){.is_array = true, .line = (uint64_t)snapshot_number(s, 0)};
    split->depth = split->levels[0].line > 0;
    split->has_begun = true;
}

void json_split_serialize(JsonSplit *split, Snapshot *s) {
    if (s->version == 1) {
        load_version_1(split, s);
        return;
    }
    SNAPSHOT(s, split->has_begun);
    SNAPSHOT(s, split->is_walking);
    SNAPSHOT(s, split->keeps_walking);
    SNAPSHOT(s, split->last);
    SNAPSHOT(s, split->is_at_line_start);
    SNAPSHOT(s, split->has_key);
    SNAPSHOT(s, split->has_found_path);
    serialize_scan(&split->skipped, s);
    serialize_levels(split, s);
    Text keys = text_of(split->keys.string);
    snapshot_text(s, &keys);
    if (s->is_loading) {
        memcpy(split->keys.string, keys.bytes, MIN(keys.length, sizeof(Shown) - 1));
        split->keeps_walking |= split->path.bytes != NULL;
        split->is_walking |= split->keeps_walking;
    }
}
