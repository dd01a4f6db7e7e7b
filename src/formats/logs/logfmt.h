/* The pieces of a line of key=value pairs. */
#ifndef FORMATS_LOGS_LOGFMT_H
#define FORMATS_LOGS_LOGFMT_H

#include "formats/logs/pairs.h"

typedef struct LogfmtPair {
    Text key, value;
    bool has_value;      /* an equals sign follows the key */
    const char *escapes; /* the set that the value has; or null */
} LogfmtPair;

/* Takes a pair and the blanks after it off `rest`. Returns why there is none, or null. */
const char *logfmt_take_pair(Text *rest, LogfmtPair *pair);

#endif
