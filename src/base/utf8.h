#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/text.h"

/* Reads the first character of non-empty text. Returns its length, or 0 if it is malformed. */
size_t utf8_decode(Text text, uint32_t *code);
size_t utf8_encode(uint32_t code, char bytes[4]);
bool utf8_is_valid(Text text);
Text utf8_without_bom(Text text);

#endif
