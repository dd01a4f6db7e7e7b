/* The man page, in roff. */
#include "cli/help/help.h"

/* Each line gets a mark of no width, so that none is taken for a request. */
static void print_escaped(FILE *out, const char *text) {
    for (const char *at = text; *at; at++) {
        fputs(at == text || at[-1] == '\n' ? "\\&" : "", out);
        fputs(*at == '\\'   ? "\\e"
              : *at == '-'  ? "\\-"
              : *at == '\'' ? "\\(aq"
                            : (char[]){*at, '\0'},
              out);
    }
    if (*text && !text_ends_with(text_of(text), text_of("\n"))) {
        fputc('\n', out);
    }
}

static void print_paragraph(FILE *out, const char *text) {
    if (text && *text) {
        fputs(".PP\n", out);
        print_escaped(out, text);
    }
}

static void print_section(FILE *out, const Command *command) {
    fputs(".SH \"ENSUE ", out);
    for (const char *letter = command->name; *letter; letter++) {
        fputc(*letter - 'a' + 'A', out);
    }
    fprintf(out, "\"\n.B ensue %s\n", command->name);
    print_escaped(out, command->arguments);
    print_escaped(out, command->needed + (*command->needed == ' '));
    fputs("[OPTION...]\n", out);
    print_paragraph(out, command->about);
    print_paragraph(out, shared_options(command).text);
    print_paragraph(out, command->notes);
    fputs(".SS Examples\n.EX\n", out);
    print_escaped(out, command->examples);
    fputs(".EE\n", out);
    const char *heading = "";
    const EnsueOption *option;
    for (size_t i = 0; (option = next_described(command, &i)); heading = option->heading) {
        if (strcmp(option->heading, heading) != 0) {
            fprintf(out, ".SS \"%s\"\n", option->heading);
        }
        fputs(".TP\n.B\n", out);
        print_escaped(out, option_usage(option).string);
        print_escaped(out, option->help);
    }
}

void print_man_page(FILE *out) {
    fprintf(out, ".TH ENSUE 1 \"\" \"ensue %s\" \"User Commands\"\n", ensue_version());
    fputs(".SH NAME\nensue \\- find patterns and trends in streams of events\n.SH SYNOPSIS\n", out);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(out, ".TP\n\\fBensue %s\\fR %s\n", (*command)->name, (*command)->arguments);
        print_escaped(out, (*command)->purpose);
    }
    for (const Command *const *command = commands; *command; command++) {
        print_section(out, *command);
    }
    fputs(
        ".SH \"SEE ALSO\"\nThe manual and the examples are in share/doc/ensue, under the prefix.\n",
        out);
}
