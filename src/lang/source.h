/* Rule text, and messages that point into it. */
#ifndef LANG_SOURCE_H
#define LANG_SOURCE_H

#include "base/text.h"

typedef struct Source {
    Context *cx;
    const char *name;
    Text text;
} Source;

/* Both give file:line:column, the message, and the line with a caret under `offset`. */
__attribute__((noreturn)) void source_fail(const Source *source, uint32_t offset,
                                           const char *format, ...) PRINTF_LIKE(3, 4);
void source_warn(const Source *source, uint32_t offset, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
