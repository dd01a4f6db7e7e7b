/* Any text: a whole line, or the named groups of a regular expression. */
#include "formats/logs/lines.h"

typedef struct NamedGroup {
    uint32_t group, field;
} NamedGroup;

typedef struct RegexFormat {
    LineFormat format;
    const Regex *regex;
    RegexRunner *runner;
    ARRAY(NamedGroup) groups;
} RegexFormat;

static const char *keep_whole(const LineFormat *format, Text line, Text *cells, Arena *arena) {
    (void)format, (void)arena;
    cells[0] = line;
    return NULL;
}

static const char *split_by_regex(const LineFormat *format, Text line, Text *cells, Arena *arena) {
    (void)arena;
    const RegexFormat *own = (const RegexFormat *)format;
    RegexOutcome outcome = regex_search(own->runner, own->regex, line);
    if (outcome != REGEX_MATCHED) {
        return outcome == REGEX_UNMATCHED ? "it does not match --regex"
                                          : "--regex passed its work limit; " REGEX_LIMIT_ADVICE;
    }
    /* Under (?J), the groups of several branches may have one name. */
    EACH (named, own->groups) {
        if (!cells[named->field].bytes) {
            cells[named->field] = regex_group(own->runner, line, named->group);
        }
    }
    return NULL;
}

const LineFormat *text_format_create(Context *cx, const Regex *regex) {
    static const LineField whole_line = {"line", 0};
    static const LineFormat plain = {&whole_line, 1, keep_whole};
    if (!regex) {
        return &plain;
    }
    uint32_t count = regex_group_count(regex);
    RegexFormat *own = NEW(cx, RegexFormat);
    LineField *fields = NEW_ARRAY(cx, LineField, count);
    Names names = {0};
    for (uint32_t group = 1; group <= count; group++) {
        const char *name = regex_group_name(regex, group);
        if (name) {
            uint32_t field = names_add(cx, &names, text_of(name));
            fields[field].name = name;
            ARRAY_PUSH(cx, own->groups, (NamedGroup){group, field});
        }
    }
    own->format = (LineFormat){fields, names.count, split_by_regex};
    own->regex = regex;
    own->runner = regex_runner_create(cx, count);
    return &own->format;
}
