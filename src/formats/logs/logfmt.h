/* A line of key=value pairs, as the tokens of a flat JSON object. */
#ifndef FORMATS_LOGS_LOGFMT_H
#define FORMATS_LOGS_LOGFMT_H

#include "formats/json/json_value.h"

/* Returns why the line is not logfmt, or null. */
const char *logfmt_parse(JsonParser *json, Text line);
bool looks_like_logfmt(Text line);

#endif
