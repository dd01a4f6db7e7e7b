/* A pattern's steps, key and clauses. */
#include "frontend/ensue/compiler.h"
#include "frontend/ensue/window.h"

static void compile_step(Compiler *c, Rule *rule, const StepSyntax *syntax) {
    Pattern *pattern = rule->pattern;
    if (pattern->steps.count == MAX_STEPS) {
        source_fail(c->source, syntax->offset, "a pattern can have at most %d steps", MAX_STEPS);
    }
    refuse_constant_name(c, syntax->variable);
    if (step_named(pattern, &(Node){.kind = NODE_NAME, .name = syntax->variable.text}) != NO_STEP) {
        source_fail(c->source, syntax->variable.offset, "two steps are called '%s'; rename one",
                    SHOWN(syntax->variable.text));
    }
    Step step = {.variable = syntax->variable.text,
                 .streams = compile_streams(c, &syntax->streams)};
    EACH (stream, step.streams) {
        uint32_t maker = c->program->streams.items[*stream].rule;
        indexes_add_once(c->cx, &rule->sources, *stream);
        pattern->sees_views |= maker != NO_RULE && c->program->rules.items[maker].makes_views;
    }
    ARRAY_PUSH(c->cx, pattern->steps, step);
}

static const Shape *shape_of_step(Compiler *c, const StepSyntax *syntax, uint32_t step) {
    Count count = {1, 1};
    if (syntax->least) {
        count.least = constant_count(c, syntax->least, MAX_COUNTED_EVENTS);
        count.most = syntax->most ? constant_count(c, syntax->most, MAX_COUNTED_EVENTS) : UNBOUNDED;
    }
    return syntax->is_negated ? shape_not(c->cx, step)
           : syntax->least    ? shape_repeat(c->cx, shape_step(c->cx, step), count)
                              : shape_step(c->cx, step);
}

static void compile_shape(Compiler *c, Rule *rule, const PatternSyntax *syntax) {
    Shape *shape = shape_group(c->cx, syntax->is_ordered ? SHAPE_SEQUENCE : SHAPE_ANY_ORDER);
    EACH (step, syntax->steps) {
        compile_step(c, rule, step);
        const Shape *part = shape_of_step(c, step, shape->parts.count);
        ARRAY_PUSH(c->cx, shape->parts, part);
    }
    pattern_set_shape(rule->pattern, shape);
    check_shape(c, rule->pattern, syntax);
}

static void warn_of_step_names(Compiler *c, const Pattern *pattern, const Node *node) {
    const Node *base = node->kind == NODE_MEMBER ? child_of(node, 0) : NULL;
    if (base && !base->is_quoted && step_named(pattern, base) != NO_STEP) {
        source_warn(
            c->source, base->offset,
            "here '%s' is a field of the event, and not the step; write fields by their bare "
            "names, and conditions between steps in WHERE",
            SHOWN(base->name));
    }
    EACH (child, node->children) {
        warn_of_step_names(c, pattern, *child);
    }
}

static void compile_filter(Compiler *c, Rule *rule, Step *step, Node *filter) {
    Nodes parts = {0};
    warn_of_step_names(c, rule->pattern, filter);
    split_conjunction(c, filter, &parts);
    EACH (part, parts) {
        filters_add(c, &step->filters, &step->filter_terms,
                    compile_term(c, &(Site){PLACE_EVENT, rule, .streams = &step->streams}, *part));
    }
}

static void bind_once(Compiler *c, Rule *rule, Name name, BindingKind kind, uint32_t index) {
    if (scope_find(scope_of(c, rule), name.text)) {
        source_fail(
            c->source, name.offset,
            "a match would have two fields called '%s'; rename the step, or the key with AS",
            SHOWN(name.text));
    }
    scope_bind(c, scope_of(c, rule), (Binding){name.text, kind, index});
}

static void bind_match(Compiler *c, Rule *rule, const RuleSyntax *syntax) {
    for (uint32_t i = 0; i < syntax->by.count; i++) {
        bind_once(c, rule, item_name(c, &syntax->by.items[i]), BINDING_KEY, i);
    }
    EACH_STEP (step, rule->pattern->positive) {
        bind_once(c, rule, syntax->pattern->steps.items[step].variable, BINDING_STEP,
                  (uint32_t)step);
    }
    bind_once(c, rule, (Name){text_of("_start"), syntax->pattern->offset}, BINDING_START, 0);
    bind_once(c, rule, (Name){text_of("_end"), syntax->pattern->offset}, BINDING_END, 0);
    if (rule->pattern->slide) {
        bind_once(c, rule, (Name){text_of("_window"), syntax->pattern->offset}, BINDING_WINDOW, 0);
    }
}

static void add_key_item(Compiler *c, Items *key, Node *node) {
    Path path = path_of(c, node);
    EACH (item, *key) {
        Path known = path_of(c, item->node);
        if (path.base->kind == NODE_NAME && known.base->kind == NODE_NAME &&
            text_equal(path.base->name, known.base->name) && text_equal(path.rest, known.rest)) {
            return;
        }
    }
    ARRAY_PUSH(c->cx, *key, (Item){.node = node});
}

/* Splits WHERE at its top-level ANDs, and moves the conjuncts like `[id]` to the key. */
static Nodes take_conjuncts(Compiler *c, RuleSyntax *syntax) {
    Node **where = &syntax->pattern->where;
    Nodes written = {where, *where != NULL, 0};
    if (*where && (*where)->kind == NODE_AND && !(*where)->is_enclosed) {
        written = (*where)->children;
    }
    Nodes conjuncts = {0};
    EACH (node, written) {
        if (!node_calls(*node, "(list)")) {
            ARRAY_PUSH(c->cx, conjuncts, *node);
            continue;
        }
        EACH (field, (*node)->children) {
            add_key_item(c, &syntax->by, *field);
        }
    }
    return conjuncts;
}

void compile_pattern(Compiler *c, Rule *rule, RuleSyntax *syntax) {
    const PatternSyntax *written = syntax->pattern;
    Pattern *pattern = rule->pattern = NEW(c->cx, Pattern);
    pattern->contiguity = written->policy->contiguity;
    pattern->selection = written->policy->selection;
    pattern->skipping = written->policy->skipping;
    pattern->policy_name = written->policy->name;
    bool is_bounded = written->within && !node_is_word(written->within, "ALL");
    pattern->within = is_bounded ? constant_duration(c, written->within) : TIME_NEVER;
    c->program->uses_time |= is_bounded;
    if (written->slide) {
        compile_hopping(c, written->within, written->slide, &pattern->within, &pattern->slide);
        pattern->origin = hopping_origin(c, written->within, written->slide);
    }
    compile_shape(c, rule, written);
    for (uint32_t i = 0; i < pattern->steps.count; i++) {
        if (written->steps.items[i].filter) {
            compile_filter(c, rule, &pattern->steps.items[i], written->steps.items[i].filter);
        }
    }
    Nodes conjuncts = take_conjuncts(c, syntax);
    EACH (item, syntax->by) {
        warn_of_step_names(c, pattern, item->node);
    }
    compile_key(c, rule, &syntax->by);
    EACH (step, pattern->steps) {
        step->key = rule->key;
    }
    EACH (conjunct, conjuncts) {
        compile_conjunct(c, rule, *conjunct);
    }
    bind_match(c, rule, syntax);
}
