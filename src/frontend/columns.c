/* An event keeps a column for each value that a conjunct or a stage reads, and nothing else. */
#include "frontend/builder.h"

Indexes streams_of_steps(Compiler *c, const Pattern *pattern, StepMask steps) {
    Indexes streams = {0};
    EACH_STEP (step, steps) {
        EACH (stream, pattern->steps.items[step].streams) {
            indexes_add_once(c->cx, &streams, *stream);
        }
    }
    return streams;
}

uint32_t column_number(Compiler *c, Pattern *pattern, const Expr *expr, StepMask steps) {
    EACH (column, pattern->columns) {
        /* Views of one event may give one field different values, each for its own step. */
        if (column->expr == expr && (!pattern->sees_views || column->steps == steps)) {
            column->steps |= steps;
            return (uint32_t)(column - pattern->columns.items);
        }
    }
    ARRAY_PUSH(c->cx, pattern->columns, (Column){expr, steps});
    return pattern->columns.count - 1;
}

void emit_export(Compiler *c, Rule *rule, Export wanted) {
    EACH (export, rule->pattern->exports) {
        if (export->kind == wanted.kind && export->step == wanted.step &&
            export->column == wanted.column) {
            emit_leaf(c, EXPR_SLOT, export->slot);
            return;
        }
    }
    wanted.slot = rule->slot_count++;
    ARRAY_PUSH(c->cx, rule->pattern->exports, wanted);
    emit_leaf(c, EXPR_SLOT, wanted.slot);
}
