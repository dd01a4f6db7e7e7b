/* One input of a run: a file, a followed file, a pipe or a broker's partition. A read never waits,
 * and the place that it has got to can be saved as a line of text. */
#ifndef CONNECT_INLET_H
#define CONNECT_INLET_H

#include "connect/broker/broker.h"
#include "connect/file/file_source.h"

typedef struct Inlet {
    const char *stream; /* or null */
    const char *name;
    bool is_live;
    BrokerSource *broker; /* or null, and then it is this: */
    FileSource file;
    void (*notice)(const char *message);

    const char *followed_path; /* or null */
    bool has_ended;
    Arrival seam; /* to be told before the next bytes; ARRIVAL_BYTES if there is none */
    uint64_t printed_extent, print; /* the last fingerprint that was taken */
    bool notes_places;              /* so it is taken at the end, while the file is still there */
    /* The last bytes, by which a followed file is seen to have been written anew. */
    char tail[64];
    size_t tail_length;
} Inlet;

/* The caller has set `stream`, `name` and `notice`. Returns why it failed, or null. */
const char *inlet_open_file(Inlet *inlet, FilePool *pool, const char *path, bool follows,
                            bool are_pipes_live);
void inlet_close(Inlet *inlet);

Arrival inlet_read(Inlet *inlet, char *room, size_t size, size_t *length, BrokerFault *fault);
int inlet_descriptor(const Inlet *inlet); /* for poll; -1 if it must be looked at now and then */

/* False if it cannot be told just now. With `is_reread`, it is the start of the file as it is. */
bool inlet_position(Inlet *inlet, bool is_reread, Shown *position);

/* Whether a position, which may be another input's, is a place in this very file. */
bool inlet_was_at(Inlet *inlet, const char *position);
uint64_t inode_at(const char *position); /* 0 if it is in no file */

/* Before the first read. A null position is the start. */
bool inlet_resume(Inlet *inlet, const char *position, bool is_reread, BrokerFault *fault);

void inlet_rewind(Inlet *inlet); /* a regular file */

static inline bool inlet_is_regular(const Inlet *inlet) {
    return !inlet->broker && file_source_is_regular(&inlet->file);
}

#endif
