/* Rewrites JSON that is not valid but whose meaning is plain, so that whoever controls one field of
 * an event cannot hide the event. */
#ifndef FORMATS_JSON_JSON_MEND_H
#define FORMATS_JSON_JSON_MEND_H

#include "base/buffer.h"

typedef struct JsonMending {
    Buffer text;
    bool has_changed;
    bool has_lost_character; /* half a surrogate pair became U+FFFD */
    const char *fault;       /* the first that was seen and is not mended; or null */
} JsonMending;

/* Escapes control characters in strings, and the backslashes of a string that has an invalid
 * escape. An object or array that lies deeper than the limit becomes a string of its text. */
void json_mend(JsonMending *mending, Text text);

#endif
