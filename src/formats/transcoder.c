#include "formats/transcoder.h"

#include "base/utf8.h"

#include <errno.h>
#include <iconv.h>

enum { SPARE_ROOM = 64 };

/* Null if there is none. */
static void *open_converter(const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter == -1 ? NULL : converter;
}

static void close_converter(void *converter) {
    iconv_close(converter);
}

bool encoding_is_known(const char *encoding) {
    /* To iconv, no name means the locale's, and a slash may ask it to drop what it cannot read. */
    void *converter = *encoding && !strchr(encoding, '/') ? open_converter(encoding) : NULL;
    if (converter) {
        close_converter(converter);
    }
    return converter != NULL;
}

/* What a second letter takes, since the first may have a byte order mark before it. */
static size_t code_unit_of(const char *encoding) {
    iconv_t converter = iconv_open(encoding, "UTF-8");
    size_t unit = 1;
    for (int i = 0; (intptr_t)converter != -1 && i < 2; i++) {
        char letter[] = "a", bytes[SPARE_ROOM];
        char *from = letter, *to = bytes;
        iconv(converter, &from, &(size_t){1}, &to, &(size_t){sizeof bytes});
        unit = MAX(1, (size_t)(to - bytes));
    }
    if ((intptr_t)converter != -1) {
        iconv_close(converter);
    }
    return unit;
}

Transcoder *transcoder_create(Context *cx, const char *encoding) {
    Transcoder *transcoder = NEW(cx, Transcoder);
    void **converter = context_on_destroy(cx, close_converter);
    *converter = open_converter(encoding);
    if (!*converter) {
        fail(cx, FAILURE_RUNNING, "cannot convert from %s: %s", SHOWN(text_of(encoding)),
             strerror(errno));
    }
    *transcoder = (Transcoder){encoding, *converter, buffer_make(cx), code_unit_of(encoding)};
    return transcoder;
}

/* Returns 0 or an errno value. A null `from` asks for what the converter holds back. */
static int convert(Transcoder *transcoder, char **from, size_t *left, Buffer *out) {
    int error;
    do {
        size_t room = 2 * *left + SPARE_ROOM;
        char *to = buffer_reserve(out, room);
        error = iconv(transcoder->converter, from, left, &to, &room) == SIZE_MAX ? errno : 0;
        out->length = (size_t)(to - out->bytes);
    } while (error == E2BIG);
    return error;
}

size_t transcoder_convert(Transcoder *transcoder, Buffer *out, bool is_last) {
    Buffer *raw = &transcoder->raw;
    size_t first_fault = NO_FAULT;
    buffer_reserve(raw, 1);
    char *from = raw->bytes;
    for (int error;
         (error = convert(transcoder, &from, &raw->length, out)) && (error == EILSEQ || is_last);) {
        size_t passed = error == EILSEQ ? MIN(transcoder->unit, raw->length) : raw->length;
        first_fault = MIN(first_fault, out->length);
        buffer_append(out, text_of(REPLACEMENT_CHARACTER));
        from += passed;
        raw->length -= passed;
    }
    memmove(raw->bytes, from, raw->length);
    if (is_last) {
        convert(transcoder, NULL, &raw->length, out);
    }
    return first_fault;
}
