/* Splits an input into records, and into the pieces between them that are set aside.
 *
 *   json_split.c  takes each line for a record, until one shows that it is something else
 *   json_walk.c   goes through arrays and the wrappers of --records, a token at a time
 *
 * Nothing is held but the next record, and no decision depends on how many bytes have come. */
#ifndef FORMATS_JSON_JSON_SPLIT_H
#define FORMATS_JSON_JSON_SPLIT_H

#include "formats/json/json_scan.h"
#include "formats/json/json_value.h"
#include "formats/reader.h"

enum { MAX_JSON_LEVELS = 32 };

typedef enum JsonSequel {
    THEN_GO_ON,
    THEN_SKIP_LINE,
    THEN_SKIP_VALUE,
    THEN_CLOSE_LEVEL,
    THEN_CLOSE_ALL,
} JsonSequel;

typedef struct JsonPiece {
    Text text;
    const char *fault; /* why it is no record, or null */
    size_t length;     /* of the bytes that passing it takes */
    uint64_t line, line_ends;
    JsonSequel sequel;
} JsonPiece;

typedef enum JsonOutcome { SPLIT_FOUND, SPLIT_WAITS, SPLIT_GOES_ON } JsonOutcome;

/* An open array, or an open object on the way to the records. Places in the path are offsets, and
 * its end is one past its length. */
typedef struct JsonLevel {
    bool is_array;
    bool has_looked_ahead; /* for a key that is spelled as in the path */
    uint32_t place;
    uint32_t exact_place; /* where such a key leads, or 0 */
    uint64_t line;
} JsonLevel;

typedef struct JsonSplit {
    Reader *reader;
    JsonParser *json;
    Text path;       /* null without --records */
    bool only_lines; /* as of logfmt, or a broker's messages */
    bool has_begun;  /* a piece has been passed */
    bool is_walking;
    bool keeps_walking; /* past the end of a line, when nothing is open */

    char last; /* of the last token */
    bool is_at_line_start;
    bool has_key;       /* so its value comes next */
    uint32_t key_place; /* where that key leads, or 0 if off the path */
    JsonScan skipped;   /* of a value that is being skipped, if it has an opener */
    uint32_t depth;
    JsonLevel levels[MAX_JSON_LEVELS];
    /* Of the wrapper that is open. */
    bool has_found_path;
    Shown keys;
} JsonSplit;

JsonSplit json_split_make(Reader *reader, JsonParser *json, bool is_json);

/* For a piece that does not parse, which may be a line with several records or a part of one. */
JsonOutcome json_split_reconsider(JsonSplit *split, const JsonPiece *piece);

/* The reader's `at` has jumped to the start of a line, outside any record. */
void json_split_restart(JsonSplit *split);
void json_split_serialize(JsonSplit *split, Snapshot *s);

/* For the two files, and the functions below. */
bool json_split_peek_any(JsonSplit *split, JsonPiece *piece);
void json_split_follow_up(JsonSplit *split, const JsonPiece *piece);
JsonOutcome json_walk(JsonSplit *split, JsonPiece *piece);
void json_walk_pass(JsonSplit *split, const JsonPiece *piece);
size_t json_separator_length(Text text);
bool json_split_waits(const JsonSplit *split); /* for more bytes, if they can come and fit */
JsonPiece json_split_too_long(const JsonSplit *split, JsonSequel sequel);

/* The unread bytes, or just too many of them for a record. */
static inline Text json_split_view(const JsonSplit *split) {
    Text unread = reader_unread(split->reader);
    return (Text){unread.bytes, MIN(unread.length, MAX_RECORD_BYTES + 1)};
}

/* Moves up to the next piece, and gives it. False if that takes more bytes, or none is left. */
ALWAYS_INLINE bool json_split_peek(JsonSplit *split, JsonPiece *piece) {
    Reader *reader = split->reader;
    Text unread = reader_unread(reader);
    /* In JSON Lines, one line has just ended and the next is whole. */
    if (LIKELY(!split->is_walking && unread.length - 2 < MAX_RECORD_BYTES &&
               unread.bytes[0] == '\n' && unread.bytes[1] == '{' && reader->newline == '\n')) {
        const char *end = memchr(unread.bytes + 1, '\n', unread.length - 1);
        if (LIKELY(end)) {
            Text line = text_between(unread.bytes + 1, end);
            reader->at++;
            *piece = (JsonPiece){line, .length = line.length, .line = ++reader->line};
            return true;
        }
    }
    return json_split_peek_any(split, piece);
}

ALWAYS_INLINE void json_split_pass(JsonSplit *split, const JsonPiece *piece) {
    split->has_begun = true;
    split->reader->at += piece->length;
    if (UNLIKELY(split->is_walking || piece->fault)) {
        json_split_follow_up(split, piece);
    }
}

#endif
