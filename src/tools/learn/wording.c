#include "tools/learn/wording.h"

enum { LINE_WIDTH = 100 };

Wording wording_make(Buffer *out, const History *history, const Causes *causes, uint32_t rule) {
    return (Wording){out, history, &causes->drafts[rule], draft_lineup(&causes->drafts[rule]),
                     causes->count > 1 ? rule + 1 : 0};
}

/* The slots of a sequence in which a negation stands: slot k is just before step k. */
typedef struct Slots {
    uint32_t first, end;
} Slots;

/* How one rule is laid out. */
typedef struct Layout {
    const Wording *wording;
    bool is_seq;
    Time within;
    uint32_t key_joins; /* a bit for each join that BY says */
    size_t item_start;  /* of the step or conjunct that is being written, after its separator */
    uint32_t item_count;
} Layout;

static Slots slots_of(const Layout *layout, uint32_t step) {
    const Lineup *lineup = &layout->wording->lineup;
    const DraftStep *negated = &layout->wording->draft->steps[step];
    Slots slots = {0, layout->is_seq && negated->is_negated ? lineup->count : 1};
    for (uint32_t i = 0; layout->is_seq && i < lineup->count; i++) {
        slots.first = lineup->steps[i] == negated->after ? i + 1 : slots.first;
        slots.end = lineup->steps[i] == negated->until ? i + 1 : slots.end;
    }
    return slots;
}

static void begin_item(Layout *layout, const char *opening, const char *separator) {
    word(layout->wording, layout->item_count++ > 0 ? separator : opening);
    layout->item_start = layout->wording->out->length;
}

/* Moves the item to a line of its own if it runs past the margin. */
static void end_item(const Layout *layout) {
    static const char indent[] = "\n    ";
    Buffer *out = layout->wording->out;
    const char *newline = memrchr(out->bytes, '\n', layout->item_start);
    size_t line_start = newline ? (size_t)(newline + 1 - out->bytes) : 0;
    if (layout->item_count > 1 && out->length - line_start >= LINE_WIDTH) {
        size_t length = out->length - layout->item_start;
        size_t blank = layout->item_start - 1;
        buffer_repeat(out, ' ', strlen(indent) - 1);
        memmove(out->bytes + blank + strlen(indent), out->bytes + layout->item_start, length);
        for (size_t i = 0; indent[i]; i++) {
            out->bytes[blank + i] = indent[i];
        }
    }
}

static void word_step(Layout *layout, uint32_t step, uint32_t copy) {
    const Wording *wording = layout->wording;
    const DraftStep *worded = &wording->draft->steps[step];
    begin_item(layout, "", ", ");
    word(wording, worded->is_negated ? "NOT " : "");
    word_source(wording, step);
    for (uint32_t i = 0; i < worded->test_count; i++) {
        word(wording, i > 0 ? " AND " : "(");
        spell_test(wording->out, wording->history, &worded->tests[i], worded->test_count == 1);
    }
    word(wording, worded->test_count > 0 ? ")" : "");
    if (worded->repeats > 1) {
        buffer_format(wording->out, "{%u}", worded->repeats);
    }
    word(wording, " ");
    word_numbered_variable(wording, step, copy);
    end_item(layout);
}

static void word_negations(Layout *layout, uint32_t slot) {
    for (uint32_t step = 0; step < layout->wording->draft->step_count; step++) {
        Slots slots = slots_of(layout, step);
        if (layout->wording->draft->steps[step].is_negated && slot >= slots.first &&
            slot < slots.end) {
            word_step(layout, step, slot - slots.first);
        }
    }
}

static void word_shape(Layout *layout) {
    const Wording *wording = layout->wording;
    bool is_list = wording->draft->step_count > 1;
    word(wording, !is_list ? "" : layout->is_seq ? "SEQ(" : "AND(");
    for (uint32_t i = 0; i < wording->lineup.count; i++) {
        if (layout->is_seq) {
            word_negations(layout, i);
        }
        word_step(layout, wording->lineup.steps[i], 0);
    }
    if (!layout->is_seq) {
        word_negations(layout, 0);
    }
    word(wording, is_list ? ")" : "");
}

static void word_time(const Wording *wording, uint32_t step, uint32_t copy, const char *end) {
    word_numbered_variable(wording, step, copy);
    word(wording, wording->draft->steps[step].repeats > 1 ? end : "");
    word(wording, "._time");
}

void word_gap(const Wording *wording, uint32_t place_in_lineup, bool is_least) {
    uint32_t step = wording->lineup.steps[place_in_lineup];
    word_time(wording, wording->lineup.steps[place_in_lineup + 1], 0, "[first]");
    word(wording, " - ");
    word_time(wording, step, 0, "[last]");
    word(wording, is_least ? " >= " : " <= ");
    spell_duration(wording->out, is_least ? wording->draft->steps[step].least_gap
                                          : wording->draft->steps[step].most_gap);
}

static void word_join_of_copy(const Wording *wording, const Join *join, uint32_t copy) {
    const DraftStep *steps = wording->draft->steps;
    bool has_negation = steps[join->steps[0]].is_negated || steps[join->steps[1]].is_negated;
    for (int side = 0; side < 2; side++) {
        const DraftStep *step = &steps[join->steps[side]];
        word(wording, side ? " = " : "");
        word_numbered_variable(wording, join->steps[side], step->is_negated ? copy : 0);
        word(wording, has_negation && step->repeats > 1 ? "[last]." : ".");
        spell_column(wording->out, wording->history, join->columns[side]);
    }
}

void word_join(const Wording *wording, const Join *join) {
    word_join_of_copy(wording, join, 0);
}

static void begin_conjunct(Layout *layout) {
    begin_item(layout, "\n  WHERE ", " AND ");
}

static void word_joins(Layout *layout) {
    const Draft *draft = layout->wording->draft;
    for (uint32_t i = 0; i < draft->join_count; i++) {
        const Join *join = &draft->joins[i];
        Slots slots = slots_of(layout, join->steps[draft->steps[join->steps[1]].is_negated]);
        for (uint32_t copy = 0; !(layout->key_joins >> i & 1) && copy < slots.end - slots.first;
             copy++) {
            begin_conjunct(layout);
            word_join_of_copy(layout->wording, join, copy);
            end_item(layout);
        }
    }
}

/* Where WITHIN is longer than this step may lie before the end. */
static void word_age(Layout *layout, uint32_t step, uint32_t copy, Time age) {
    const Wording *wording = layout->wording;
    begin_conjunct(layout);
    word_time(wording, wording->lineup.steps[wording->lineup.count - 1], 0, "[last]");
    word(wording, " - ");
    word_time(wording, step, copy, "[first]");
    word(wording, " <= ");
    spell_duration(wording->out, age);
    end_item(layout);
}

static void word_times(Layout *layout) {
    const Wording *wording = layout->wording;
    const Draft *draft = wording->draft;
    const Lineup *lineup = &wording->lineup;
    for (uint32_t i = 0; i < lineup->count; i++) {
        const DraftStep *step = &draft->steps[lineup->steps[i]];
        for (uint32_t j = 0; !layout->is_seq && j < lineup->count; j++) {
            if (draft_directly_precedes(draft, lineup->steps[i], lineup->steps[j])) {
                begin_conjunct(layout);
                word_variable(wording, lineup->steps[i]);
                word(wording, " BEFORE ");
                word_variable(wording, lineup->steps[j]);
                end_item(layout);
            }
        }
        for (int is_least = 1; is_least >= 0; is_least--) {
            if (is_least ? step->least_gap > 0 : step->most_gap != TIME_NEVER) {
                begin_conjunct(layout);
                word_gap(wording, i, is_least);
                end_item(layout);
            }
        }
    }
    if (draft->window < layout->within &&
        (lineup->count > 1 || draft->steps[lineup->steps[0]].repeats > 1)) {
        word_age(layout, lineup->steps[0], 0, draft->window);
    }
    for (uint32_t step = 0; step < draft->step_count; step++) {
        const DraftStep *negated = &draft->steps[step];
        Time reach = negation_reach(draft, step);
        if (negated->is_negated && negated->after == NO_DRAFT_STEP && reach < layout->within) {
            /* In the later slots, the window may be limit enough. */
            for (uint32_t copy = 0; copy < (reach < draft->window ? slots_of(layout, step).end : 1);
                 copy++) {
                word_age(layout, step, copy, reach);
            }
        }
    }
}

/* The joins that make one field the same in all steps, if there are such. */
static uint32_t joins_of_key(const Wording *wording, uint32_t field) {
    const Draft *draft = wording->draft;
    const Attribute *columns = wording->history->columns.items;
    uint32_t joins = 0;
    uint32_t reached = 1;
    for (uint32_t turn = 0; turn < draft->join_count * draft->step_count; turn++) {
        const Join *join = &draft->joins[turn % draft->join_count];
        uint32_t steps = 1U << join->steps[0] | 1U << join->steps[1];
        if (columns[join->columns[0]].field == field && columns[join->columns[1]].field == field &&
            (reached & steps)) {
            reached |= steps;
            joins |= 1U << turn % draft->join_count;
        }
    }
    return reached + 1 == 1U << draft->step_count ? joins : 0;
}

static Layout layout_of(const Wording *wording) {
    const Draft *draft = wording->draft;
    Layout layout = {wording, wording->lineup.is_sequence, .within = draft->window};
    /* Only AND can forbid an event anywhere in the window in one word. */
    bool reads_better_as_and =
        wording->lineup.count > 1 && wording->lineup.count < draft->step_count;
    for (const DraftStep *step = draft->steps; step < draft->steps + draft->step_count; step++) {
        reads_better_as_and &= step->repeats == 1 && step->after == NO_DRAFT_STEP &&
                               step->until == NO_DRAFT_STEP && step->reach == TIME_NEVER;
        layout.within = step->reach == TIME_NEVER ? layout.within : MAX(layout.within, step->reach);
    }
    layout.is_seq &= !reads_better_as_and;
    return layout;
}

static void word_rule(const Wording *wording, const Names *key) {
    const Draft *draft = wording->draft;
    Layout layout = layout_of(wording);
    for (uint32_t step = 0; step < draft->step_count; step++) {
        word_means(wording, step, key);
    }
    word_rule_name(wording);
    word(wording, " = PATTERN ");
    word_shape(&layout);
    word(wording, key->count > 0 ? "\n  " : "");
    word_key(wording, key);
    for (uint32_t i = 0; key->count == 0 && !layout.key_joins && i < draft->join_count; i++) {
        uint32_t column = draft->joins[i].columns[0];
        layout.key_joins = joins_of_key(wording, wording->history->columns.items[column].field);
        if (layout.key_joins) {
            word(wording, "\n  BY ");
            spell_column(wording->out, wording->history, column);
        }
    }
    layout.item_count = 0;
    word_joins(&layout);
    word_times(&layout);
    word(wording, "\n  WITHIN ");
    spell_duration(wording->out, layout.within);
    word(wording, " MATCH PER END;\n");
}

void word_rules(Buffer *out, const History *history, const Causes *causes, const Names *key) {
    for (uint32_t rule = 0; rule < causes->count; rule++) {
        Wording wording = wording_make(out, history, causes, rule);
        buffer_repeat(out, '\n', rule > 0);
        word_rule(&wording, key);
    }
}
