#include "tools/explain/explain.h"

#include "tools/explain/account.h"

Profile *explain_begin(Ensue *engine, const char *key, const char *time) {
    Profile *profile = profile_attach(engine, 0);
    if (profile) {
        profile->wanted_key = key;
        profile->wanted_time = time;
        engine->host.write_rows = NULL;
    }
    return profile;
}

/* The engine may only count its rows, and so read fewer fields than a run would. */
static const Program *plan_of_run(Profile *profile) {
    Context *cx = &profile->cx;
    const Ensue *engine = profile->engine;
    Program *program = NEW(cx, Program);
    SourceText *source = NEW(cx, SourceText);
    Evaluator *ev = NEW(cx, Evaluator);
    CompileOptions options = engine->options.compiling;
    options.only_counts = false;
    *source = (SourceText){cx, engine->source.name, engine->source.text};
    *ev = evaluator_make(cx, program);
    ev->time_style = profile->style_at_compiling;
    compile_again(program, &engine->program, source, options, ev);
    return program;
}

static void write_rules(Profile *profile, void *text) {
    const Program *program = plan_of_run(profile);
    Buffer out = buffer_make(&profile->cx);
    for (uint32_t i = 0; i < program->rules.count; i++) {
        const Rule *rule = &program->rules.items[i];
        if (profile->engine->options.compiling.emitted.count > 0 && !rule->is_printed) {
            continue;
        }
        Lines lines = describe_rule(&profile->cx, program, rule);
        buffer_format(&out, "%s%s\n", out.length > 0 ? "\n" : "", SHOWN(rule->name));
        write_lines(&out, "Plan", &lines);
        if (profile->runtime) {
            Account account = account_of(&profile->rules[i]);
            write_funnel(&out, &account);
            write_findings(&out, &account);
        }
    }
    if (profile->interruption[0]) {
        buffer_format(&out, "\n%s\n", profile_shortfall(profile));
    }
    *(const char **)text = buffer_string(&out);
}

EnsueStatus explain_text(Profile *profile, const char **text) {
    const char *fault = profile_call(profile, write_rules, text);
    *text = fault ? fault : *text;
    return fault ? ENSUE_FAILED : ENSUE_OK;
}
