#include "connect/file/scratch_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int create(ScratchFile *file) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/ensue-XXXXXX", folder && *folder ? folder : "/tmp");
    file->descriptor = mkstemp(path);
    file->is_open = file->descriptor >= 0;
    return file->is_open && unlink(path) == 0 ? 0 : errno;
}

int scratch_file_write(ScratchFile *file, uint64_t offset, const char *bytes, size_t length) {
    int error = file->is_open ? 0 : create(file);
    for (size_t done = 0; !error && done < length;) {
        ssize_t count =
            pwrite(file->descriptor, bytes + done, length - done, (off_t)(offset + done));
        error = count < 0 && errno != EINTR ? errno : 0;
        done += count > 0 ? (size_t)count : 0;
    }
    file->written_count += length;
    return error;
}

int scratch_file_read(ScratchFile *file, uint64_t offset, char *room, size_t length) {
    int error = 0;
    for (size_t done = 0; !error && done < length;) {
        ssize_t count = pread(file->descriptor, room + done, length - done, (off_t)(offset + done));
        error = count == 0 ? EIO : count < 0 && errno != EINTR ? errno : 0;
        done += count > 0 ? (size_t)count : 0;
    }
    file->read_count += length;
    return error;
}

void scratch_file_close(ScratchFile *file) {
    if (file->is_open) {
        close(file->descriptor);
        file->is_open = false;
    }
}
