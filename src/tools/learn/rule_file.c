/* The file that `ensue learn` writes: figures in comments, the INPUT line, and the rules. */
#include "tools/learn/rule/writer.h"
#include "tools/learn/trainer.h"

/* As a shell takes it, so that the line can be pasted after `ensue score`. */
static void write_option(Buffer *out, const char *name, const char *value) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.,:+-";
    const char *quote = value[0] && !value[strspn(value, plain)]           ? ""
                        : strchr(value, '\'') && !strpbrk(value, "\"$`\\") ? "\""
                                                                           : "'";
    buffer_format(out, " --%s %s", name, quote);
    for (const char *rest = value; *rest;) {
        size_t length = strcspn(rest, quote);
        spell_in_comment(out, (Text){rest, length});
        buffer_append(out, text_of(rest[length] ? "'\\''" : ""));
        rest += length + (rest[length] != '\0');
    }
    buffer_append(out, text_of(quote));
}

static void write_marks(Buffer *out, const Trainer *trainer) {
    const TrainingSet *training = &trainer->model.training;
    buffer_append(out, text_of("-- Marks:"));
    for (LearnOption option = 0; option <= LEARN_TOLERANCE; option++) {
        const char *value = trainer->settings->given[option];
        if (option == LEARN_BY && !value && training->marks_have_key) {
            value = training->key_fields->items->bytes;
        }
        if (value) {
            write_option(out, learn_option_names[option], value);
        }
    }
    buffer_append(out, text_of("\n-- Held out: --from "));
    print_plain(out, value_time(trainer->held_out_from), &trainer->time_style);
    buffer_put(out, '\n');
}

static void write_score(Buffer *out, LearnScore score, const char *what) {
    buffer_format(out, "--     %.3f   %.3f  %.3f  %10llu  ", score.precision, score.recall,
                  score.f1, (unsigned long long)score.detections);
    spell_in_comment(out, text_of(what));
    buffer_put(out, '\n');
}

static void write_figures(Buffer *out, const Trainer *trainer, const LearnResult *result) {
    Arena *arena = engine_arena(trainer->engine);
    buffer_append(out, text_of("--\n-- precision  recall     F1  detections\n"));
    write_score(out, result->whole,
                arena_format(arena, "the whole history, with %llu mark%s",
                             (unsigned long long)result->whole.marks, plural(result->whole.marks)));
    write_score(out, result->held_out,
                arena_format(arena, "held out, with %llu mark%s",
                             (unsigned long long)result->held_out.marks,
                             plural(result->held_out.marks)));
    for (const LearnPart *part = result->parts; part && part < result->parts + result->part_count;
         part++) {
        write_score(out, part->without, arena_format(arena, "  without %s", part->text));
    }
}

/* The engine has kept the flags that are about inputs. Of two with one name, the last holds. */
static void write_input(Buffer *out, const Ensue *engine) {
    const char *separator = "INPUT (";
    EACH (flag, engine_options(engine)->input_flags) {
        bool is_overridden = false;
        EACH (other, engine_options(engine)->input_flags) {
            is_overridden |= other > flag && text_equal(other->name, flag->name);
        }
        if (is_overridden) {
            continue;
        }
        buffer_append(out, text_of(separator));
        for (size_t i = 0; i < flag->name.length; i++) {
            buffer_put(out, flag->name.bytes[i] == '-' ? '_' : flag->name.bytes[i]);
        }
        buffer_append(out, text_of(" = "));
        if (ensue_option_takes_value(flag->name.bytes)) {
            spell_text(out, flag->value);
        } else {
            buffer_append(out, flag->value);
        }
        separator = ", ";
    }
    buffer_append(out, text_of(engine_options(engine)->input_flags.count > 0 ? ");\n\n" : ""));
}

void write_rule_file(const Trainer *trainer, LearnResult *result) {
    const Model *model = &trainer->model;
    Buffer rules = buffer_make(trainer->history->cx);
    write_rules(&rules, trainer->history, &model->rule_set, model->training.key_fields);
    result->rules = buffer_string(&rules);

    Buffer file = buffer_make(trainer->history->cx);
    buffer_format(&file, "-- Written by ensue learn, format %d.\n", LEARNED_FILE_VERSION);
    write_marks(&file, trainer);
    write_figures(&file, trainer, result);
    buffer_put(&file, '\n');
    write_input(&file, trainer->engine);
    buffer_append(&file, buffer_text(&rules));
    result->file = buffer_string(&file);

    result->summary = arena_format(
        engine_arena(trainer->engine),
        "%u events, %u marks, %u rule%s; held out, precision %.3f and recall %.3f",
        trainer->history->events.count, trainer->history->marks.count, model->rule_set.count,
        plural(model->rule_set.count), result->held_out.precision, result->held_out.recall);
}
