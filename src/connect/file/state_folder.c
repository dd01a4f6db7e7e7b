#include "connect/file/state_folder.h"

#include "connect/file/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#define UNFINISHED "checkpoint.new"

enum { IDENTITY_LENGTH = 16 };

const char *const checkpoint_names[] = {"checkpoint", "checkpoint.before"};

static int write_and_sync(int descriptor, Text bytes) {
    int error = file_sink_write(&(FileSink){.descriptor = descriptor}, bytes.bytes, bytes.length);
    return error ? error : fsync(descriptor) != 0 ? errno : 0;
}

int sync_parent_of(const char *path) {
    char *copy = strdup(path);
    int parent = copy ? open(dirname(copy), O_RDONLY | O_DIRECTORY) : -1;
    int error = parent < 0 || fsync(parent) != 0 ? errno : 0;
    free(copy);
    if (parent >= 0) {
        close(parent);
    }
    return error;
}

int state_folder_open(StateFolder *folder, const char *path) {
    int error = mkdir(path, 0700) == 0 ? sync_parent_of(path) : errno == EEXIST ? 0 : errno;
    if (error) {
        return error;
    }
    if ((folder->descriptor = open(path, O_RDONLY | O_DIRECTORY)) < 0 ||
        (folder->lock = openat(folder->descriptor, "lock", O_RDWR | O_CREAT, 0600)) < 0 ||
        flock(folder->lock, LOCK_EX | LOCK_NB) != 0) {
        return errno;
    }
    if (pread(folder->lock, folder->identity, IDENTITY_LENGTH, 0) == IDENTITY_LENGTH) {
        return 0;
    }
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0) {
        return errno;
    }
    snprintf(folder->identity, sizeof folder->identity, "%016" PRIx64, number);
    return write_and_sync(folder->lock, text_of(folder->identity));
}

int state_folder_read(const StateFolder *folder, Generation generation, Text *bytes) {
    int descriptor = openat(folder->descriptor, checkpoint_names[generation], O_RDONLY);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (!file) {
        return errno;
    }
    struct stat status;
    char *room = fstat(descriptor, &status) == 0 ? malloc((size_t)status.st_size + 1) : NULL;
    *bytes = (Text){room, room ? fread(room, 1, (size_t)status.st_size, file) : 0};
    int error = !room || ferror(file) ? errno : 0;
    fclose(file);
    return error;
}

/* By a link, where the file system has them, so that a crash never finds the last one missing. */
static bool keep_as_before(int at) {
    const char *last = checkpoint_names[CHECKPOINT_LAST];
    const char *before = checkpoint_names[CHECKPOINT_BEFORE];
    unlinkat(at, before, 0);
    return linkat(at, last, at, before, 0) == 0 || renameat(at, last, at, before) == 0 ||
           errno == ENOENT;
}

int state_folder_write(StateFolder *folder, Text bytes) {
    int at = folder->descriptor;
    int descriptor = openat(at, UNFINISHED, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (descriptor < 0) {
        return errno;
    }
    int error = write_and_sync(descriptor, bytes);
    error = close(descriptor) != 0 && !error ? errno : error;
    if (error) {
        return error;
    }
    const char *last = checkpoint_names[CHECKPOINT_LAST];
    if (!folder->is_last_damaged && !keep_as_before(at)) {
        return errno;
    }
    folder->is_last_damaged = false;
    return renameat(at, UNFINISHED, at, last) != 0 || fsync(at) != 0 ? errno : 0;
}

void state_folder_close(StateFolder *folder) {
    if (folder->lock >= 0) {
        close(folder->lock);
    }
    if (folder->descriptor >= 0) {
        close(folder->descriptor);
    }
}
