/* What each part of the rules contributes: their held-out score without it. */
#include "tools/learn/rule/writer.h"
#include "tools/learn/trainer.h"

typedef struct Ablation {
    Trainer *trainer;
    Time from; /* early enough for all that bears on the held-out part */
    Buffer text;
    RuleWriter writer;
    uint32_t rule_index;
    RuleSet changed;
    ARRAY(LearnPart) all;
} Ablation;

static Time memory_of(const History *history, const CandidateRule *rule) {
    Time window = rule->window;
    Time mean = 0;
    for (uint32_t step = 0; step < rule->step_count; step++) {
        window = MAX(window, negation_reach(rule, step));
        for (uint32_t i = 0; i < rule->steps[step].test_count; i++) {
            mean = MAX(mean, history->columns.items[rule->steps[step].tests[i].column].mean_over);
        }
    }
    return time_plus(window, mean);
}

/* Starts the name of a part, and gives the draft to take it out of. */
static CandidateRule *begin_part(Ablation *parts, const char *words) {
    parts->changed = parts->trainer->model.rule_set;
    parts->text.length = 0;
    if (parts->changed.count > 1) {
        write_rule_name(&parts->writer);
        buffer_append(&parts->text, text_of(": "));
    }
    buffer_append(&parts->text, text_of(words));
    return &parts->changed.rules[parts->rule_index];
}

static void end_part(Ablation *parts) {
    Trainer *trainer = parts->trainer;
    Context *cx = trainer->history->cx;
    if (parts->rule_index < parts->changed.count &&
        !candidate_tidy(&parts->changed.rules[parts->rule_index])) {
        return;
    }
    Occurrences detections;
    const char *fault = replay_history(trainer, &parts->changed, parts->from, &detections);
    if (fault) {
        notify(cx, "warning: the rules could not be measured without %s: %s",
               SHOWN(buffer_text(&parts->text)), fault);
    } else {
        LearnPart part = {arena_copy(&trainer->engine->arena, buffer_text(&parts->text)).bytes,
                          marks_score(cx, &trainer->model.training.marks_to_score, &detections,
                                      trainer->held_out_from, NULL)};
        ARRAY_PUSH(cx, parts->all, part);
    }
    ARRAY_FREE(cx, detections);
}

static void measure_step(Ablation *parts, uint32_t step) {
    const RuleWriter *writer = &parts->writer;
    const CandidateStep *measured = &writer->rule->steps[step];
    candidate_remove_step(begin_part(parts, "step "), step);
    write_variable(writer, step);
    end_part(parts);
    for (uint32_t test = 0; test < measured->test_count; test++) {
        candidate_remove_test(begin_part(parts, ""), step, test);
        spell_test(&parts->text, writer->history, &measured->tests[test], true);
        buffer_append(&parts->text, text_of(" in "));
        write_variable(writer, step);
        end_part(parts);
    }
    if (measured->repeats > 1) {
        begin_part(parts, "the count of ")->steps[step].repeats = 1;
        write_variable(writer, step);
        end_part(parts);
    }
}

static void measure_links(Ablation *parts) {
    const RuleWriter *writer = &parts->writer;
    const CandidateRule *rule = writer->rule;
    for (uint32_t join = 0; join < rule->join_count; join++) {
        candidate_remove_join(begin_part(parts, ""), join);
        write_join(writer, &rule->joins[join]);
        end_part(parts);
    }
    for (uint32_t i = 0; i < writer->step_order.count; i++) {
        uint32_t step = writer->step_order.steps[i];
        if (rule->steps[step].least_gap > 0) {
            begin_part(parts, "")->steps[step].least_gap = 0;
            write_gap(writer, i, true);
            end_part(parts);
        }
        if (rule->steps[step].most_gap != TIME_NEVER) {
            begin_part(parts, "")->steps[step].most_gap = TIME_NEVER;
            write_gap(writer, i, false);
            end_part(parts);
        }
    }
    if (writer->step_order.ends != writer->step_order.all) {
        candidate_clear_order(begin_part(parts, "the order"));
        end_part(parts);
    }
}

void measure_ablations(Trainer *trainer, LearnResult *result) {
    const RuleSet *rule_set = &trainer->model.rule_set;
    Ablation parts = {trainer, .text = buffer_make(trainer->history->cx)};
    Time memory = 0;
    for (uint32_t rule_index = 0; rule_index < rule_set->count; rule_index++) {
        memory = MAX(memory, memory_of(trainer->history, &rule_set->rules[rule_index]));
    }
    parts.from = time_back(trainer->held_out_from, time_plus(memory, trainer->settings->tolerance));
    for (; parts.rule_index < rule_set->count; parts.rule_index++) {
        const CandidateRule *rule = &rule_set->rules[parts.rule_index];
        parts.writer = writer_make(&parts.text, trainer->history, rule_set, parts.rule_index);
        if (rule_set->count > 1) {
            *begin_part(&parts, "all of it") = rule_set->rules[rule_set->count - 1];
            parts.changed.count--;
            end_part(&parts);
        }
        for (uint32_t i = 0; i < parts.writer.step_order.count; i++) {
            measure_step(&parts, parts.writer.step_order.steps[i]);
        }
        for (uint32_t step = 0; step < rule->step_count; step++) {
            if (rule->steps[step].is_negated) {
                measure_step(&parts, step);
            }
        }
        measure_links(&parts);
    }
    buffer_destroy(&parts.text);
    result->parts = parts.all.items;
    result->part_count = parts.all.count;
}
