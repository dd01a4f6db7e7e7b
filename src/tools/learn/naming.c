#include "tools/learn/wording.h"

/* Lengthens the name that ends the text until nothing else has it. */
static void make_unique(const Wording *wording, size_t start, const Names *taken) {
    bool is_taken = true;
    while (is_taken) {
        is_taken = false;
        EACH (name, *taken) {
            Text head = {name->bytes, strcspn(name->bytes, ".")};
            is_taken |= names_alike(head, text_after(buffer_text(wording->out), start));
        }
        buffer_repeat(wording->out, '_', is_taken);
    }
}

void word_rule_name(const Wording *wording) {
    size_t start = wording->out->length;
    word(wording, "learned");
    if (wording->number > 0) {
        buffer_format(wording->out, "_%u", wording->number);
    }
    make_unique(wording, start, &wording->history->streams);
}

/* Steps are a, b, c in their order, and negated ones n, o, p. */
static char letter_of(const Wording *wording, uint32_t step) {
    char letter = wording->draft->steps[step].is_negated ? 'n' : 'a';
    for (uint32_t i = 0; letter >= 'n' && i < step; i++) {
        letter = (char)(letter + wording->draft->steps[i].is_negated);
    }
    for (uint32_t i = 0; letter < 'n' && wording->lineup.steps[i] != step; i++) {
        letter++;
    }
    return letter;
}

/* A negation that spans several gaps of a sequence stands in each, with a number from 2 on. */
void word_numbered_variable(const Wording *wording, uint32_t step, uint32_t copy) {
    size_t start = wording->out->length;
    buffer_put(wording->out, letter_of(wording, step));
    if (copy > 0) {
        buffer_format(wording->out, "%u", copy + 1);
    }
    make_unique(wording, start, &wording->history->fields);
}

void word_variable(const Wording *wording, uint32_t step) {
    word_numbered_variable(wording, step, 0);
}

/* The step's own stream, and then the others of which it takes a mean. None if it takes no mean. */
typedef struct Sources {
    uint32_t streams[MAX_STEP_TESTS + 1];
    uint32_t count;
} Sources;

static Sources sources_of_means(const Wording *wording, uint32_t step) {
    const DraftStep *worded = &wording->draft->steps[step];
    const Attribute *columns = wording->history->columns.items;
    Sources sources = {.streams = {worded->stream}};
    for (const Test *test = worded->tests; test < worded->tests + worded->test_count; test++) {
        if (columns[test->column].mean_of != NO_COLUMN) {
            uint32_t stream = columns[columns[test->column].mean_of].stream;
            sources.count = MAX(sources.count, 1);
            if (!indexes_contain(&(Indexes){sources.streams, .count = sources.count}, stream)) {
                sources.streams[sources.count++] = stream;
            }
        }
    }
    return sources;
}

void word_source(const Wording *wording, uint32_t step) {
    const Names *streams = &wording->history->streams;
    if (sources_of_means(wording, step).count > 0) {
        size_t start = wording->out->length;
        word_rule_name(wording);
        buffer_format(wording->out, "_%c", letter_of(wording, step));
        make_unique(wording, start, streams);
    } else {
        spell_name(wording->out, streams->items[wording->draft->steps[step].stream]);
    }
}

void word_key(const Wording *wording, const Names *key) {
    for (uint32_t i = 0; i < key->count; i++) {
        word(wording, i > 0 ? ", " : "BY ");
        spell_path(wording->out, key->items[i]);
    }
}

static void word_is_of_stream(const Wording *wording, uint32_t stream) {
    word(wording, "_stream = ");
    spell_text(wording->out, wording->history->streams.items[stream]);
}

static void word_mean(const Wording *wording, uint32_t column, const Sources *sources) {
    const History *history = wording->history;
    const Attribute *mean = &history->columns.items[column];
    uint32_t stream = history->columns.items[mean->mean_of].stream;
    bool is_in_others = false;
    for (uint32_t i = 0; i < sources->count; i++) {
        is_in_others |=
            sources->streams[i] != stream &&
            history_column(history, sources->streams[i], column_name(history, column)) != NO_COLUMN;
    }
    spell_column(wording->out, history, column);
    word(wording, " = avg(");
    if (is_in_others) {
        word(wording, "if(");
        word_is_of_stream(wording, stream);
        word(wording, ", ");
    }
    spell_column(wording->out, history, mean->mean_of);
    word(wording, is_in_others ? ", null)) OVER " : ") OVER ");
    spell_duration(wording->out, mean->mean_over);
}

void word_means(const Wording *wording, uint32_t step, const Names *key) {
    const History *history = wording->history;
    const DraftStep *worded = &wording->draft->steps[step];
    Sources sources = sources_of_means(wording, step);
    if (sources.count == 0) {
        return;
    }
    word(wording, "STREAM ");
    word_source(wording, step);
    for (uint32_t i = 0; i < sources.count; i++) {
        word(wording, i > 0 ? ", " : " = FROM ");
        spell_name(wording->out, history->streams.items[sources.streams[i]]);
    }
    word(wording, key->count > 0 ? " " : "");
    word_key(wording, key);
    const char *separator = "\n  LET ";
    for (const Test *test = worded->tests; test < worded->tests + worded->test_count; test++) {
        if (history->columns.items[test->column].mean_of != NO_COLUMN) {
            word(wording, separator);
            word_mean(wording, test->column, &sources);
            separator = ",\n      ";
        }
    }
    if (sources.count > 1) {
        word(wording, "\n  WHERE ");
        word_is_of_stream(wording, worded->stream);
    }
    word(wording, ";\n");
}
