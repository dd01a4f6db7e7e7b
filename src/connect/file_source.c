#include "connect/file_source.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { UNZIP_BUFFER_SIZE = 32 << 10 };

const char *file_source_open(FileSource *source, const char *path) {
    *source = (FileSource){.descriptor =
                               strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY)};
    if (source->descriptor < 0 || fstat(source->descriptor, &source->identity) != 0) {
        return strerror(errno);
    }
    if (S_ISDIR(source->identity.st_mode)) {
        return strerror(EISDIR);
    }
    if (S_ISREG(source->identity.st_mode) || text_ends_with(text_of(path), text_of(".gz"))) {
        source->unzipped = gzdopen(source->descriptor, "rb");
        if (!source->unzipped || gzbuffer(source->unzipped, UNZIP_BUFFER_SIZE) != 0) {
            return strerror(ENOMEM);
        }
    }
    return NULL;
}

static const char *read_unzipped(FileSource *source, char *room, size_t size, size_t *length) {
    int error = Z_OK;
    int count = gzread(source->unzipped, room, (unsigned)size);
    if (count <= 0) {
        gzerror(source->unzipped, &error);
    }
    *length = (size_t)MAX(count, 0);
    return error == Z_OK          ? NULL
           : error == Z_ERRNO     ? strerror(errno)
           : error == Z_BUF_ERROR ? "the gzip data is cut short"
                                  : "the gzip data is damaged";
}

const char *file_source_read(FileSource *source, char *room, size_t size, size_t *length) {
    if (source->unzipped) {
        return read_unzipped(source, room, size, length);
    }
    ssize_t count;
    do {
        count = read(source->descriptor, room, size);
    } while (count < 0 && errno == EINTR);
    *length = (size_t)MAX(count, 0);
    return count < 0 ? strerror(errno) : NULL;
}

bool file_source_would_wait(const FileSource *source) {
    struct pollfd request = {.fd = source->descriptor, .events = POLLIN};
    return !S_ISREG(source->identity.st_mode) && poll(&request, 1, 0) == 0;
}

void file_source_close(FileSource *source) {
    if (source->unzipped) {
        gzclose(source->unzipped);
    } else if (source->descriptor >= 0) {
        close(source->descriptor);
    }
    source->unzipped = NULL;
    source->descriptor = -1;
}

int file_read_whole(void *user, const char *path, void *sink,
                    int (*append)(void *sink, const char *bytes, size_t length)) {
    (void)user;
    FILE *file = fopen(path, "rb");
    if (!file) {
        return errno;
    }
    char bytes[BUFSIZ];
    int error = 0;
    while (!error && !feof(file)) {
        size_t length = fread(bytes, 1, sizeof bytes, file);
        error = ferror(file) ? errno : append(sink, bytes, length);
    }
    fclose(file);
    return error;
}
