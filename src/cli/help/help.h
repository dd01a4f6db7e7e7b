/* The help, the man page and the shells' completions, from the commands and the table of options.
 */
#ifndef CLI_HELP_HELP_H
#define CLI_HELP_HELP_H

#include "cli/cli.h"

void print_overview(FILE *out);
void print_help(FILE *out, const Command *command);

/* For "man", "bash", "zsh" or "fish". False for any other word. */
bool print_for_installing(FILE *out, const char *word);

/* Gives the next option that the command's help describes, from `*index` on, or null. */
const EnsueOption *next_described(const Command *command, size_t *index);
Shown option_usage(const EnsueOption *option); /* such as "--tz ZONE" */

/* On the options that the command shares with run, or empty. */
typedef struct Sentence {
    char text[512];
} Sentence;

Sentence shared_options(const Command *command);

void print_man_page(FILE *out);
void print_bash_completions(FILE *out);
void print_zsh_completions(FILE *out);
void print_fish_completions(FILE *out);

#endif
