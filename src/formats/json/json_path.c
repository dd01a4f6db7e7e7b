#include "formats/json/json_path.h"

#include "formats/json/json_scan.h"

enum { MAX_SUGGESTED_STEPS = 4 };

typedef struct KeyCandidate {
    Text steps[MAX_SUGGESTED_STEPS];
    size_t step_count;
    size_t size; /* of its array, in bytes */
} KeyCandidate;

Text json_path_step(Text path, Text key) {
    for (size_t end = 0; end <= path.length; end++) {
        Text step = {path.bytes, end};
        if ((end == path.length || path.bytes[end] == '.') && names_alike(step, key)) {
            return step;
        }
    }
    return (Text){0};
}

static Text take_value(Text *rest) {
    Text start = *rest = json_past_blanks(*rest);
    if (start.length > 0 && json_is_opener(start.bytes[0])) {
        JsonScan scan = {.opener = start.bytes[0], .newline = '\n'};
        json_scan(&scan, rest);
    } else {
        *rest = text_after(start, json_word_length(start));
    }
    return text_between(start.bytes, rest->bytes);
}

static bool take_mark(Text *rest, char mark) {
    *rest = json_past_blanks(*rest);
    bool is_next = rest->length > 0 && rest->bytes[0] == mark;
    *rest = text_after(*rest, is_next);
    return is_next;
}

static bool take_member(Text *rest, Text *key, Text *value) {
    Text quoted = take_value(rest);
    if (quoted.length < 2 || quoted.bytes[0] != '"' || !take_mark(rest, ':')) {
        return false;
    }
    *key = (Text){quoted.bytes + 1, quoted.length - 2};
    *value = take_value(rest);
    take_mark(rest, ',');
    return true;
}

bool json_members_have_key(Text members, Text key) {
    for (Text name, value; take_member(&members, &name, &value);) {
        if (text_equal(name, key)) {
            return true;
        }
    }
    return false;
}

bool json_path_starts_in(Text path, Text object) {
    take_mark(&object, '{');
    for (Text key, value; take_member(&object, &key, &value);) {
        if (json_path_step(path, key).bytes) {
            return true;
        }
    }
    return false;
}

static void find_largest(Text members, KeyCandidate here, KeyCandidate *best) {
    Text *key = &here.steps[here.step_count++];
    for (Text value; take_member(&members, key, &value);) {
        here.size = value.length;
        if (take_mark(&value, '[')) {
            *best = take_mark(&value, '{') && here.size > best->size ? here : *best;
        } else if (here.step_count < MAX_SUGGESTED_STEPS && take_mark(&value, '{')) {
            find_largest(value, here, best);
        }
    }
}

const char *json_path_to_records(Text object, Arena *arena) {
    KeyCandidate best = {0};
    if (take_mark(&object, '{')) {
        find_largest(object, best, &best);
    }
    const char *path = NULL;
    for (size_t i = 0; i < best.step_count; i++) {
        path =
            arena_format(arena, "%s%s%s", path ? path : "", path ? "." : "", SHOWN(best.steps[i]));
    }
    return path;
}
