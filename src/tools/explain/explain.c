#include "tools/explain/explain.h"

#include "tools/explain/account.h"

Study *explain_begin(Ensue *engine, const char *key, const char *time) {
    Study *study = study_attach(engine, 0);
    if (study) {
        study->wanted_key = key;
        study->wanted_time = time;
        engine->host.write_rows = NULL;
    }
    return study;
}

/* The engine may only count its rows, and so read fewer fields than a run would. */
static const Program *plan_of_run(Study *study) {
    Context *cx = &study->cx;
    const Ensue *engine = study->engine;
    Program *program = NEW(cx, Program);
    SourceText *source = NEW(cx, SourceText);
    Evaluator *ev = NEW(cx, Evaluator);
    CompileOptions options = engine->compiling;
    options.only_counts = false;
    *source = (SourceText){cx, engine->source.name, engine->source.text};
    *ev = evaluator_make(cx, program);
    ev->time_style = study->style_at_compiling;
    compile_again(program, &engine->program, source, options, ev);
    return program;
}

static void write_rules(Study *study, void *text) {
    const Program *program = plan_of_run(study);
    Buffer out = buffer_make(&study->cx);
    for (uint32_t i = 0; i < program->rules.count; i++) {
        const Rule *rule = &program->rules.items[i];
        if (study->engine->compiling.emitted.count > 0 && !rule->is_printed) {
            continue;
        }
        Lines lines = describe_rule(&study->cx, program, rule);
        buffer_format(&out, "%s%s\n", out.length > 0 ? "\n" : "", SHOWN(rule->name));
        write_lines(&out, "Plan", &lines);
        if (study->runtime) {
            Account account = account_of(&study->rules[i]);
            write_funnel(&out, &account);
            write_findings(&out, &account);
        }
    }
    if (study->interruption[0]) {
        buffer_format(&out, "\n%s\n", study_shortfall(study));
    }
    *(const char **)text = buffer_string(&out);
}

EnsueStatus explain_text(Study *study, const char **text) {
    const char *fault = study_call(study, write_rules, text);
    *text = fault ? fault : *text;
    return fault ? ENSUE_FAILED : ENSUE_OK;
}
