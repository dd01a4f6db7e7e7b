#include "base/utf8.h"

size_t utf8_decode(Text text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text.bytes[0];
    *code = lead;
    if (lead < 0x80) {
        return 1;
    }
    size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || length > text.length) {
        return 0;
    }
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation_byte(text.bytes[i])) {
            return 0;
        }
        *code = *code << 6 | (text.bytes[i] & 0x3F);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || is_surrogate ? 0 : length;
}

size_t utf8_encode(uint32_t code, char bytes[4]) {
    static const unsigned char leads[] = {0, 0, 0xC0, 0xE0, 0xF0};
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6) {
        bytes[i] = (char)(0x80 | (code & 0x3F));
    }
    bytes[0] = (char)(leads[length] | code);
    return length;
}

bool utf8_is_valid(Text text) {
    while (text.length > 0) {
        uint32_t code;
        bool plain = text.length >= 8 && !(load_64(text.bytes) & 0x8080808080808080);
        size_t length = plain ? 8 : utf8_decode(text, &code);
        if (length == 0) {
            return false;
        }
        text = text_after(text, length);
    }
    return true;
}

Text utf8_without_bom(Text text) {
    Text bom = text_of("\xEF\xBB\xBF");
    return text_starts_with(text, bom) ? text_after(text, bom.length) : text;
}
