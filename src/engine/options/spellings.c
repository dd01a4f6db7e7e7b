/* How the values of options are written. */
#include "engine/engine.h"
#include "engine/options/table.h"
#include "value/number.h"

size_t place_among(Text word, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < word.length && words[i][same] &&
               (word.bytes[same] == '_' ? '-' : ascii_lower(word.bytes[same])) == words[i][same]) {
            same++;
        }
        if (same == word.length && !words[i][same]) {
            return i;
        }
    }
    return count;
}

/* Splits "5 min" into its number, which is null if there is none, and its unit. */
static Value split_quantity(Ensue *engine, Text text, Text *unit) {
    Text digits = text_trimmed(text);
    while (digits.length > 0 && is_letter(digits.bytes[digits.length - 1])) {
        digits.length--;
    }
    *unit = text_after(text_trimmed(text), digits.length);
    Value number = number_from_text(digits, &engine->arena);
    return number.kind != VALUE_NULL && real_in(number) >= 0 ? number : value_null();
}

bool option_duration(Ensue *engine, Text text, Time *duration) {
    Text unit;
    Value number = split_quantity(engine, text, &unit);
    Time length = text_is(text, "0") ? SECOND : time_unit_named(unit);
    return number.kind != VALUE_NULL && length && number_to_time(number, length, duration);
}

bool option_size(Ensue *engine, Text text, size_t *size) {
    static const char *const units[] = {"",    "b", "b",  "k",   "kb", "kib", "m",  "mb",
                                        "mib", "g", "gb", "gib", "t",  "tb",  "tib"};
    Text unit;
    Value number = split_quantity(engine, text, &unit);
    size_t place = place_among(unit, units, COUNT_OF(units));
    if (number.kind == VALUE_NULL || place == COUNT_OF(units)) {
        return false;
    }
    *size = (size_t)MIN(ldexp(real_in(number), 10 * (int)(place / 3)), 0x1p62);
    return *size >= 1 << 20;
}

bool option_count(Ensue *engine, Text text, uint64_t *count) {
    Value number = number_from_text(text, &engine->arena);
    *count = (uint64_t)number.integer;
    return number.kind == VALUE_INTEGER && number.integer >= 0;
}

bool option_names(Ensue *engine, Text text, Names *names) {
    *names = (Names){0};
    for (Text name; text_split(&text, ',', &name);) {
        uint32_t count = names->count;
        if (text_trimmed(name).length == 0 ||
            names_add(&engine->cx, names, text_trimmed(name)) < count) {
            return false;
        }
    }
    return names->count > 0;
}

int64_t ensue_time_unit(const char *name) {
    return time_unit_named(text_trimmed(text_of(name)));
}
