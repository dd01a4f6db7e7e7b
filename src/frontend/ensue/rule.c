/* One rule: what it reads, its key, and its stages. */
#include "frontend/ensue/compiler.h"

enum { MAX_STAGES = 10000 };

void compile_key(Compiler *c, Rule *rule, const Items *items) {
    EACH (item, *items) {
        const Term *term =
            compile_term(c, &(Site){PLACE_EVENT, rule, .streams = &rule->sources}, item->node);
        ARRAY_PUSH(c->cx, rule->key, term->expr);
        ARRAY_PUSH(c->cx, rule->key_terms, term);
    }
}

static Stage compile_in_row(Compiler *c, Rule *rule, StageKind kind, const Node *node) {
    const Term *term = compile_term(c, &(Site){PLACE_ROW, rule, .streams = &rule->sources}, node);
    return (Stage){.kind = kind, .expr = term->expr, .term = term};
}

/* Adds a stage that fills a new slot, and gives the slot its name in `scope`. */
void add_field(Compiler *c, Rule *rule, Scope *scope, Name name, Stage stage) {
    if (text_is(name.text, "_time") || text_is(name.text, "_rule")) {
        source_fail(c->source, name.offset,
                    "every row has its own %s; give this another name with AS", SHOWN(name.text));
    }
    bool is_renaming = stage.kind == STAGE_SET && expr_is(stage.expr, EXPR_SLOT);
    stage.slot = is_renaming ? stage.expr->index : rule->slot_count++;
    if (!is_renaming) {
        ARRAY_PUSH(c->cx, rule->stages, stage);
    }
    scope_bind(c, scope, (Binding){name.text, BINDING_SLOT, stage.slot});
}

void refuse_second(Compiler *c, const Scope *scope, Name name) {
    if (scope_find(scope, name.text)) {
        source_fail(c->source, name.offset, "two fields are called '%s'; rename one with AS",
                    SHOWN(name.text));
    }
}

static void compile_select(Compiler *c, Rule *rule, const Items *items) {
    Scope *old = scope_of(c, rule);
    Scope selected = {0};
    Scope listed = {0};
    EACH (item, *items) {
        if (item->node->kind == NODE_STAR) {
            selected.is_open = old->is_open;
            selected.before_fields = selected.bindings.count + old->before_fields;
            EACH (binding, old->bindings) {
                if (!scope_find(&selected, binding->name)) {
                    scope_bind(c, &selected, *binding);
                }
            }
            continue;
        }
        Name name = item_name(c, item);
        Stage stage = compile_in_row(c, rule, STAGE_SET, item->node);
        if (!constant_named(c, item->node)) {
            refuse_constant_name(c, name);
        }
        refuse_second(c, &listed, name);
        scope_bind(c, &listed, (Binding){.name = name.text});
        if (!text_is(name.text, "_time") || !expr_is(stage.expr, EXPR_TIME)) {
            add_field(c, rule, &selected, name, stage);
        }
    }
    selected.before_fields = MIN(selected.before_fields, selected.bindings.count);
    *old = selected;
}

/* Conditions that a FROM rule starts with run on whole batches, shared with other rules. */
static void compile_where(Compiler *c, Rule *rule, Node *condition) {
    if (rule->pattern || rule->stages.count > 0 || rule->forget_after != TIME_NEVER ||
        needs_window(condition)) {
        Nodes tested = fold_lengths(c, rule, condition);
        EACH (part, tested) {
            Stage stage = compile_in_row(c, rule, STAGE_WHERE, *part);
            ARRAY_PUSH(c->cx, rule->stages, stage);
        }
        return;
    }
    Nodes parts = {0};
    split_conjunction(c, condition, &parts);
    EACH (part, parts) {
        Stage stage = compile_in_row(c, rule, STAGE_WHERE, *part);
        filters_add(c, &rule->filters, &rule->filter_terms, stage.term);
    }
}

static void check_having(Compiler *c, const Rule *rule, const StageSyntax *stage) {
    EACH (earlier, rule->stages) {
        if (earlier->kind == STAGE_GROUP) {
            return;
        }
    }
    if (!rule->pattern) {
        source_fail(c->source, stage->offset,
                    "HAVING follows a pattern or AGGREGATE; here, use WHERE");
    }
    if (!pattern_is_contiguous(rule->pattern) && !pattern_selects_many(rule->pattern)) {
        source_warn(c->source, stage->offset,
                    "%s picks one candidate before HAVING sees it, so a row that HAVING drops may "
                    "have displaced a good one; put the condition in WHERE, or use MATCH ALL",
                    rule->pattern->policy_name);
    }
}

static void compile_stage(Compiler *c, Rule *rule, const Items *key, const StageSyntax *syntax) {
    Stage stage = {0};
    switch (syntax->word) {
    case WORD_HAVING:
        check_having(c, rule, syntax);
        compile_where(c, rule, syntax->items.items->node);
        break;
    case WORD_WHERE:
        compile_where(c, rule, syntax->items.items->node);
        break;
    case WORD_WHEN:
        stage = compile_in_row(c, rule, STAGE_WHEN, syntax->items.items->node);
        ARRAY_PUSH(c->cx, rule->stages, stage);
        break;
    case WORD_THROTTLE:
        stage.kind = STAGE_THROTTLE;
        stage.duration = constant_duration(c, syntax->within);
        ARRAY_PUSH(c->cx, rule->stages, stage);
        c->program->uses_time = true;
        break;
    case WORD_LET:
    case WORD_EXPLODE:
        EACH (item, syntax->items) {
            refuse_constant_name(c, item->name);
            StageKind kind = syntax->word == WORD_LET ? STAGE_SET : STAGE_EXPLODE;
            add_field(c, rule, scope_of(c, rule), item->name,
                      compile_in_row(c, rule, kind, item->node));
        }
        rule->makes_views &= syntax->word == WORD_LET;
        break;
    case WORD_SELECT:
        compile_select(c, rule, &syntax->items);
        break;
    case WORD_AGGREGATE:
        compile_aggregate(c, rule, key, syntax);
    }
}

static void compile_from(Compiler *c, Rule *rule, const RuleSyntax *syntax) {
    rule->sources = compile_streams(c, &syntax->sources);
    compile_key(c, rule, &syntax->by);
    rule->makes_views = true;
    scope_of(c, rule)->is_open = true;
    for (uint32_t i = 0; i < syntax->by.count; i++) {
        Name name = syntax->by.items[i].name;
        if (name.text.bytes) {
            refuse_second(c, scope_of(c, rule), name);
            add_field(c, rule, scope_of(c, rule), name,
                      (Stage){.kind = STAGE_SET, .expr = rule->key.items[i]});
        }
    }
}

void compile_rule(Compiler *c, RuleSyntax *syntax) {
    ARRAY_PUSH(c->cx, c->program->rules,
               (Rule){.name = syntax->name.text, .is_printed = !syntax->is_hidden});
    Rule *rule = &ARRAY_LAST(c->program->rules);
    if (!rule->name.bytes) {
        rule->name = text_of(arena_format(&c->arena, "rule%u", c->program->rules.count));
    }
    rule->forget_after =
        syntax->forget_after ? constant_duration(c, syntax->forget_after) : TIME_NEVER;
    c->program->uses_time |= rule->forget_after != TIME_NEVER;
    EACH (item, syntax->by) {
        refuse_constant_name(c, item_name(c, item));
    }
    if (syntax->pattern) {
        compile_pattern(c, rule, syntax);
    } else {
        compile_from(c, rule, syntax);
    }
    EACH (stage, syntax->stages) {
        compile_stage(c, rule, &syntax->by, stage);
        if (rule->stages.count > MAX_STAGES) {
            source_fail(c->source, stage->offset, "a rule can have at most %d stages and items",
                        MAX_STAGES);
        }
    }
    declare_stream(c, rule, syntax->name.offset);
}
