#include "base/utf8.h"
#include "expr/function.h"

#include <locale.h>
#include <wctype.h>

enum { LONGEST_TEXT = 64 << 20 };
enum { LOWER, UPPER };
enum { ANYWHERE, AT_START, AT_END };
enum { KEEP_CASE, FOLD_CASE };

static Value to_text(const Call *call) {
    return value_text(text_argument(call, 0));
}

static Value concatenated(const Call *call) {
    Text left = text_argument(call, 0);
    Text right = text_argument(call, 1);
    size_t length = left.length + right.length;
    if (length > LONGEST_TEXT) {
        fail(call->ev->cx, FAILURE_RUNNING, "|| would make a text longer than the limit of %d MB",
             LONGEST_TEXT >> 20);
    }
    char *bytes = arena_allocate(&call->ev->arena, length + 1);
    memcpy(bytes, left.bytes, left.length);
    memcpy(bytes + left.length, right.bytes, right.length);
    return value_text((Text){bytes, length});
}

static Value length_in_characters(const Call *call) {
    return value_integer((int64_t)text_characters(text_argument(call, 0)));
}

static void free_locale(void *locale) {
    freelocale(locale);
}

static locale_t unicode_locale(Evaluator *ev) {
    if (!ev->unicode_locale) {
        void **owner = context_on_destroy(ev->cx, free_locale);
        ev->unicode_locale = *owner = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
        if (!*owner) {
            fail(ev->cx, FAILURE_RUNNING, "changing letter case needs the locale C.UTF-8");
        }
    }
    return ev->unicode_locale;
}

static Text in_case(Evaluator *ev, Text text, int wanted) {
    /* No letter's other case is more than half as long again. */
    char *bytes = arena_allocate(&ev->arena, text.length * 2 + 1);
    size_t length = 0;
    while (text.length > 0) {
        char c = text.bytes[0];
        uint32_t code;
        size_t size = c & 0x80 ? utf8_decode(text, &code) : 0;
        if (size == 0) {
            bytes[length++] = !is_letter(c) ? c : (char)(wanted == LOWER ? c | 0x20 : c & ~0x20);
        } else {
            locale_t locale = unicode_locale(ev);
            code = wanted == LOWER ? towlower_l(code, locale) : towupper_l(code, locale);
            length += utf8_encode(code, bytes + length);
        }
        text = text_after(text, MAX(size, 1));
    }
    return (Text){bytes, length};
}

static Value recased(const Call *call) {
    return value_text(in_case(call->ev, text_argument(call, 0), call->variant));
}

static Value trimmed(const Call *call) {
    return value_text(text_trimmed(text_argument(call, 0)));
}

/* Characters count from 1, or from -1 at the end. */
static Value substring(const Call *call) {
    Text text = text_argument(call, 0);
    Value from = number_argument(call, 1);
    Value count = call->count > 2 ? number_argument(call, 2) : value_integer(INT64_MAX);
    if (from.kind == VALUE_NULL || count.kind == VALUE_NULL) {
        return value_null();
    }
    double size = (double)text_characters(text);
    double begin = trunc(real_in(from)) + (real_in(from) <= -1 ? size : -1);
    double end = fmin(fmax(begin + trunc(real_in(count)), 0), size);
    begin = fmin(fmax(begin, 0), end);
    return value_text(text_between(text.bytes + text_offset_of_character(text, (size_t)begin),
                                   text.bytes + text_offset_of_character(text, (size_t)end)));
}

static Value has_part(const Call *call) {
    Text text = text_argument(call, 0);
    Text part = text_argument(call, 1);
    return value_boolean(call->variant == AT_START ? text_starts_with(text, part)
                         : call->variant == AT_END ? text_ends_with(text, part)
                                                   : text_find(text, part) != NULL);
}

static Value split(const Call *call) {
    Text text = text_argument(call, 0);
    Text separator = text_argument(call, 1);
    size_t count = 1;
    const char *found;
    for (Text rest = text; separator.length > 0 && (found = text_find(rest, separator)); count++) {
        rest = text_after(rest, (size_t)(found - rest.bytes) + separator.length);
    }
    Value *parts = ARENA_ARRAY(&call->ev->arena, Value, count);
    for (size_t i = 0; i + 1 < count; i++) {
        parts[i] = value_text(text_between(text.bytes, text_find(text, separator)));
        text = text_after(text, parts[i].length + separator.length);
    }
    parts[count - 1] = value_text(text);
    return value_list(parts, count);
}

static size_t after_character(Text text, size_t at) {
    do {
        at++;
    } while (at < text.length && is_continuation_byte(text.bytes[at]));
    return at;
}

/* On a mismatch only the latest % takes more, which is enough and bounds the work. */
static bool is_like(Text text, Text pattern) {
    size_t at = 0;
    size_t wanted = 0;
    size_t retry_at = 0;
    size_t retry_wanted = 0;
    while (at < text.length) {
        bool has_more = wanted < pattern.length;
        if (has_more && pattern.bytes[wanted] == '%') {
            retry_wanted = ++wanted;
            retry_at = at;
        } else if (has_more && pattern.bytes[wanted] == '_') {
            wanted++;
            at = after_character(text, at);
        } else if (has_more && pattern.bytes[wanted] == text.bytes[at]) {
            wanted++;
            at++;
        } else if (retry_wanted == 0 || retry_wanted == pattern.length) {
            return retry_wanted > 0;
        } else {
            wanted = retry_wanted;
            at = retry_at = after_character(text, retry_at);
        }
    }
    while (wanted < pattern.length && pattern.bytes[wanted] == '%') {
        wanted++;
    }
    return wanted == pattern.length;
}

static Value like(const Call *call) {
    Text text = text_argument(call, 0);
    Text pattern = text_argument(call, 1);
    if (call->variant == FOLD_CASE) {
        text = in_case(call->ev, text, LOWER);
        pattern = in_case(call->ev, pattern, LOWER);
    }
    return value_boolean(is_like(text, pattern));
}

const Function text_functions[] = {
    {"(concatenate)", 2, 2, .run = concatenated},
    {"(like)", 2, 2, like, .variant = KEEP_CASE},
    {"(ilike)", 2, 2, like, .variant = FOLD_CASE},
    {"text", 1, 1, .run = to_text},
    {"length", 1, 1, .run = length_in_characters},
    {"lower", 1, 1, recased, .variant = LOWER},
    {"upper", 1, 1, recased, .variant = UPPER},
    {"trim", 1, 1, .run = trimmed},
    {"substr", 2, 3, .run = substring},
    {"contains", 2, 2, has_part, .variant = ANYWHERE},
    {"starts_with", 2, 2, has_part, .variant = AT_START},
    {"ends_with", 2, 2, has_part, .variant = AT_END},
    {"split", 2, 2, .run = split},
    {0},
};
