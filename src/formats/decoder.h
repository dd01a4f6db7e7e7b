/* Makes the bytes that a reader was supplied into text that its format can trust: UTF-8, with
 * U+FFFD for what was no character, and without the runs of zero bytes that truncations and crashes
 * leave in files. */
#ifndef FORMATS_DECODER_H
#define FORMATS_DECODER_H

#include "formats/transcoder.h"
#include "value/snapshot.h"

enum { SHORTEST_ZERO_RUN = 4 };

typedef struct Decoder {
    bool knows_encoding;
    char signature[8];            /* the first bytes */
    Transcoder *transcoder;       /* or null */
    size_t checked;               /* the bytes of the reader's buffer that are text already */
    bool is_in_line;              /* those do not end with a line's end */
    char held[SHORTEST_ZERO_RUN]; /* the last bytes, if only the next ones tell what they are */
    size_t held_length;
    NoticeMark bad_bytes_warning, zeros_warning;
} Decoder;

struct Reader;

/* Where supplied bytes go. */
Buffer *decoder_inbox(struct Reader *reader);

/* Takes in what has been supplied. Until the reader has a kind, malformed bytes stay, since XML may
 * declare an encoding of its own. */
void decoder_run(struct Reader *reader);

/* Once the reader has its kind: goes over the unread bytes again. */
void decoder_run_again(struct Reader *reader);

/* Of the reader's encoding and its unread bytes. */
void decoder_serialize(struct Reader *reader, Snapshot *s);

#endif
