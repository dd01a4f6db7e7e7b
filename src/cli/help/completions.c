/* Completions for bash, zsh and fish: the commands, and the options that each one offers. */
#include "cli/help/help.h"

static void print_options(FILE *out, const Command *command, const char *prefix) {
    const EnsueOption *option;
    for (size_t i = 0; (option = ensue_option_at(i)); i++) {
        if (option->shown_by & command->id &&
            option == ensue_option_named(option->name, command->id)) {
            fprintf(out, "%s%s ", prefix, option->name);
        }
    }
    fprintf(out, "%shelp", prefix);
}

void print_bash_completions(FILE *out) {
    fputs("_ensue() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} words=\n"
          "    if ((COMP_CWORD == 1)); then\n"
          "        words='--help --version",
          out);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(out, " %s", (*command)->name);
    }
    fputs("'\n"
          "    elif [[ $word == -* ]]; then\n"
          "        case ${COMP_WORDS[1]} in\n",
          out);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(out, "        %s) words='", (*command)->name);
        print_options(out, *command, "--");
        fputs("' ;;\n", out);
    }
    fputs("        esac\n"
          "    fi\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _ensue ensue\n",
          out);
}

void print_zsh_completions(FILE *out) {
    fputs("#compdef ensue\n"
          "if ((CURRENT == 2)); then\n"
          "    local -a names=(\n",
          out);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(out, "        \"%s:%s\"\n", (*command)->name, (*command)->purpose);
    }
    fputs("    )\n"
          "    _describe command names\n"
          "elif [[ $PREFIX == -* ]]; then\n"
          "    case $words[2] in\n",
          out);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(out, "    %s) compadd -- ", (*command)->name);
        print_options(out, *command, "--");
        fputs(" ;;\n", out);
    }
    fputs("    esac\n"
          "else\n"
          "    _files\n"
          "fi\n",
          out);
}

void print_fish_completions(FILE *out) {
    for (const Command *const *command = commands; *command; command++) {
        fprintf(out, "complete -c ensue -f -n __fish_use_subcommand -a %s -d \"%s\"\n",
                (*command)->name, (*command)->purpose);
        fprintf(out, "complete -c ensue -n '__fish_seen_subcommand_from %s' ", (*command)->name);
        print_options(out, *command, "-l ");
        fputc('\n', out);
    }
}
