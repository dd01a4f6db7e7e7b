/* Tells a log from a table, where nothing names the format. A log's first line would pass for a
 * header, and the rest for rows. */
#ifndef FORMATS_LOG_CHECK_H
#define FORMATS_LOG_CHECK_H

#include "formats/reader.h"

/* Fails, with a format that reads it, if the text starts as a log. False if that takes more bytes.
 */
bool refuse_log(const Reader *reader, Text text, char newline);

/* Whether a line that is not empty starts as "[time] message" does. */
bool starts_with_tag(Text line);

/* Whether a line has several cells, of which one names the time or a field that rules read. */
bool is_known_header(const Reader *reader, Text line);

#endif
