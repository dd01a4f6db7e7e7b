/* From the values of -o to the outputs of a run. */
#include "cli/cli.h"

#include <unistd.h>

/* As in dt=2025/alerts.csv. */
static bool lies_in_folder(char *word) {
    char *slash = strchr(word, '/');
    if (!slash) {
        return false;
    }
    *slash = '\0';
    struct stat folder;
    bool is_there = stat(word, &folder) == 0 && S_ISDIR(folder.st_mode);
    *slash = '/';
    return is_there;
}

/* Splits [RULES=]DESTINATION in place, unless all of it is an address or a path. */
static NamedOutput split_rules(char *word) {
    char *equals = strchr(word, '=');
    bool is_whole = !equals || equals == word || is_broker_address(word);
    if (!is_whole && !is_broker_address(equals + 1)) {
        is_whole = word + strcspn(word, "/.") < equals || access(word, F_OK) == 0 ||
                   (equals[1] != '/' && lies_in_folder(word));
    }
    if (is_whole) {
        return (NamedOutput){.path = word};
    }
    *equals = '\0';
    return (NamedOutput){equals + 1, .rules = word};
}

EnsueStatus list_output(CommandLine *line, char *word) {
    NamedOutput output = split_rules(word);
    line->outputs[line->output_count++] = output;
    return output.rules && !*output.path
               ? complain(ENSUE_REFUSED, "-o %s= needs a file or an address after the =",
                          SHOWN(text_of(output.rules)))
               : ENSUE_OK;
}

EnsueStatus finish_output_list(CommandLine *line) {
    NamedOutput *standard = NULL;
    bool are_all_taken = false;
    for (NamedOutput *output = line->outputs; output < line->outputs + line->output_count;
         output++) {
        are_all_taken |= !output->rules;
        if (strcmp(output->path, "-") != 0) {
            continue;
        }
        if (standard) {
            return complain(ENSUE_REFUSED,
                            "standard output is given twice; name its rules together, as in a,b=-");
        }
        standard = output;
    }
    if (!are_all_taken && !standard) {
        standard = &line->outputs[line->output_count++];
        *standard = (NamedOutput){"-", .is_implied = true};
    }
    if (!are_all_taken) {
        standard->takes_others = line->output_count > 1 || standard->rules;
    }
    return ENSUE_OK;
}
