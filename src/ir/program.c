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

bool program_is_stateless(const Program *program) {
    bool is_stateless = true;
    EACH (rule, program->rules) {
        is_stateless &= !rule->pattern;
        EACH (stage, rule->stages) {
            is_stateless &= stage->kind == STAGE_WHERE || stage->kind == STAGE_SET ||
                            stage->kind == STAGE_EXPLODE || stage->kind == STAGE_TALLY;
        }
    }
    return is_stateless;
}
