#include "connect/file/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int file_sink_open(FileSink *sink, const char *path) {
    bool is_standard = strcmp(path, "-") == 0;
    sink->descriptor = is_standard ? STDOUT_FILENO : open(path, O_WRONLY | O_CREAT, 0666);
    if (sink->descriptor < 0 || fstat(sink->descriptor, &sink->identity) != 0) {
        return errno;
    }
    sink->has_old_contents = !is_standard && S_ISREG(sink->identity.st_mode);
    return 0;
}

int file_sink_write(FileSink *sink, const char *bytes, size_t length) {
    if (sink->has_old_contents && ftruncate(sink->descriptor, 0) != 0) {
        return errno;
    }
    sink->has_old_contents = false;
    while (length > 0) {
        ssize_t count = write(sink->descriptor, bytes, length);
        if (count < 0 && errno != EINTR) {
            return errno;
        }
        bytes += count > 0 ? count : 0;
        length -= count > 0 ? (size_t)count : 0;
    }
    return 0;
}

int file_sink_empty(FileSink *sink) {
    bool has_failed = !sink->has_old_contents && (ftruncate(sink->descriptor, 0) != 0 ||
                                                  lseek(sink->descriptor, 0, SEEK_SET) != 0);
    return has_failed ? errno : 0;
}

int file_sink_close(FileSink *sink) {
    int error = file_sink_write(sink, "", 0);
    return close(sink->descriptor) != 0 && !error ? errno : error;
}
