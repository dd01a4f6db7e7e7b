/* Undoes gzip or zstd, known by the first bytes, and lets all else through without a copy. It asks
 * for its input, so that the owner decides when to wait. Its memory is the C library's, since it
 * belongs to no engine. */
#ifndef BASE_UNPACK_UNPACKER_H
#define BASE_UNPACK_UNPACKER_H

#include "base/text.h"

enum { PACKING_MARK_SIZE = 4, PACKED_BLOCK_SIZE = 16 << 10, MAX_LEFTOVER_KEPT = 1000 };

typedef enum Packing { PACKING_UNKNOWN, PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } Packing;

typedef enum Unpacked {
    UNPACKED_BYTES, /* none at the end */
    UNPACKED_NEEDS_INPUT,
    UNPACKED_LEFTOVER, /* the end, and what followed the last member was not packed */
    UNPACKED_FAULT,
} Unpacked;

typedef struct Room {
    char *bytes;
    size_t size;
} Room;

typedef struct ZstdFrame {
    uint64_t promised, given; /* bytes */
    bool has_begun;
} ZstdFrame;

/* A zeroed one is ready. */
typedef struct Unpacker {
    Packing packing;
    struct z_stream_s *gzip;
    struct ZSTD_DCtx_s *zstd;
    ZstdFrame frame;
    bool is_in_member, is_past_members, has_input_ended;
    char *block;         /* null once plain bytes go straight to the caller's room */
    size_t at, end;      /* of the input that is not yet used */
    uint64_t rest_count; /* of the bytes after the last member, from the first that is not zero */
    char *leftover;      /* the first of those */
    const char *fault;
} Unpacker;

/* Unknown while more bytes could still make it either. */
Packing packing_of(Text start);

/* Fills `room` and sets `*length`; or, if it needs input, changes `room` to where that goes. It
 * must then be supplied, with 0 at the end, and be given the same room again. */
Unpacked unpacker_next(Unpacker *unpacker, Room *room, size_t *length);
void unpacker_supply(Unpacker *unpacker, size_t length);
void unpacker_destroy(Unpacker *unpacker);

static inline Text unpacker_leftover(const Unpacker *unpacker) {
    return (Text){unpacker->leftover, MIN(unpacker->rest_count, MAX_LEFTOVER_KEPT)};
}

#endif
