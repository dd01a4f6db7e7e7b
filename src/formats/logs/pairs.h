/* Logs whose lines name their own fields. Each line becomes the tokens of a flat JSON object. */
#ifndef FORMATS_LOGS_PAIRS_H
#define FORMATS_LOGS_PAIRS_H

#include "formats/input_options.h"
#include "formats/json/json_value.h"

/* Returns why the line is not of its format, or null. */
typedef const char *LineParser(JsonParser *json, Text line);

LineParser logfmt_parse, cef_parse, auditd_parse;

/* Null unless the format is one of those three. */
LineParser *pairs_parser_of(const InputOptions *options);

bool looks_like_logfmt(Text line);
bool looks_like_cef(Text line);
bool looks_like_auditd(Text line);

/* For the parsers. Text that they make goes in `json->unescaped`, which must not move while tokens
 * point into it, so they say at the start how much there can be. */
void pairs_begin(JsonParser *json, size_t room);
void pairs_end(JsonParser *json);

/* Where the next text is to be made, and that text once its length is known. */
static inline char *pairs_room(const JsonParser *json) {
    return json->unescaped.bytes + json->unescaped.length;
}
Text pairs_made(JsonParser *json, size_t length);

/* An empty value is null. */
void pairs_add(JsonParser *json, Text key, Text value, JsonKind kind);

/* Among the first `count` pairs; or null. */
const JsonToken *pairs_token_of(const JsonParser *json, Text key, uint32_t count);

/* The key, with the prefix if one of the first `count` pairs has it already. */
Text pairs_unused_key(JsonParser *json, Text key, uint32_t count, const char *prefix);

/* Makes the text of a time that is counted from 1970, so that it shows as a date. Empty if the
 * count is out of range. */
Text pairs_date(JsonParser *json, Text count, Time unit, Time fraction);

#endif
