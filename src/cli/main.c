#include "base/names.h"
#include "cli/cli.h"

#include <signal.h>
#include <stdio.h>

static const char help[] =
    "ensue finds patterns in streams of events.\n"
    "\n"
    "Usage:\n"
    "  ensue run RULES [INPUT...]     run the rules and print their rows\n"
    "  ensue check RULES [INPUT...]   compile the rules, and check their "
    "fields against the inputs\n"
    "  ensue explain RULES [INPUT...] print the plan, and say why rules did or did not fire\n"
    "  ensue test RULES...            run the TEST statements\n"
    "  ensue mine INPUT...            extract a reference trend from recorded logs\n"
    "  ensue learn INPUT...           learn rules from a history with marks\n"
    "  ensue score RULES INPUT...     measure rules against such a history\n"
    "  ensue COMMAND --help           the options, with examples\n"
    "  ensue --version\n";

/* What the words after the rules are. */
typedef enum Operands { RULE_FILES, ANY_INPUTS, INPUTS_OR_STDIN } Operands;

static const struct {
    const char *name, *help;
    EnsueStatus (*run)(CommandLine *line);
    bool takes_rules, takes_report;
    Operands operands;
} commands[] = {{"run", run_help, run_command, true, true, INPUTS_OR_STDIN},
                {"check", check_help, check_command, true, false, ANY_INPUTS},
                {"explain", explain_help, explain_command, true, false, ANY_INPUTS},
                {"test", test_help, test_command, true, false, RULE_FILES},
                {"mine", mine_help, mine_command, false, true, INPUTS_OR_STDIN},
                {"learn", learn_help, learn_command, false, true, INPUTS_OR_STDIN},
                {"score", score_help, score_command, true, false, INPUTS_OR_STDIN}};

/* Before anything is read or written. */
static EnsueStatus check_files(CommandLine *line, Operands operands, bool writes_rows) {
    EnsueStatus status = check_output_names(line, writes_rows);
    if (status == ENSUE_OK && operands != RULE_FILES) {
        status = list_inputs(line, operands == INPUTS_OR_STDIN);
    }
    return status == ENSUE_OK && line->report_path ? report_check(line) : status;
}

/* Takes the first word that is no option. */
static const char *take_word(CommandLine *line) {
    const char *word = line->inputs[0];
    if (word) {
        memmove(line->inputs, line->inputs + 1, line->input_count-- * sizeof *line->inputs);
    }
    return word;
}

static EnsueStatus print(const char *text) {
    return fputs(text, stdout) < 0 || fflush(stdout) != 0 ? ENSUE_FAILED : ENSUE_OK;
}

static EnsueStatus dispatch(CommandLine *line) {
    const char *name = take_word(line);
    if (name && strcmp(name, "help") == 0) {
        line->wants_help = true;
        name = take_word(line);
    }
    if (!name && line->flag_count == 1 && strcmp(line->flags->name, "version") == 0) {
        printf("ensue %s", ensue_version());
        return print("\n");
    }
    if (!name) {
        return line->wants_help ? print(help) : (fputs(help, stderr), ENSUE_REFUSED);
    }
    Suggestion suggestion = {.wrong = text_of(name)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        suggestion_offer(&suggestion, text_of(commands[i].name));
        if (strcmp(name, commands[i].name) != 0) {
            continue;
        }
        if (line->wants_help) {
            return print(commands[i].help);
        }
        line->rule_path = line->rule_text || !commands[i].takes_rules ? NULL : take_word(line);
        if (commands[i].takes_rules && !line->rule_text && !line->rule_path) {
            return complain(ENSUE_REFUSED,
                            "%s needs rules: a file, or -e 'text'; see 'ensue %s --help'", name,
                            name);
        }

        bool is_about_run = commands[i].run == run_command || commands[i].run == check_command;
        if (line->is_service && !is_about_run) {
            return complain(
                ENSUE_REFUSED,
                "only 'ensue run' works with brokers, live inputs, --state and --metrics");
        }
        if ((line->key || line->at) && commands[i].run != explain_command) {
            return complain(ENSUE_REFUSED, "--%s is an option of 'ensue explain'",
                            line->key ? "key" : "at");
        }
        /* check takes the options of run, and acts on none. */
        line->report_path = commands[i].run == check_command ? NULL : line->report_path;
        if (line->report_path && !commands[i].takes_report) {
            return complain(ENSUE_REFUSED, "--report goes with run, mine and learn");
        }
        EnsueStatus status = check_files(line, commands[i].operands, is_about_run);
        return status == ENSUE_OK ? commands[i].run(line) : status;
    }
    return complain(ENSUE_REFUSED, "there is no command '%s'%s", SHOWN(text_of(name)),
                    suggestion.best.bytes ? SUGGESTED(&suggestion) : "; see 'ensue --help'");
}

int main(int count, char **words) {
    signal(SIGPIPE, SIG_IGN);
    CommandLine line;
    EnsueStatus status = command_line_parse(&line, words + (count > 0));
    status = status == ENSUE_OK ? dispatch(&line) : status;
    command_line_free(&line);
    return (int)status;
}
