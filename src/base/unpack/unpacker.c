#include "base/unpack/unpacker.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS, MAX_ZSTD_HEADER = 18 };

static const char no_memory[] = "out of memory";

static Text unused(const Unpacker *unpacker) {
    return (Text){unpacker->block + unpacker->at, unpacker->end - unpacker->at};
}

Packing packing_of(Text start) {
    static const struct {
        const char *mark;
        unsigned char first_mask;
        Packing packing;
    } marks[] = {{"\x1F\x8B", 0xFF, PACKING_GZIP},
                 {"\x28\xB5\x2F\xFD", 0xFF, PACKING_ZSTD},
                 {"\x50\x2A\x4D\x18", 0xF0, PACKING_ZSTD}}; /* a skippable frame */
    if (start.length == 0) {
        return PACKING_UNKNOWN;
    }
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        Text mark = text_of(marks[i].mark);
        if ((start.bytes[0] & marks[i].first_mask) == mark.bytes[0] &&
            memcmp(start.bytes + 1, mark.bytes + 1, MIN(start.length, mark.length) - 1) == 0) {
            return start.length < mark.length ? PACKING_UNKNOWN : marks[i].packing;
        }
    }
    return PACKING_NONE;
}

static uint64_t promised_size(Text frame) {
    return ZSTD_getFrameContentSize(frame.bytes, frame.length);
}

static const char *begin_member(Unpacker *unpacker, Packing packing) {
    unpacker->packing = packing;
    unpacker->is_in_member = true;
    if (packing == PACKING_ZSTD) {
        unpacker->frame = (ZstdFrame){.promised = promised_size(unused(unpacker))};
        unpacker->zstd = unpacker->zstd ? unpacker->zstd : ZSTD_createDStream();
        return unpacker->zstd ? NULL : no_memory;
    }
    if (unpacker->gzip) {
        inflateReset(unpacker->gzip);
        return NULL;
    }
    unpacker->gzip = calloc(1, sizeof *unpacker->gzip);
    return unpacker->gzip && inflateInit2(unpacker->gzip, GZIP_WINDOW_BITS) == Z_OK ? NULL
                                                                                    : no_memory;
}

static const char *step_gzip(Unpacker *unpacker, Room room, size_t *length) {
    z_stream *stream = unpacker->gzip;
    stream->next_in = (Bytef *)unpacker->block + unpacker->at;
    stream->avail_in = (uInt)unused(unpacker).length;
    stream->next_out = (Bytef *)room.bytes;
    stream->avail_out = (uInt)MIN(room.size, UINT_MAX);
    int code = inflate(stream, Z_NO_FLUSH);
    unpacker->at = unpacker->end - stream->avail_in;
    *length = (size_t)((char *)stream->next_out - room.bytes);
    unpacker->is_in_member = code != Z_STREAM_END;
    return code == Z_OK || code == Z_STREAM_END || code == Z_BUF_ERROR ? NULL
           : code == Z_MEM_ERROR                                       ? no_memory
                                                                       : "the gzip data is damaged";
}

static const char *step_zstd(Unpacker *unpacker, Room room, size_t *length) {
    ZstdFrame *frame = &unpacker->frame;
    /* A frame that came whole would be judged by other rules than one in pieces. */
    ZSTD_inBuffer in = {unpacker->block, frame->has_begun ? unpacker->end : unpacker->at + 1,
                        unpacker->at};
    ZSTD_outBuffer out = {room.bytes, room.size, 0};
    size_t code = ZSTD_decompressStream(unpacker->zstd, &out, &in);
    unpacker->at = in.pos;
    *length = out.pos;
    unpacker->is_in_member = code != 0;
    frame->has_begun = true;
    frame->given += out.pos;
    /* The library does not check this if the last block is empty. */
    if (code == 0 && frame->promised != ZSTD_CONTENTSIZE_UNKNOWN &&
        frame->given != frame->promised) {
        return "the zstd data is damaged";
    }
    switch (ZSTD_getErrorCode(code)) {
    case ZSTD_error_no_error:
        return NULL;
    case ZSTD_error_memory_allocation:
        return no_memory;
    case ZSTD_error_frameParameter_windowTooLarge:
        return "its window is past the limit of 128 MB; pipe it through zstdcat --long=31";
    default:
        return "the zstd data is damaged";
    }
}

static const char *cut_short(Packing packing) {
    return packing == PACKING_GZIP ? "the gzip data is cut short" : "the zstd data is cut short";
}

static const char *take_leftover(Unpacker *unpacker) {
    Text rest = unused(unpacker);
    unpacker->leftover = unpacker->leftover ? unpacker->leftover : malloc(MAX_LEFTOVER_KEPT);
    if (!unpacker->leftover) {
        return no_memory;
    }
    size_t kept = unpacker_leftover(unpacker).length;
    memcpy(unpacker->leftover + kept, rest.bytes, MIN(rest.length, MAX_LEFTOVER_KEPT - kept));
    unpacker->rest_count += rest.length;
    unpacker->at = unpacker->end;
    return NULL;
}

/* At the start, or after a member, where zeros are padding. False if it takes more input. */
static bool find_member(Unpacker *unpacker) {
    bool is_first = unpacker->packing == PACKING_UNKNOWN;
    while (!is_first && unpacker->at < unpacker->end && !unpacker->block[unpacker->at]) {
        unpacker->at++;
    }
    Packing packing = packing_of(unused(unpacker));
    bool lacks_header = packing == PACKING_ZSTD && unused(unpacker).length < MAX_ZSTD_HEADER &&
                        promised_size(unused(unpacker)) == ZSTD_CONTENTSIZE_ERROR;
    if ((packing == PACKING_UNKNOWN || lacks_header) && !unpacker->has_input_ended) {
        return false;
    }
    if (packing == PACKING_GZIP || packing == PACKING_ZSTD) {
        unpacker->fault = begin_member(unpacker, packing);
    } else if (is_first) {
        unpacker->packing = PACKING_NONE;
    } else {
        unpacker->is_past_members = true;
    }
    return true;
}

static Unpacked ask_for_block(Unpacker *unpacker, Room *room) {
    Text rest = unused(unpacker);
    memmove(unpacker->block, rest.bytes, rest.length);
    unpacker->at = 0;
    unpacker->end = rest.length;
    *room = (Room){unpacker->block + rest.length, PACKED_BLOCK_SIZE - rest.length};
    return UNPACKED_NEEDS_INPUT;
}

static Unpacked pass_through(Unpacker *unpacker, Room room, size_t *length) {
    *length = MIN(unpacker->end - unpacker->at, room.size);
    if (unpacker->block) {
        memcpy(room.bytes, unpacker->block + unpacker->at, *length);
    }
    unpacker->at += *length;
    if (*length > 0 || unpacker->has_input_ended) {
        return UNPACKED_BYTES;
    }
    free(unpacker->block);
    unpacker->block = NULL;
    unpacker->at = unpacker->end = 0;
    return UNPACKED_NEEDS_INPUT;
}

Unpacked unpacker_next(Unpacker *unpacker, Room *room, size_t *length) {
    *length = 0;
    if (!unpacker->block && unpacker->packing != PACKING_NONE &&
        !(unpacker->block = malloc(PACKED_BLOCK_SIZE))) {
        unpacker->fault = no_memory;
    }
    /* The bytes before a fault are given first. */
    while (*length == 0 && !unpacker->fault) {
        if (unpacker->packing == PACKING_NONE) {
            return pass_through(unpacker, *room, length);
        }
        if (unpacker->is_in_member) {
            unpacker->fault = (unpacker->packing == PACKING_GZIP ? step_gzip : step_zstd)(
                unpacker, *room, length);
            if (*length > 0 || unpacker->fault || !unpacker->is_in_member ||
                unpacker->at < unpacker->end) {
                continue;
            }
            if (!unpacker->has_input_ended) {
                return ask_for_block(unpacker, room);
            }
            unpacker->fault = cut_short(unpacker->packing);
        } else if (!unpacker->is_past_members) {
            if (!find_member(unpacker)) {
                return ask_for_block(unpacker, room);
            }
        } else if (unpacker->at < unpacker->end) {
            unpacker->fault = take_leftover(unpacker);
        } else if (!unpacker->has_input_ended) {
            return ask_for_block(unpacker, room);
        } else {
            return unpacker->rest_count > 0 ? UNPACKED_LEFTOVER : UNPACKED_BYTES;
        }
    }
    return *length > 0 ? UNPACKED_BYTES : UNPACKED_FAULT;
}

void unpacker_supply(Unpacker *unpacker, size_t length) {
    unpacker->end += length;
    unpacker->has_input_ended = length == 0;
}

void unpacker_destroy(Unpacker *unpacker) {
    if (unpacker->gzip) {
        inflateEnd(unpacker->gzip);
    }
    ZSTD_freeDStream(unpacker->zstd);
    free(unpacker->gzip);
    free(unpacker->block);
    free(unpacker->leftover);
    *unpacker = (Unpacker){0};
}
