#include "connect/inlet.h"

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

static void tell(const Inlet *inlet, const char *what) {
    BrokerFault words;
    fault_of_running(&words, "%s %s", SHOWN(text_of(inlet->name)), what);
    inlet->notice(words.message);
}

const char *inlet_open_file(Inlet *inlet, FilePool *pool, const char *path, bool follows,
                            bool are_pipes_live) {
    const char *fault = file_source_open(&inlet->file, pool, path, follows);
    if (fault) {
        return fault;
    }
    bool is_standard = strcmp(path, "-") == 0;
    bool is_plain = inlet_is_regular(inlet) && !inlet->file.is_packed;
    inlet->followed_path = follows && is_plain && !is_standard ? path : NULL;
    inlet->is_live =
        inlet->followed_path || (are_pipes_live && (is_standard || !inlet_is_regular(inlet)));
    return NULL;
}

void inlet_close(Inlet *inlet) {
    if (inlet->broker) {
        broker_source_close(inlet->broker);
    } else {
        file_source_close(&inlet->file);
    }
}

static bool change_file(Inlet *inlet, const char *path) {
    int descriptor = open(path, O_RDONLY);
    bool is_changed = descriptor >= 0 && dup2(descriptor, inlet->file.descriptor) >= 0 &&
                      fstat(descriptor, &inlet->file.identity) == 0;
    if (descriptor >= 0) {
        close(descriptor);
    }
    return is_changed;
}

static void note_tail(Inlet *inlet) {
    size_t length = MIN(inlet->file.offset, sizeof inlet->tail);
    ssize_t count =
        pread(inlet->file.descriptor, inlet->tail, length, (off_t)(inlet->file.offset - length));
    inlet->tail_length = (size_t)MAX(count, 0);
}

static bool has_same_tail(const Inlet *inlet) {
    char now[sizeof inlet->tail];
    size_t length = inlet->tail_length;
    return pread(inlet->file.descriptor, now, length, (off_t)(inlet->file.offset - length)) ==
               (ssize_t)length &&
           memcmp(now, inlet->tail, length) == 0;
}

static Arrival start_again(Inlet *inlet, Arrival seam) {
    inlet->file.offset = inlet->tail_length = 0;
    return seam;
}

/* A writer may go on with the old file for a while, so that is left only once the new one has
 * bytes. */
static bool has_successor(const Inlet *inlet) {
    struct stat now;
    const struct stat *old = &inlet->file.identity;
    return stat(inlet->followed_path, &now) == 0 && now.st_size > 0 &&
           (now.st_ino != old->st_ino || now.st_dev != old->st_dev);
}

/* The files whose names start as the followed one's does. */
static glob_t siblings_of(const Inlet *inlet) {
    char pattern[2 * PATH_MAX + 3];
    char *out = pattern;
    for (const char *at = inlet->followed_path; *at && at < inlet->followed_path + PATH_MAX; at++) {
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
static void tell_of_skipped(const Inlet *inlet) {
    struct stat old;
    glob_t found = siblings_of(inlet);
    for (size_t i = 0; i < found.gl_pathc && fstat(inlet->file.descriptor, &old) == 0; i++) {
        struct stat other;
        if (stat(found.gl_pathv[i], &other) == 0 && S_ISREG(other.st_mode) &&
            is_later(&other, &old)) {
            BrokerFault words;
            fault_of_running(&words, "may have been rotated more than once, and %s is not read",
                             SHOWN(text_of(found.gl_pathv[i])));
            tell(inlet, words.message);
        }
    }
    globfree(&found);
}

static Arrival read_followed(Inlet *inlet, char *room, size_t size, size_t *length,
                             BrokerFault *fault) {
    bool is_replaced = has_successor(inlet);
    ssize_t count = pread(inlet->file.descriptor, room, size, (off_t)inlet->file.offset);
    if (count < 0) {
        fault_of_running(fault, "cannot read %s: %s", SHOWN(text_of(inlet->name)), strerror(errno));
        return ARRIVAL_FAULT;
    }
    if (!has_same_tail(inlet)) {
        tell(inlet, "was truncated, and is read from its start");
        return start_again(inlet, ARRIVAL_NEXT_AFTER_CUT);
    }
    *length = (size_t)count;
    inlet->file.offset += *length;
    if (count > 0) {
        inlet->tail_length = MIN(*length, sizeof inlet->tail);
        memcpy(inlet->tail, room + count - inlet->tail_length, inlet->tail_length);
        if (inlet->tail_length < sizeof inlet->tail) {
            note_tail(inlet);
        }
        return ARRIVAL_BYTES;
    }
    if (is_replaced) {
        tell_of_skipped(inlet);
    }
    if (is_replaced && change_file(inlet, inlet->followed_path)) {
        return start_again(inlet, ARRIVAL_NEXT_FILE);
    }
    if (is_replaced && errno != ENOENT) {
        fault_of_running(fault, "cannot open the new %s: %s", SHOWN(text_of(inlet->name)),
                         strerror(errno));
        return ARRIVAL_FAULT;
    }
    return ARRIVAL_SILENCE;
}

/* How much of a regular file on disk its place depends on. */
static uint64_t extent_of(const Inlet *inlet, bool is_reread) {
    const FileSource *file = &inlet->file;
    return is_reread || (file->is_packed && file->offset > 0) ? (uint64_t)file->identity.st_size
                                                              : file->start + file->offset;
}

/* Only a followed file may change under its reader, so that of any other is taken once. */
static uint64_t print_of(Inlet *inlet, uint64_t extent) {
    if (inlet->followed_path || !inlet->print || inlet->printed_extent != extent) {
        inlet->printed_extent = extent;
        inlet->print = file_source_print(&inlet->file, extent);
    }
    return inlet->print;
}

static Arrival read_source(Inlet *inlet, char *room, size_t size, size_t *length,
                           BrokerFault *fault) {
    const char *cause = NULL;
    Arrival arrival = file_source_read(&inlet->file, room, size, length, &cause);
    if (arrival == ARRIVAL_FAULT) {
        fault_of_running(fault, "cannot read %s: %s", SHOWN(text_of(inlet->name)), cause);
    } else if (arrival == ARRIVAL_END && inlet->notes_places && inlet_is_regular(inlet)) {
        print_of(inlet, extent_of(inlet, false));
    }
    return arrival;
}

Arrival inlet_read(Inlet *inlet, char *room, size_t size, size_t *length, BrokerFault *fault) {
    static const Arrival of_supply[] = {[SUPPLY_BYTES] = ARRIVAL_BYTES,
                                        [SUPPLY_SILENT] = ARRIVAL_SILENCE,
                                        [SUPPLY_BEHIND] = ARRIVAL_DELAY,
                                        [SUPPLY_ENDED] = ARRIVAL_END,
                                        [SUPPLY_FAILED] = ARRIVAL_FAULT};
    Arrival arrival = inlet->seam;
    inlet->seam = ARRIVAL_BYTES;
    if (arrival == ARRIVAL_BYTES) {
        arrival = inlet->broker
                      ? of_supply[broker_source_read(inlet->broker, room, size, length, fault)]
                      : (inlet->followed_path ? read_followed : read_source)(inlet, room, size,
                                                                             length, fault);
    }
    inlet->has_ended = arrival == ARRIVAL_END;
    return arrival;
}

int inlet_descriptor(const Inlet *inlet) {
    return inlet->broker             ? broker_source_descriptor(inlet->broker)
           : inlet_is_regular(inlet) ? -1
                                     : inlet->file.descriptor;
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

static bool has_print(Inlet *inlet, FilePlace place) {
    return print_of(inlet, place.extent) == place.print;
}

bool inlet_was_at(Inlet *inlet, const char *position) {
    FilePlace place = place_at(position);
    return inlet_is_regular(inlet) && place.inode == inlet->file.identity.st_ino &&
           place.extent > 0 && has_print(inlet, place);
}

bool inlet_position(Inlet *inlet, bool is_reread, Shown *position) {
    if (inlet->broker) {
        return broker_source_position(inlet->broker, position);
    }
    if (!inlet_is_regular(inlet)) {
        snprintf(position->string, sizeof position->string, "%s",
                 inlet->has_ended ? ENDED : "open");
        return true;
    }
    const FileSource *file = &inlet->file;
    uint64_t extent = extent_of(inlet, is_reread);
    bool is_drained =
        !is_reread && (file->ending == ARRIVAL_LEFTOVER || file->ending == ARRIVAL_END);
    snprintf(position->string, sizeof position->string,
             "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "%s", is_reread ? 0 : file->offset,
             extent, print_of(inlet, extent), (uint64_t)file->identity.st_ino,
             is_drained ? " " ENDED : "");
    return inlet->seam == ARRIVAL_BYTES && (!inlet->followed_path || has_same_tail(inlet));
}

void inlet_rewind(Inlet *inlet) {
    inlet->has_ended = false;
    file_source_seek(&inlet->file, 0);
}

/* By its print; and, unless that is 0, by its inode. */
static bool find_rotated(Inlet *inlet, FilePlace place, uint64_t inode) {
    glob_t found = siblings_of(inlet);
    bool is_found = false;
    for (size_t i = 0; i < found.gl_pathc && !is_found; i++) {
        struct stat other;
        is_found = stat(found.gl_pathv[i], &other) == 0 && S_ISREG(other.st_mode) &&
                   (!inode || other.st_ino == inode) && change_file(inlet, found.gl_pathv[i]) &&
                   has_print(inlet, place);
    }
    globfree(&found);
    return is_found;
}

bool inlet_resume(Inlet *inlet, const char *position, bool is_reread, BrokerFault *fault) {
    if (inlet->broker) {
        return broker_source_start(inlet->broker, position, fault);
    }
    if (!position || !inlet_is_regular(inlet) || !is_digit(*position)) {
        inlet->seam = !position                      ? ARRIVAL_BYTES
                      : strcmp(position, ENDED) == 0 ? ARRIVAL_NEXT_FILE
                                                     : ARRIVAL_NEXT_AFTER_CUT;
        return true;
    }
    FilePlace place = place_at(position);
    /* The start of a new file may equal all that was read of the old one, such as its header. */
    bool is_renamed = inlet->followed_path && place.inode != inlet->file.identity.st_ino &&
                      find_rotated(inlet, place, place.inode);
    if (inlet->followed_path && !is_renamed) {
        change_file(inlet, inlet->followed_path);
    }
    bool is_same = has_print(inlet, place) &&
                   (!is_reread || place.extent == (uint64_t)inlet->file.identity.st_size);
    if (!is_same && !inlet->followed_path) {
        return fault_of_running(
            fault,
            "%s has changed since the state was saved; restore it, or use another "
            "--state folder to start afresh",
            SHOWN(text_of(inlet->name)));
    }
    if (!is_same && !find_rotated(inlet, place, 0)) {
        tell(inlet, "is another file than when the state was saved, and is read from its start; "
                    "the rest of the old one is not found");
        inlet->seam = ARRIVAL_NEXT_AFTER_CUT;
        return change_file(inlet, inlet->followed_path) ||
               fault_of_running(fault, "cannot open %s: %s", SHOWN(text_of(inlet->name)),
                                strerror(errno));
    }
    file_source_seek(&inlet->file, place.offset);
    if (inlet->followed_path) {
        note_tail(inlet);
    } else if (place.is_drained && place.extent == (uint64_t)inlet->file.identity.st_size) {
        inlet->file.ending = ARRIVAL_END;
    }
    return true;
}
