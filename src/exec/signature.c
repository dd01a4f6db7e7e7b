#include "exec/signature.h"

#include "base/hash.h"
#include "expr/function.h"
#include "value/snapshot.h"
#include "xml/path/xpath.h"

typedef struct Signer {
    Snapshot s;
    const Program *program;
    const Pattern *pattern;
} Signer;

static void sign_numbers(Signer *signer, const int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        snapshot_number(&signer->s, numbers[i]);
    }
}

#define SIGN(signer, ...)                          \
    sign_numbers(signer, (int64_t[]){__VA_ARGS__}, \
                 sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static void sign_text(Signer *signer, Text text) {
    snapshot_text(&signer->s, &text);
}

static void sign_path(Signer *signer, const XPath *path) {
    SIGN(signer, path ? (int64_t)path->kind : -1);
    if (!path) {
        return;
    }
    SIGN(signer, path->variant, path->steps.count);
    snapshot_words(&signer->s, &(double){path->number}, 1);
    sign_text(signer, path->text);
    sign_path(signer, path->left);
    sign_path(signer, path->right);
    EACH (step, path->steps) {
        SIGN(signer, step->test, step->is_deep, step->is_outermost, step->predicates.count,
             step->also.count);
        sign_text(signer, step->name);
        EACH (predicate, step->predicates) {
            sign_path(signer, *predicate);
        }
        EACH (predicate, step->also) {
            sign_path(signer, *predicate);
        }
    }
}

static void sign_field(Signer *signer, uint32_t field) {
    const XmlField *expression = signer->program->rows_are_documents
                                     ? xml_field_of(&signer->program->projection, field)
                                     : NULL;
    if (expression) {
        SIGN(signer, expression->form);
        sign_path(signer, expression->path);
    } else {
        sign_text(signer, signer->program->projection.fields.items[field]);
    }
}

static void sign_program(Signer *signer, const Expr *expr);

static void sign_column(Signer *signer, uint32_t number) {
    const Column *column = &signer->pattern->columns.items[number];
    SIGN(signer, signer->pattern->sees_views ? (int64_t)column->steps : 0);
    sign_program(signer, column->expr);
}

static bool has_skips(const Signer *signer, const Expr *expr) {
    return (expr->kind == EXPR_AND || expr->kind == EXPR_OR) &&
           !signer->program->rows_are_documents;
}

static int64_t code_length(const Signer *signer, const Expr *expr) {
    int64_t length = expr->kind == EXPR_IF     ? 2
                     : has_skips(signer, expr) ? 2 * (expr->count - 1)
                                               : 1;
    for (uint32_t i = 0; i < expr->count; i++) {
        length += code_length(signer, expr->arguments[i]);
    }
    return length;
}

/* The instructions that differ in number from the kinds of expression. */
enum { OP_JOIN = 15, OP_CALL, OP_SKIP, OP_SKIP_UNLESS, OP_SKIP_IF_DECIDED };

static void sign_code(Signer *signer, const Expr *expr);

static void sign_connective(Signer *signer, const Expr *expr) {
    bool deciding = expr->kind == EXPR_OR;
    int64_t left = code_length(signer, expr) - code_length(signer, expr->arguments[0]);
    sign_code(signer, expr->arguments[0]);
    for (uint32_t i = 1; i < expr->count; i++) {
        if (has_skips(signer, expr)) {
            SIGN(signer, OP_SKIP_IF_DECIDED, deciding, left - 1);
            left -= 2 + code_length(signer, expr->arguments[i]);
        }
        sign_code(signer, expr->arguments[i]);
        SIGN(signer, OP_JOIN, deciding, 0);
    }
}

static void sign_choice(Signer *signer, const Expr *const *parts) {
    sign_code(signer, parts[0]);
    SIGN(signer, OP_SKIP_UNLESS, 0, code_length(signer, parts[1]) + 1);
    sign_code(signer, parts[1]);
    SIGN(signer, OP_SKIP, 0, code_length(signer, parts[2]));
    sign_code(signer, parts[2]);
}

static void sign_code(Signer *signer, const Expr *expr) {
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) {
        sign_connective(signer, expr);
        return;
    }
    if (expr->kind == EXPR_IF) {
        sign_choice(signer, expr->arguments);
        return;
    }
    for (uint32_t i = 0; i < expr->count; i++) {
        sign_code(signer, expr->arguments[i]);
    }
    SIGN(signer, expr->kind == EXPR_CALL ? OP_CALL : (int)expr->kind, expr->variant);
    if (expr->kind == EXPR_FIELD) {
        sign_field(signer, expr->field);
    } else if (expr->kind == EXPR_BOUND) {
        sign_column(signer, expr->column);
    } else if (expr->kind == EXPR_CALL) {
        sign_text(signer, text_of(expr->function->name));
    } else if (expr->kind != EXPR_CONSTANT || (expr->origin && expr->constant.kind >= VALUE_LIST)) {
        /* A loaded table is known by its file, so that it can be updated. */
        SIGN(signer, expr->index);
    } else {
        Value constant = expr->constant;
        signer->s.version = 1; /* which has no marks */
        snapshot_value(&signer->s, &constant);
    }
}

static void sign_program(Signer *signer, const Expr *expr) {
    SIGN(signer, expr ? code_length(signer, expr) : 0);
    if (expr) {
        sign_code(signer, expr);
    }
}

static void sign_inputs(Signer *signer, const Indexes *streams, const Exprs *filters) {
    SIGN(signer, streams->count, filters->count);
    EACH (stream, *streams) {
        /* The inner queries of QLMXS are named by their places in the file. */
        Text name = signer->program->stream_names.items[*stream];
        sign_text(signer,
                  signer->program->rows_are_documents && name.bytes[0] == '(' ? text_of("") : name);
    }
    EACH (filter, *filters) {
        sign_program(signer, *filter);
    }
}

static void sign_pattern(Signer *signer, const Pattern *pattern) {

    SIGN(signer, pattern->policy, pattern->within, pattern->slide, pattern->is_ordered,
         pattern->steps.count, pattern->conjuncts.count);
    EACH (step, pattern->steps) {
        SIGN(signer, step->least, step->most, step->shortest, step->longest, step->is_negated);
        sign_inputs(signer, &step->streams, &step->filters);
    }
    EACH (conjunct, pattern->conjuncts) {
        for (uint32_t i = 0; i < conjunct->reference_count; i++) {
            SIGN(signer, conjunct->references[i].step, conjunct->references[i].pick);
        }
        sign_program(signer, conjunct->expr);
    }
    if (!pattern->loop) {
        return;
    }
    sign_program(signer, pattern->loop->condition);
    for (uint32_t i = 0; i < pattern->loop->variable_count; i++) {
        Value setting = pattern->loop->settings[i];
        snapshot_value(&signer->s, &setting);
    }
    EACH (assignment, pattern->loop->processing) {
        SIGN(signer, assignment->variable);
        sign_program(signer, assignment->expr);
    }
}

/* A slot that a match fills is known by what it is filled with. */
static void sign_exports_read(Signer *signer, const Expr *expr) {
    for (uint32_t i = 0; expr && i < expr->count; i++) {
        sign_exports_read(signer, expr->arguments[i]);
    }
    const Export *export = export_read_by(signer->pattern, expr);
    if (export) {
        SIGN(signer, export->kind, export->step);
    }
    if (export && export->kind <= EXPORT_KEY) {
        sign_column(signer, export->column);
    }
}

static void sign_series(Signer *signer, const SeriesPlan *series) {
    sign_program(signer, series->input);
    sign_exports_read(signer, series->input);
    SIGN(signer, series->is_numeric, series->is_flattened, series->statistics.count);
    EACH (statistic, series->statistics) {
        SIGN(signer, statistic->aggregate);
        for (size_t i = 0; i < COUNT_OF(statistic->parameters); i++) {
            Value parameter = statistic->parameters[i];
            snapshot_value(&signer->s, &parameter);
        }
    }
}

/* It is there only because another query reads this one. */
static bool serves_readers(const Stage *stage) {
    return expr_is(stage->expr, EXPR_CALL) &&
           strcmp(stage->expr->function->name, "(xml fields)") == 0;
}

static void sign_stage(Signer *signer, const Stage *stage) {
    SIGN(signer, stage->kind, stage->duration);
    sign_program(signer, stage->expr);
    sign_exports_read(signer, stage->expr);
    if (stage->sliding) {
        const SlidingPlan *sliding = stage->sliding;
        SIGN(signer, sliding->size.measure, sliding->size.amount, sliding->offset.measure,
             sliding->offset.amount);
        sign_series(signer, &sliding->series);
    }
    if (stage->group) {
        SIGN(signer, stage->group->within, stage->group->slide, stage->group->fills,
             stage->group->series.count);
        EACH (series, stage->group->series) {
            sign_series(signer, series);
        }
    }
}

static uint64_t finish(Signer *signer) {
    uint64_t signature = hash_long_text(buffer_text(&signer->s.out), 0);
    snapshot_destroy(&signer->s);
    return signature;
}

uint64_t signature_of_rule(Context *cx, const Program *program, const Rule *rule) {
    Signer signer = {snapshot_for_saving(cx), program, rule->pattern};
    sign_inputs(&signer, &rule->sources, &rule->filters);
    SIGN(&signer, rule->forget_after, rule->key.count, rule->pattern != NULL);
    EACH (item, rule->key) {
        sign_program(&signer, *item);
    }
    if (rule->pattern) {
        sign_pattern(&signer, rule->pattern);
    }
    EACH (stage, rule->stages) {
        if (!serves_readers(stage)) {
            sign_stage(&signer, stage);
        }
    }
    return finish(&signer);
}

uint64_t signature_of_column(Context *cx, const Program *program, const Pattern *pattern,
                             uint32_t column) {
    Signer signer = {snapshot_for_saving(cx), program, pattern};
    sign_column(&signer, column);
    return finish(&signer);
}

Text signature_of_field(Arena *arena, const Program *program, uint32_t field) {
    Signer signer = {snapshot_for_saving(arena->cx), program, NULL};
    sign_field(&signer, field);
    Text signature = arena_copy(arena, buffer_text(&signer.s.out));
    snapshot_destroy(&signer.s);
    return signature;
}
