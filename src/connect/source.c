#include "connect/source.h"

#include "connect/broker/broker_fault.h"
#include "connect/file/fingerprint.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ENDED "ended"

static void tell(const Source *source, const char *what) {
    BrokerFault words;
    fault_of_running(&words, "%s %s", SHOWN(text_of(source->name)), what);
    source->notice(words.message);
}

const char *source_open_file(Source *source, FilePool *pool, const char *path, bool follows,
                             bool are_pipes_live) {
    const char *fault = file_source_open(&source->file, pool, path, follows);
    if (fault) {
        return fault;
    }
    bool is_standard = strcmp(path, "-") == 0;
    bool is_plain = source_is_regular(source) && !source->file.is_packed;
    source->followed_path = follows && is_plain && !is_standard ? path : NULL;
    source->is_live =
        source->followed_path || (are_pipes_live && (is_standard || !source_is_regular(source)));
    return NULL;
}

void source_close(Source *source) {
    if (source->broker) {
        broker_source_close(source->broker);
    } else {
        file_source_close(&source->file);
    }
}

static bool change_file(Source *source, const char *path) {
    int descriptor = open(path, O_RDONLY);
    bool is_changed = descriptor >= 0 && dup2(descriptor, source->file.descriptor) >= 0 &&
                      fstat(descriptor, &source->file.identity) == 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    return is_changed;
}

static void note_tail(Source *source) {
    size_t length = MIN(source->file.offset, sizeof source->tail);
    ssize_t count =
        pread(source->file.descriptor, source->tail, length, (off_t)(source->file.offset - length));
    source->tail_length = (size_t)MAX(count, 0);
}

static bool has_same_tail(const Source *source) {
    char now[sizeof source->tail];
    size_t length = source->tail_length;
    return pread(source->file.descriptor, now, length, (off_t)(source->file.offset - length)) ==
               (ssize_t)length &&
           memcmp(now, source->tail, length) == 0;
}

static ReadStatus start_again(Source *source, ReadStatus status) {
    source->file.offset = source->tail_length = 0;
    return status;
}

/* A writer may go on with the old file for a while, so that is left only once the new one has
 * bytes. */
static bool has_successor(const Source *source) {
    struct stat now;
    const struct stat *old = &source->file.identity;
    return stat(source->followed_path, &now) == 0 && now.st_size > 0 &&
           (now.st_ino != old->st_ino || now.st_dev != old->st_dev);
}

/* The files whose names start as the followed one's does. */
static glob_t siblings_of(const Source *source) {
    char pattern[2 * PATH_MAX + 3];
    char *out = pattern;
    for (const char *at = source->followed_path; *at && at < source->followed_path + PATH_MAX;
         at++) {
        *out = '\\';
        out += strchr("*?[\\", *at) != NULL;
        *out++ = *at;
    }
    memcpy(out, "?*", sizeof "?*");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    return found;
}

static bool is_later(const struct stat *a, const struct stat *b) {
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec > b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec > b->st_mtim.tv_nsec;
}

/* Whether a sibling is a copy or a generation cannot be told, so it is named and not read. */
static void tell_of_skipped(const Source *source) {
    struct stat old;
    glob_t found = siblings_of(source);
    for (size_t i = 0; i < found.gl_pathc && fstat(source->file.descriptor, &old) == 0; i++) {
        struct stat other;
        if (stat(found.gl_pathv[i], &other) == 0 && S_ISREG(other.st_mode) &&
            is_later(&other, &old)) {
            BrokerFault words;
            fault_of_running(&words, "may have been rotated more than once, and %s is not read",
                             SHOWN(text_of(found.gl_pathv[i])));
            tell(source, words.message);
        }
    }
    globfree(&found);
}

static ReadStatus read_followed(Source *source, char *room, size_t size, size_t *length,
                                BrokerFault *fault) {
    bool is_replaced = has_successor(source);
    ssize_t count = pread(source->file.descriptor, room, size, (off_t)source->file.offset);
    if (count < 0) {
        fault_of_running(fault, "cannot read %s: %s", SHOWN(text_of(source->name)),
                         strerror(errno));
        return READ_FAILED;
    }
    if (!has_same_tail(source)) {
        tell(source, "was truncated, and is read from its start");
        return start_again(source, READ_NEXT_AFTER_CUT);
    }
    *length = (size_t)count;
    source->file.offset += *length;
    if (count > 0) {
        source->tail_length = MIN(*length, sizeof source->tail);
        memcpy(source->tail, room + count - source->tail_length, source->tail_length);
        if (source->tail_length < sizeof source->tail) {
            note_tail(source);
        }
        return READ_BYTES;
    }
    if (is_replaced) {
        tell_of_skipped(source);
    }
    if (is_replaced && change_file(source, source->followed_path)) {
        return start_again(source, READ_NEXT_FILE);
    }
    if (is_replaced && errno != ENOENT) {
        fault_of_running(fault, "cannot open the new %s: %s", SHOWN(text_of(source->name)),
                         strerror(errno));
        return READ_FAILED;
    }
    return READ_IDLE;
}

/* How much of a regular file on disk its position depends on. */
static uint64_t extent_of(const Source *source, bool is_reread) {
    const FileSource *file = &source->file;
    return is_reread || (file->is_packed && file->offset > 0) ? (uint64_t)file->identity.st_size
                                                              : file->start + file->offset;
}

/* Only a followed file may change under its reader, so that of any other is taken once. */
static uint64_t cached_fingerprint(Source *source, uint64_t extent) {
    if (source->followed_path || !source->fingerprint || source->fingerprint_extent != extent) {
        source->fingerprint_extent = extent;
        source->fingerprint = file_source_fingerprint(&source->file, extent);
    }
    return source->fingerprint;
}

static ReadStatus read_file(Source *source, char *room, size_t size, size_t *length,
                            BrokerFault *fault) {
    const char *cause = NULL;
    ReadStatus status = file_source_read(&source->file, room, size, length, &cause);
    if (status == READ_FAILED) {
        fault_of_running(fault, "cannot read %s: %s", SHOWN(text_of(source->name)), cause);
    } else if (status == READ_END && source->saves_position && source_is_regular(source)) {
        cached_fingerprint(source, extent_of(source, false));
    }
    return status;
}

ReadStatus source_read(Source *source, char *room, size_t size, size_t *length,
                       BrokerFault *fault) {
    ReadStatus status = source->pending;
    source->pending = READ_BYTES;
    if (status == READ_BYTES) {
        status = source->broker ? broker_source_read(source->broker, room, size, length, fault)
                                : (source->followed_path ? read_followed : read_file)(
                                      source, room, size, length, fault);
    }
    source->has_ended = status == READ_END;
    return status;
}

int source_descriptor(const Source *source) {
    return source->broker              ? broker_source_descriptor(source->broker)
           : source_is_regular(source) ? -1
                                       : source->file.descriptor;
}

/* How much of a regular file has been given, how much on disk that covers, and its fingerprint. */
typedef struct FilePosition {
    uint64_t offset, extent, fingerprint, inode;
    bool is_drained; /* nothing is left of that extent, not even to be set aside */
} FilePosition;

static FilePosition parse_position(const char *position) {
    char *rest;
    FilePosition saved = {.offset = strtoull(position, &rest, 10)};
    saved.extent = strtoull(rest, &rest, 10);
    saved.fingerprint = strtoull(rest, &rest, 10);
    saved.inode = strtoull(rest, &rest, 10);
    saved.is_drained = strcmp(rest, " " ENDED) == 0;
    return saved;
}

uint64_t inode_at(const char *position) {
    return parse_position(position).inode;
}

static bool has_fingerprint(Source *source, FilePosition saved) {
    return cached_fingerprint(source, saved.extent) == saved.fingerprint;
}

bool source_was_at(Source *source, const char *position) {
    FilePosition saved = parse_position(position);
    return source_is_regular(source) && saved.inode == source->file.identity.st_ino &&
           saved.extent > 0 && has_fingerprint(source, saved);
}

bool source_position(Source *source, bool is_reread, Shown *position) {
    if (source->broker) {
        return broker_source_position(source->broker, position);
    }
    if (!source_is_regular(source)) {
        snprintf(position->string, sizeof position->string, "%s",
                 source->has_ended ? ENDED : "open");
        return true;
    }
    const FileSource *file = &source->file;
    uint64_t extent = extent_of(source, is_reread);
    bool is_drained = !is_reread && (file->ending == READ_LEFTOVER || file->ending == READ_END);
    snprintf(position->string, sizeof position->string,
             "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "%s", is_reread ? 0 : file->offset,
             extent, cached_fingerprint(source, extent), (uint64_t)file->identity.st_ino,
             is_drained ? " " ENDED : "");
    return source->pending == READ_BYTES && (!source->followed_path || has_same_tail(source));
}

void source_rewind(Source *source, uint64_t length) {
    assert(source_is_regular(source));
    source->has_ended = false;
    file_source_seek(&source->file, source->file.offset - MIN(length, source->file.offset));
}

/* By its fingerprint; and, unless that is 0, by its inode. */
static bool find_rotated(Source *source, FilePosition saved, uint64_t inode) {
    glob_t found = siblings_of(source);
    bool is_found = false;
    for (size_t i = 0; i < found.gl_pathc && !is_found; i++) {
        struct stat other;
        is_found = stat(found.gl_pathv[i], &other) == 0 && S_ISREG(other.st_mode) &&
                   (!inode || other.st_ino == inode) && change_file(source, found.gl_pathv[i]) &&
                   has_fingerprint(source, saved);
    }
    globfree(&found);
    return is_found;
}

bool source_resume(Source *source, const char *position, bool is_reread, BrokerFault *fault) {
    if (source->broker) {
        return broker_source_start(source->broker, position, fault);
    }
    if (!position || !source_is_regular(source) || !is_digit(*position)) {
        source->pending = !position                      ? READ_BYTES
                          : strcmp(position, ENDED) == 0 ? READ_NEXT_FILE
                                                         : READ_NEXT_AFTER_CUT;
        return true;
    }
    FilePosition saved = parse_position(position);
    /* The start of a new file may equal all that was read of the old one, such as its header. */
    bool is_renamed = source->followed_path && saved.inode != source->file.identity.st_ino &&
                      find_rotated(source, saved, saved.inode);
    if (source->followed_path && !is_renamed) {
        change_file(source, source->followed_path);
    }
    bool is_same = has_fingerprint(source, saved) &&
                   (!is_reread || saved.extent == (uint64_t)source->file.identity.st_size);
    if (!is_same && !source->followed_path) {
        return fault_of_running(
            fault,
            "%s has changed since the state was saved; restore it, or use another "
            "--state folder to start afresh",
            SHOWN(text_of(source->name)));
    }
    if (!is_same && !find_rotated(source, saved, 0)) {
        tell(source, "is another file than when the state was saved, and is read from its start; "
                     "the rest of the old one is not found");
        source->pending = READ_NEXT_AFTER_CUT;
        return change_file(source, source->followed_path) ||
               fault_of_running(fault, "cannot open %s: %s", SHOWN(text_of(source->name)),
                                strerror(errno));
    }
    file_source_seek(&source->file, saved.offset);
    if (source->followed_path) {
        note_tail(source);
    } else if (saved.is_drained && saved.extent == (uint64_t)source->file.identity.st_size) {
        source->file.ending = READ_END;
    }
    return true;
}
