#include "base/search/regex_memo.h"

/* Not a lookaround, an atomic group, a condition, a recursion or a verb. */
static bool is_plain_opening(Text item) {
    if (item.length == 1) {
        return true;
    }
    Text rest = text_after(item, 2);
    if (item.bytes[1] != '?' || rest.length == 0) {
        return false;
    }
    if (rest.bytes[0] == '<' || text_starts_with(rest, text_of("P<"))) {
        return text_ends_with(rest, text_of(">"));
    }
    for (size_t i = 0; i < rest.length; i++) {
        if (!rest.bytes[i] || !strchr("imnsx-:)", rest.bytes[i])) {
            return false;
        }
    }
    return true;
}

/* A group with a count is compiled to copies that share their places in the pattern. */
static bool is_plain_closing(Text item) {
    Text repeat = text_after(item, 1);
    return repeat.length == 0 ||
           (repeat.bytes[0] && strchr("*+?", repeat.bytes[0]) &&
            (repeat.length == 1 || (repeat.length == 2 && repeat.bytes[1] == '?')));
}

static int refuse_unsound_item(pcre2_callout_enumerate_block *block, void *pattern) {
    const Text *whole = pattern;
    Text rest = text_after(*whole, MIN(block->pattern_position, whole->length));
    Text item = {rest.bytes, MIN(block->next_item_length, rest.length)};
    if (block->callout_number != UINT8_MAX) {
        return 1;
    }
    return item.length == 0       ? 0
           : item.bytes[0] == '(' ? !is_plain_opening(item)
           : item.bytes[0] == ')' ? !is_plain_closing(item)
                                  : item.length > 1 && item.bytes[0] == '\\' && item.bytes[1] &&
                                        strchr("gGK", item.bytes[1]);
}

bool regex_memo_is_sound(const pcre2_code *code, Text pattern) {
    uint32_t last_back_reference;
    pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &last_back_reference);
    return last_back_reference == 0 &&
           pcre2_callout_enumerate(code, refuse_unsound_item, &pattern) == 0;
}

int regex_memo_callout(pcre2_callout_block *block, void *memo) {
    RegexMemo *own = memo;
    if (own->steps_left-- == 0) {
        return PCRE2_ERROR_MATCHLIMIT;
    }
    size_t place = block->pattern_position * (block->subject_length + 1) + block->current_position;
    int was_tried = own->tried[place / 8] >> place % 8 & 1;
    own->tried[place / 8] |= (uint8_t)(1 << place % 8);
    return was_tried;
}
