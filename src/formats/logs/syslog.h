/* The parts of a line of syslog, which other formats also have in front of their own. */
#ifndef FORMATS_LOGS_SYSLOG_H
#define FORMATS_LOGS_SYSLOG_H

#include "formats/logs/lines.h"

enum {
    SYSLOG_TIME,
    SYSLOG_HOST,
    SYSLOG_PROGRAM,
    SYSLOG_PID,
    SYSLOG_MESSAGE,
    SYSLOG_FACILITY,
    SYSLOG_SEVERITY,
    SYSLOG_MESSAGE_ID,
    SYSLOG_DATA,
    SYSLOG_SEQUENCE,
    SYSLOG_PAIRS,
    SYSLOG_FIELD_COUNT
};

enum { MAX_SYSLOG_TIME_BYTES = 64 };

typedef struct SyslogLine {
    Text cells[SYSLOG_FIELD_COUNT];
    char time[MAX_SYSLOG_TIME_BYTES]; /* for one whose parts had to be put together */
} SyslogLine;

/* Returns why it is not syslog, or null. */
const char *syslog_parse(Text rest, SyslogLine *line);

/* For the dialects. Each that returns false has changed nothing. */

/* Takes a date and a clock, and what belongs to them, but not a zone's name. */
bool syslog_take_time(Text *text, SyslogLine *line);
void syslog_join_time(SyslogLine *line, Text first, Text second);
void syslog_take_tag(Text *rest, SyslogLine *line);
bool syslog_parse_cisco(Text text, SyslogLine *line);
bool syslog_parse_fortigate(Text text, SyslogLine *line);

#endif
