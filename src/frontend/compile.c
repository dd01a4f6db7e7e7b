#include "expr/convert.h"
#include "frontend/ensue/compiler.h"

static void compile_input(Compiler *c, const InputSyntax *input) {
    EACH (option, input->options) {
        const Node *node = option->node;
        Value value = constant_value(c, node);
        Text text = as_text(c->ev, value);
        if (node->has_unit) {
            text = text_of(arena_format(&c->arena, "%ss", SHOWN(text)));
        } else if (value.kind == VALUE_LIST) {
            Buffer joined = buffer_make(c->cx);
            for (uint32_t i = 0; i < value.length; i++) {
                buffer_repeat(&joined, ',', i > 0);
                buffer_append(&joined, as_text(c->ev, value.items[i]));
            }
            text = text_of(buffer_string(&joined));
        }
        ARRAY_PUSH(c->cx, c->program->settings,
                   (InputSetting){input->name.text, option->name.text, arena_copy(&c->arena, text),
                                  option->name.offset});
    }
}

void choose_printed(Compiler *c) {
    const Names *emitted = &c->options->emitted;
    if (emitted->count == 0) {
        return;
    }
    Names rule_names = {0};
    EACH (rule, c->program->rules) {
        names_add(c->cx, &rule_names, rule->name);
        rule->is_printed = names_find(c->cx, emitted, rule->name) != NOT_FOUND;
    }
    EACH (name, *emitted) {
        if (names_find(c->cx, &rule_names, *name) == NOT_FOUND) {
            fail(c->cx, FAILURE_USAGE, "--emit: there is no rule '%s'; the rules are %s",
                 SHOWN(*name), names_shown(&rule_names).string);
        }
    }
}

/* What is printed of a rule's rows, and what the rules below read of them. */
static void compile_results(Compiler *c, Rule *rule, bool only_counts) {
    const Scope *scope = scope_of(c, rule);
    if (rule->is_printed && !only_counts) {
        emit_row(c, rule);
        rule->row = take_expr(c);
        rule->has_open_columns = scope->is_open;
        EACH (binding, scope->bindings) {
            names_add(c->cx, &rule->columns, binding->name);
        }
    }
    EACH (field, c->program->streams.items[rule->stream].fields) {
        if (*field != FIELD_RECORD) {
            emit_row_field(c, rule, c->program->projection.fields.items[*field], NO_OFFSET);
        } else {
            emit_row(c, rule);
            if (ARRAY_LAST(c->stack)->kind == EXPR_RECORD) {
                take_expr(c);
                emit_leaf(c, EXPR_RAW_RECORD, 0);
            }
        }
        ARRAY_PUSH(c->cx, rule->derived, (DerivedField){*field, take_expr(c)});
    }
}

static const Rule *copy_rules(Context *cx, const Program *program) {
    Rule *copies = NEW_ARRAY(cx, Rule, program->rules.count);
    for (uint32_t i = 0; i < program->rules.count; i++) {
        const Pattern *original = program->rules.items[i].pattern;
        copies[i] = program->rules.items[i];
        if (original) {
            Pattern *pattern = copies[i].pattern = NEW(cx, Pattern);
            *pattern = *original;
            ARRAY_DETACH(cx, pattern->columns);
            ARRAY_DETACH(cx, pattern->exports);
        }
    }
    return copies;
}

void compile_rules(Program *program, const SourceText *source, const CompileOptions *options,
                   Evaluator *ev) {
    Context *cx = source->cx;
    Compiler c = {.cx = cx,
                  .source = source,
                  .program = program,
                  .ev = ev,
                  .options = options,
                  .arena = arena_make(cx)};
    /* No field can have an empty name, so this one stands for the whole record. */
    names_add(cx, &program->projection.fields, text_of(""));
    if (compile_if_qlmxs(&c)) {
        return;
    }
    FileSyntax file = parse_file(source, &c.arena);
    if (file.rules.count == 0) {
        source_fail(source, 0, "there is no rule here; a rule starts with FROM or PATTERN");
    }

    define_constants(&c, &file.constants, options);
    EACH (input, file.inputs) {
        compile_input(&c, input);
    }
    c.scopes = NEW_ARRAY(cx, Scope, file.rules.count);
    EACH (rule, file.rules) {
        compile_rule(&c, rule);
    }
    check_settings_used(&c, options);
    for (uint32_t i = 0; options->keeps_tests && i < file.tests.count; i++) {
        compile_test_statement(&c, &file.tests.items[i]);
    }
    choose_printed(&c);
    if (options->bare_rules) {
        *options->bare_rules = copy_rules(cx, program);
    }
    for (uint32_t i = program->rules.count; i-- > 0;) {
        program->rules.items[i].is_printed |= options->keeps_tests;
        compile_results(&c, &program->rules.items[i], options->only_counts);
    }
    arena_reset(&ev->arena);
}
