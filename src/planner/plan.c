#include "planner/plan.h"

#include "expr/vector/vector.h"

/* Each row of a batch has its own copy of them. */
enum { MAX_BATCH_SLOTS = 32 };

static bool are_same_exprs(const Exprs *a, const Exprs *b) {
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static uint32_t partition_for(Context *cx, Plan *plan, const Exprs *key) {
    for (uint32_t i = 0; i < plan->partitions.count; i++) {
        if (are_same_exprs(plan->partitions.items[i], key)) {
            return i;
        }
    }
    ARRAY_PUSH(cx, plan->partitions, key);
    return plan->partitions.count - 1;
}

/* A window that looks at its key's own rows alone gives the same, whatever the clock does. But
 * AGGREGATE shows a key as its state's first event spelled it, so then it counts when states go. */
static bool can_slide_ahead(const Rule *rule, const SlidingPlan *sliding) {
    bool can = expr_can_run_ahead(sliding->series.input);
    EACH (item, rule->key) {
        can &= expr_can_run_ahead(*item);
    }
    EACH (stage, rule->stages) {
        can &= stage->kind != STAGE_GROUP || sliding->size.measure != MEASURE_TIME;
    }
    return can;
}

static uint32_t count_batch_stages(const Program *program, const Rule *rule) {
    if (rule->pattern || rule->sources.count != 1 || rule->slot_count > MAX_BATCH_SLOTS ||
        rule->forget_after != TIME_NEVER || !rule_reads_only_inputs(program, rule)) {
        return 0;
    }
    uint32_t count = 0;
    EACH (stage, rule->stages) {
        bool is_stateless = stage->kind == STAGE_WHERE || stage->kind == STAGE_SET;
        if (!(is_stateless
                  ? expr_can_run_ahead(stage->expr)
                  : stage->kind == STAGE_SLIDING && can_slide_ahead(rule, stage->sliding))) {
            break;
        }
        count++;
    }
    return count;
}

const Plan *plan_create(Evaluator *ev) {
    const Program *program = ev->program;
    Plan *plan = NEW(ev->cx, Plan);
    plan->texts = index_text_tests(ev);
    plan->routes = plan_routes(ev, &plan->texts);
    plan->rules = NEW_ARRAY(ev->cx, RulePlan, program->rules.count);
    for (uint32_t i = 0; i < program->rules.count; i++) {
        const Rule *rule = &program->rules.items[i];
        plan->rules[i] = (RulePlan){rule->pattern ? plan_pattern(ev->cx, rule->pattern) : NULL,
                                    partition_for(ev->cx, plan, &rule->key),
                                    .batch_stages = count_batch_stages(program, rule)};
    }
    plan_ordering(ev->cx, program, plan);
    return plan;
}
