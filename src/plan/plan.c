#include "plan/plan.h"

bool rule_state_uses(const Plan *plan, const Rule *rule, Opcode op) {
    bool uses = false;
    EACH (item, plan->keys.items[rule->key]) {
        uses |= program_uses(*item, op);
    }
    for (uint32_t i = 0; rule->pattern && i < rule->pattern->columns.count; i++) {
        uses |= program_uses(rule->pattern->columns.items[i].program, op);
    }
    EACH (stage, rule->stages) {
        uses |= program_uses(stage->program, op) ||
                (stage->sliding && program_uses(stage->sliding->series.input, op));
        for (uint32_t i = 0; stage->group && i < stage->group->series.count; i++) {
            uses |= program_uses(stage->group->series.items[i].input, op);
        }
    }
    return uses;
}

bool plan_is_stateless(const Plan *plan) {
    bool is_stateless = true;
    EACH (rule, plan->rules) {
        is_stateless &= !rule->pattern;
        EACH (stage, rule->stages) {
            is_stateless &= stage->kind == STAGE_WHERE || stage->kind == STAGE_SET ||
                            stage->kind == STAGE_EXPLODE || stage->kind == STAGE_TALLY;
        }
    }
    return is_stateless;
}
