/* --help. An option that run shows is described only there, and the other commands name it. */
#include "cli/help/help.h"

enum { WIDTH = 100, USAGE_WIDTH = 19, OVERVIEW_WIDTH = 25 };

const EnsueOption *next_described(const Command *command, size_t *index) {
    const EnsueOption *option;
    while ((option = ensue_option_at((*index)++))) {
        if (option->shown_by & command->id &&
            (command == &run_command || !(option->shown_by & ENSUE_RUN))) {
            break;
        }
    }
    return option;
}

Shown option_usage(const EnsueOption *option) {
    Shown usage;
    snprintf(usage.string, sizeof usage.string, "%s%s%s%s", option->letter ? "-" : "--",
             option->letter ? (char[]){option->letter, '\0'} : option->name,
             option->value ? " " : "", option->value ? option->value : "");
    return usage;
}

static void add_words(Sentence *sentence, const char *first, const char *second) {
    size_t length = strlen(sentence->text);
    snprintf(sentence->text + length, sizeof sentence->text - length, "%s%s", first, second);
}

/* What a command shows of run's options. */
typedef struct SharedOptions {
    bool are_all;
    size_t count, input_count;
    size_t lacking_input_count;
    const char *lacking_input;
} SharedOptions;

static SharedOptions count_shared(const Command *command) {
    SharedOptions shared = {.are_all = true};
    const EnsueOption *option;
    for (size_t i = 0; (option = next_described(&run_command, &i));) {
        bool is_shared = option->shown_by & command->id;
        bool is_of_inputs = option->kind == ENSUE_INPUT_OPTION;
        shared.are_all &= is_shared;
        shared.count += is_shared;
        shared.input_count += is_shared && is_of_inputs;
        if (!is_shared && is_of_inputs) {
            shared.lacking_input_count++;
            shared.lacking_input = option->name;
        }
    }
    return shared;
}

Sentence shared_options(const Command *command) {
    SharedOptions shared = count_shared(command);
    if (shared.are_all) {
        return command == &run_command ? (Sentence){""}
                                       : (Sentence){"It takes the options of 'ensue run'."};
    }
    Sentence sentence = {"It takes"};
    bool sums_inputs_up = shared.lacking_input_count <= 1;
    size_t left = sums_inputs_up ? shared.count - shared.input_count + 1 : shared.count;
    const EnsueOption *option;
    for (size_t i = 0; (option = next_described(&run_command, &i));) {
        if (option->shown_by & command->id &&
            !(sums_inputs_up && option->kind == ENSUE_INPUT_OPTION)) {
            add_words(&sentence, " --", option->name);
            left--;
            add_words(&sentence, left > 1 ? "," : "", left == 1 ? " and" : "");
        }
    }
    add_words(&sentence, sums_inputs_up ? " the input options" : "", "");
    if (shared.lacking_input_count == 1) {
        add_words(&sentence, " other than --", shared.lacking_input);
    }
    add_words(&sentence, " as 'ensue run' does.", "");
    return sentence;
}

/* The line so far is `indent` wide, and so is the margin of any others. */
static void print_wrapped(FILE *out, const char *text, int indent) {
    for (int room = WIDTH - indent; strlen(text) > (size_t)room;) {
        const char *space = memrchr(text, ' ', (size_t)room + 1);
        if (!space) {
            break;
        }
        fprintf(out, "%.*s\n%*s", (int)(space - text), text, indent, "");
        text = space + 1;
    }
    fprintf(out, "%s\n", text);
}

void print_overview(FILE *out) {
    fputs("ensue finds patterns in streams of events.\n\nUsage:\n", out);
    for (const Command *const *each = commands; *each; each++) {
        const Command *command = *each;
        fprintf(out, "  ensue %s %-*s %s\n", command->name,
                OVERVIEW_WIDTH - 1 - (int)strlen(command->name), command->arguments,
                command->purpose);
    }
    fprintf(out, "  ensue %-*s the options, with examples\n", OVERVIEW_WIDTH, "COMMAND --help");
    fputs("  ensue --version\n", out);
}

void print_help(FILE *out, const Command *command) {
    fprintf(out, "Usage: ensue %s %s%s [OPTION...]\n\n%s\nExamples:\n%s", command->name,
            command->arguments, command->needed, command->about, command->examples);
    const char *heading = "";
    const EnsueOption *option;
    for (size_t i = 0; (option = next_described(command, &i)); heading = option->heading) {
        if (strcmp(option->heading, heading) != 0) {
            fprintf(out, "\n%s:\n", option->heading);
        }
        int indent = fprintf(out, "  %-*s", USAGE_WIDTH, option_usage(option).string);
        print_wrapped(out, option->help, indent);
    }
    Sentence shared = shared_options(command);
    if (shared.text[0]) {
        fputc('\n', out);
        print_wrapped(out, shared.text, 0);
    }
    if (command->notes) {
        fprintf(out, "\n%s", command->notes);
    }
}

bool print_for_installing(FILE *out, const char *word) {
    static const struct {
        const char *word;
        void (*print)(FILE *out);
    } forms[] = {{"man", print_man_page},
                 {"bash", print_bash_completions},
                 {"zsh", print_zsh_completions},
                 {"fish", print_fish_completions}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (strcmp(word, forms[i].word) == 0) {
            forms[i].print(out);
            return true;
        }
    }
    return false;
}
