/* What each part of the rules contributes: their held-out score without it. */
#include "tools/learn/lesson.h"
#include "tools/learn/wording.h"

typedef struct Parts {
    Course *course;
    Time from; /* early enough for all that bears on the held-out part */
    Buffer text;
    Wording wording;
    uint32_t rule;
    Causes changed;
    ARRAY(LearnPart) all;
} Parts;

static Time memory_of(const History *history, const Draft *draft) {
    Time window = draft->window;
    Time mean = 0;
    for (uint32_t step = 0; step < draft->step_count; step++) {
        window = MAX(window, negation_reach(draft, step));
        for (uint32_t i = 0; i < draft->steps[step].test_count; i++) {
            mean = MAX(mean, history->columns.items[draft->steps[step].tests[i].column].mean_over);
        }
    }
    return time_plus(window, mean);
}

/* Starts the name of a part, and gives the draft to take it out of. */
static Draft *begin_part(Parts *parts, const char *words) {
    parts->changed = parts->course->lesson.causes;
    parts->text.length = 0;
    if (parts->changed.count > 1) {
        word_rule_name(&parts->wording);
        buffer_append(&parts->text, text_of(": "));
    }
    buffer_append(&parts->text, text_of(words));
    return &parts->changed.drafts[parts->rule];
}

static void end_part(Parts *parts) {
    Course *course = parts->course;
    Context *cx = course->history->cx;
    if (parts->rule < parts->changed.count && !draft_tidy(&parts->changed.drafts[parts->rule])) {
        return;
    }
    Occurrences detections;
    const char *fault = replay_history(course, &parts->changed, parts->from, &detections);
    if (fault) {
        notify(cx, "warning: the rules could not be measured without %s: %s",
               SHOWN(buffer_text(&parts->text)), fault);
    } else {
        LearnPart part = {arena_copy(&course->engine->arena, buffer_text(&parts->text)).bytes,
                          marks_score(cx, &course->lesson.timeline.marks_to_score, &detections,
                                      course->held_out_from, NULL)};
        ARRAY_PUSH(cx, parts->all, part);
    }
    ARRAY_FREE(cx, detections);
}

static void measure_step(Parts *parts, uint32_t step) {
    const Wording *wording = &parts->wording;
    const DraftStep *measured = &wording->draft->steps[step];
    draft_remove_step(begin_part(parts, "step "), step);
    word_variable(wording, step);
    end_part(parts);
    for (uint32_t test = 0; test < measured->test_count; test++) {
        draft_remove_test(begin_part(parts, ""), step, test);
        spell_test(&parts->text, wording->history, &measured->tests[test], true);
        buffer_append(&parts->text, text_of(" in "));
        word_variable(wording, step);
        end_part(parts);
    }
    if (measured->repeats > 1) {
        begin_part(parts, "the count of ")->steps[step].repeats = 1;
        word_variable(wording, step);
        end_part(parts);
    }
}

static void measure_links(Parts *parts) {
    const Wording *wording = &parts->wording;
    const Draft *draft = wording->draft;
    for (uint32_t join = 0; join < draft->join_count; join++) {
        draft_remove_join(begin_part(parts, ""), join);
        word_join(wording, &draft->joins[join]);
        end_part(parts);
    }
    for (uint32_t i = 0; i < wording->lineup.count; i++) {
        uint32_t step = wording->lineup.steps[i];
        if (draft->steps[step].least_gap > 0) {
            begin_part(parts, "")->steps[step].least_gap = 0;
            word_gap(wording, i, true);
            end_part(parts);
        }
        if (draft->steps[step].most_gap != TIME_NEVER) {
            begin_part(parts, "")->steps[step].most_gap = TIME_NEVER;
            word_gap(wording, i, false);
            end_part(parts);
        }
    }
    if (wording->lineup.ends != wording->lineup.all) {
        draft_clear_order(begin_part(parts, "the order"));
        end_part(parts);
    }
}

void measure_parts(Course *course, LearnResult *result) {
    const Causes *causes = &course->lesson.causes;
    Parts parts = {course, .text = buffer_make(course->history->cx)};
    Time memory = 0;
    for (uint32_t rule = 0; rule < causes->count; rule++) {
        memory = MAX(memory, memory_of(course->history, &causes->drafts[rule]));
    }
    parts.from = time_back(course->held_out_from, time_plus(memory, course->settings->tolerance));
    for (; parts.rule < causes->count; parts.rule++) {
        const Draft *draft = &causes->drafts[parts.rule];
        parts.wording = wording_make(&parts.text, course->history, causes, parts.rule);
        if (causes->count > 1) {
            *begin_part(&parts, "all of it") = causes->drafts[causes->count - 1];
            parts.changed.count--;
            end_part(&parts);
        }
        for (uint32_t i = 0; i < parts.wording.lineup.count; i++) {
            measure_step(&parts, parts.wording.lineup.steps[i]);
        }
        for (uint32_t step = 0; step < draft->step_count; step++) {
            if (draft->steps[step].is_negated) {
                measure_step(&parts, step);
            }
        }
        measure_links(&parts);
    }
    buffer_destroy(&parts.text);
    result->parts = parts.all.items;
    result->part_count = parts.all.count;
}
