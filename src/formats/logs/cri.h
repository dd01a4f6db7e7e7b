/* The log of a container, as Kubernetes keeps it. The runtime cuts a long line into parts, of which
 * each but the last has the tag P:
 *
 *   2025-03-03T09:00:00.123456789Z stdout F message */
#ifndef FORMATS_LOGS_CRI_H
#define FORMATS_LOGS_CRI_H

#include "base/text.h"

enum { CRI_STREAM_COUNT = 2 };

typedef struct CriLine {
    Text time, stream, message;
    bool is_error, is_partial;
} CriLine;

bool cri_parse(Text rest, CriLine *line);

#endif
