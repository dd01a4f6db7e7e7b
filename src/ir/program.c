#include "ir/program.h"

bool rule_state_uses(const Rule *rule, ExprKind kind) {
    bool uses = false;
    EACH (item, rule->key) {
        uses |= expr_has(*item, kind);
    }
    for (uint32_t i = 0; rule->pattern && i < rule->pattern->columns.count; i++) {
        uses |= expr_has(rule->pattern->columns.items[i].expr, kind);
    }
    EACH (stage, rule->stages) {
        uses |= expr_has(stage->expr, kind) ||
                (stage->sliding && expr_has(stage->sliding->series.input, kind));
        for (uint32_t i = 0; stage->group && i < stage->group->series.count; i++) {
            uses |= expr_has(stage->group->series.items[i].input, kind);
        }
    }
    return uses;
}

bool stage_keeps_state(const Stage *stage) {
    return stage->kind == STAGE_WHEN || stage->kind == STAGE_THROTTLE ||
           stage->kind == STAGE_SLIDING || stage->kind == STAGE_GROUP;
}

bool rule_keeps_state(const Rule *rule) {
    bool keeps = rule->pattern;
    EACH (stage, rule->stages) {
        keeps |= stage_keeps_state(stage);
    }
    return keeps;
}

bool rule_reads_only_inputs(const Program *program, const Rule *rule) {
    EACH (stream, rule->sources) {
        if (program->streams.items[*stream].rule != NO_RULE) {
            return false;
        }
    }
    return true;
}

bool program_is_stateless(const Program *program) {
    EACH (rule, program->rules) {
        if (rule_keeps_state(rule)) {
            return false;
        }
    }
    return true;
}
