/* Bytes to a file or a pipe. A file is emptied only when there is something to write or the run
 * has succeeded, so that a refused run leaves the old contents. */
#ifndef CONNECT_FILE_FILE_SINK_H
#define CONNECT_FILE_FILE_SINK_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct FileSink {
    int descriptor;
    struct stat identity;
    bool has_old_contents;
} FileSink;

/* Each returns 0 or an errno value. The path "-" is standard output. */
int file_sink_open(FileSink *sink, const char *path);
int file_sink_write(FileSink *sink, const char *bytes, size_t length);
int file_sink_empty(FileSink *sink); /* a regular file, of what this sink has written */
int file_sink_close(FileSink *sink);

#endif
