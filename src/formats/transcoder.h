/* Bytes of another encoding to UTF-8, through iconv. */
#ifndef FORMATS_TRANSCODER_H
#define FORMATS_TRANSCODER_H

#include "base/buffer.h"

typedef struct Transcoder {
    const char *encoding;
    void *converter;
    Buffer raw;  /* not yet converted */
    size_t unit; /* the bytes of a code unit, by which what is no character is passed */
} Transcoder;

bool encoding_is_known(const char *encoding);
Transcoder *transcoder_create(Context *cx, const char *encoding);

#define NO_FAULT SIZE_MAX

/* Moves the whole characters of `raw` to the end of `out`, with U+FFFD for what is none. Returns
 * the offset in `out` of the first such, or NO_FAULT. */
size_t transcoder_convert(Transcoder *transcoder, Buffer *out, bool is_last);

#endif
