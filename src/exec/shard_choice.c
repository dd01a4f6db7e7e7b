/* Which rules can be sharded. */
#include "exec/shards.h"

enum { MAX_OVERLAPPING_WINDOWS = 4 };

static bool reads_only_inputs(const Operator *op) {
    EACH (stream, op->rule->sources) {
        if (op->rt->program->streams.items[*stream].rule != NO_RULE) {
            return false;
        }
    }
    return true;
}

/* Groups close in the order of their oldest rows, and shards agree only on that of input events. */
static bool groups_rows_of_timers(const Rule *rule) {
    const Pattern *pattern = rule->pattern;
    bool are_of_timers = pattern && (pattern->slide || pattern->policy == POLICY_CONTIGUOUS ||
                                     pattern_is_absence(pattern));
    EACH (stage, rule->stages) {
        if (stage->group && are_of_timers && !stage->group->follows_trends) {
            return true;
        }
        are_of_timers |= stage->group != NULL;
    }
    return false;
}

static bool overlaps_widely(Time within, Time slide) {
    return slide > 0 && within / slide > MAX_OVERLAPPING_WINDOWS;
}

static bool gives_lists(const Pattern *pattern) {
    EACH (export, pattern->exports) {
        if (export->kind == EXPORT_COLUMN && pattern->steps.items[export->step].most == UNBOUNDED) {
            return true;
        }
    }
    return false;
}

/* A journal holds a round's rows, so they must not be many times what the states hold. */
static bool may_burst(const Rule *rule) {
    const Pattern *pattern = rule->pattern;
    bool may = pattern && (pattern->policy >= POLICY_ALL ||
                           (pattern->policy == POLICY_PER_START && gives_lists(pattern)));
    EACH (stage, rule->stages) {
        const GroupPlan *group = stage->group;
        may = group ? overlaps_widely(group->within, group->slide)
                    : may || stage->kind == STAGE_EXPLODE;
    }
    return may || (pattern && overlaps_widely(pattern->within, pattern->slide));
}

/* How far FILL goes depends on when the input ends, and a listing has threads of its own. */
static bool needs_main_runtime(const Operator *op) {
    EACH (stage, op->rule->stages) {
        if (stage->group && stage->group->fills) {
            return true;
        }
    }
    return op->has_slide && !op->only_counts && !op->summed_group;
}

static bool can_be_sharded(const Operator *op) {
    const Rule *rule = op->rule;
    /* Rows that are only counted are not replayed, so the limit could not be kept. */
    bool escapes_limit = op->rt->has_limit && rule->is_printed && !rule->row;
    return op->state_size > 0 && reads_only_inputs(op) && !groups_rows_of_timers(rule) &&
           !needs_main_runtime(op) && !escapes_limit && !(op->hands_on_rows && may_burst(rule));
}

uint32_t shard_field_place(const Operator *op, uint32_t field) {
    const Exprs *key = op->partitioner->key_exprs;
    for (uint32_t i = 0; i < key->count; i++) {
        if (expr_is(key->items[i], EXPR_FIELD) && key->items[i]->index == field) {
            return can_be_sharded(op) ? i : NOT_FOUND;
        }
    }
    return NOT_FOUND;
}

uint32_t choose_shard_field(const Runtime *rt) {
    const Program *program = rt->program;
    /* The host's functions may count on the order of their calls. */
    if (program->definitions.count > 0 || program->rows_are_documents) {
        return FIELD_RECORD;
    }
    uint32_t *votes = NEW_ARRAY(rt->cx, uint32_t, program->projection.fields.count);
    uint32_t best = FIELD_RECORD;
    for (const Operator *op = rt->operators; op < rt->operators + program->rules.count; op++) {
        EACH (item, *op->partitioner->key_exprs) {
            if (expr_is(*item, EXPR_FIELD) && can_be_sharded(op) &&
                ++votes[(*item)->field] > votes[best]) {
                best = (*item)->field;
            }
        }
    }
    FREE_ARRAY(rt->cx, votes, program->projection.fields.count);
    return best;
}
