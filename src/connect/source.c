#include "connect/source.h"

#include "connect/broker/broker_fault.h"
#include "connect/file/fingerprint.h"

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

static ReadStatus start_again(Source *source, ReadStatus seam) {
    source->file.offset = source->tail_length = 0;
    return seam;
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

/* How much of a regular file on disk its place depends on. */
static uint64_t extent_of(const Source *source, bool is_reread) {
    const FileSource *file = &source->file;
    return is_reread || (file->is_packed && file->offset > 0) ? (uint64_t)file->identity.st_size
                                                              : file->start + file->offset;
}

/* Only a followed file may change under its reader, so that of any other is taken once. */
static uint64_t print_of(Source *source, uint64_t extent) {
    if (source->followed_path || !source->print || source->printed_extent != extent) {
        source->printed_extent = extent;
        source->print = file_source_print(&source->file, extent);
    }
    return source->print;
}

static ReadStatus read_file(Source *source, char *room, size_t size, size_t *length,
                            BrokerFault *fault) {
    const char *cause = NULL;
    ReadStatus read_status = file_source_read(&source->file, room, size, length, &cause);
    if (read_status == READ_FAILED) {
        fault_of_running(fault, "cannot read %s: %s", SHOWN(text_of(source->name)), cause);
    } else if (read_status == READ_END && source->saves_position && source_is_regular(source)) {
        print_of(source, extent_of(source, false));
    }
    return read_status;
}

ReadStatus source_read(Source *source, char *room, size_t size, size_t *length,
                       BrokerFault *fault) {
    static const ReadStatus of_supply[] = {[SUPPLY_BYTES] = READ_BYTES,
                                           [SUPPLY_SILENT] = READ_IDLE,
                                           [SUPPLY_BEHIND] = READ_BEHIND,
                                           [SUPPLY_ENDED] = READ_END,
                                           [SUPPLY_FAILED] = READ_FAILED};
    ReadStatus read_status = source->seam;
    source->seam = READ_BYTES;
    if (read_status == READ_BYTES) {
        read_status = source->broker
                          ? of_supply[broker_source_read(source->broker, room, size, length, fault)]
                          : (source->followed_path ? read_followed : read_file)(source, room, size,
                                                                                length, fault);
    }
    source->has_ended = read_status == READ_END;
    return read_status;
}

int source_descriptor(const Source *source) {
    return source->broker              ? broker_source_descriptor(source->broker)
           : source_is_regular(source) ? -1
                                       : source->file.descriptor;
}

/* How much of a regular file has been given, how much on disk that covers, and its print. */
typedef struct FilePlace {
    uint64_t offset, extent, print, inode;
    bool is_drained; /* nothing is left of that extent, not even to be set aside */
} FilePlace;

static FilePlace place_at(const char *position) {
    char *rest;
    FilePlace place = {.offset = strtoull(position, &rest, 10)};
    place.extent = strtoull(rest, &rest, 10);
    place.print = strtoull(rest, &rest, 10);
    place.inode = strtoull(rest, &rest, 10);
    place.is_drained = strcmp(rest, " " ENDED) == 0;
    return place;
}

uint64_t inode_at(const char *position) {
    return place_at(position).inode;
}

static bool has_print(Source *source, FilePlace place) {
    return print_of(source, place.extent) == place.print;
}

bool source_was_at(Source *source, const char *position) {
    FilePlace place = place_at(position);
    return source_is_regular(source) && place.inode == source->file.identity.st_ino &&
           place.extent > 0 && has_print(source, place);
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
             extent, print_of(source, extent), (uint64_t)file->identity.st_ino,
             is_drained ? " " ENDED : "");
    return source->seam == READ_BYTES && (!source->followed_path || has_same_tail(source));
}

void source_rewind(Source *source) {
    source->has_ended = false;
    file_source_seek(&source->file, 0);
}

/* By its print; and, unless that is 0, by its inode. */
static bool find_rotated(Source *source, FilePlace place, uint64_t inode) {
    glob_t found = siblings_of(source);
    bool is_found = false;
    for (size_t i = 0; i < found.gl_pathc && !is_found; i++) {
        struct stat other;
        is_found = stat(found.gl_pathv[i], &other) == 0 && S_ISREG(other.st_mode) &&
                   (!inode || other.st_ino == inode) && change_file(source, found.gl_pathv[i]) &&
                   has_print(source, place);
    }
    globfree(&found);
    return is_found;
}

bool source_resume(Source *source, const char *position, bool is_reread, BrokerFault *fault) {
    if (source->broker) {
        return broker_source_start(source->broker, position, fault);
    }
    if (!position || !source_is_regular(source) || !is_digit(*position)) {
        source->seam = !position                      ? READ_BYTES
                       : strcmp(position, ENDED) == 0 ? READ_NEXT_FILE
                                                      : READ_NEXT_AFTER_CUT;
        return true;
    }
    FilePlace place = place_at(position);
    /* The start of a new file may equal all that was read of the old one, such as its header. */
    bool is_renamed = source->followed_path && place.inode != source->file.identity.st_ino &&
                      find_rotated(source, place, place.inode);
    if (source->followed_path && !is_renamed) {
        change_file(source, source->followed_path);
    }
    bool is_same = has_print(source, place) &&
                   (!is_reread || place.extent == (uint64_t)source->file.identity.st_size);
    if (!is_same && !source->followed_path) {
        return fault_of_running(
            fault,
            "%s has changed since the state was saved; restore it, or use another "
            "--state folder to start afresh",
            SHOWN(text_of(source->name)));
    }
    if (!is_same && !find_rotated(source, place, 0)) {
        tell(source, "is another file than when the state was saved, and is read from its start; "
                     "the rest of the old one is not found");
        source->seam = READ_NEXT_AFTER_CUT;
        return change_file(source, source->followed_path) ||
               fault_of_running(fault, "cannot open %s: %s", SHOWN(text_of(source->name)),
                                strerror(errno));
    }
    file_source_seek(&source->file, place.offset);
    if (source->followed_path) {
        note_tail(source);
    } else if (place.is_drained && place.extent == (uint64_t)source->file.identity.st_size) {
        source->file.ending = READ_END;
    }
    return true;
}
