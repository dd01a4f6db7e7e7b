#include "base/names.h"
#include "cli/cli.h"
#include "connect/broker/broker.h"
#include "tools/learn/learner.h"
#include "tools/mine/miner.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void print_message(FILE *stream, const char *format, va_list arguments) {
    char message[MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    if (!stream) {
        progress_clear();
    }
    /* One that starts with its file and line needs no more. */
    const char *space = strchr(message, ' ');
    bool has_place = space && space - message > 2 && space[-1] == ':' && is_digit(space[-2]);
    fprintf(stream ? stream : stderr, "%s%s\n",
            has_place || strstr(message, ": error: ") || strstr(message, ": warning: ") ? ""
                                                                                        : "ensue: ",
            message);
}

EnsueStatus complain(EnsueStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(NULL, format, arguments);
    va_end(arguments);
    return status;
}

EnsueStatus complain_to(FILE *stream, EnsueStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message(stream, format, arguments);
    va_end(arguments);
    return status;
}

/* One of the command's own options. It has a place for its value, or else one for its being given.
 */
typedef struct OwnOption {
    const char *word;
    const char **value;
    bool *is_given;
} OwnOption;

/* Gives one without a word if there is none, and then offers each long name to the suggestion. */
static OwnOption own_option(CommandLine *line, const char *word, Suggestion *suggestion) {
    const OwnOption options[] = {
        {"-e", &line->rule_text, NULL},
        {"-o", &line->output_path, NULL},
        {"--output", &line->output_path, NULL},
        {"--rejects", &line->rejects_path, NULL},
        {"--report", &line->report_path, NULL},
        {"--state", &line->state_path, NULL},
        {"--checkpoint", &line->checkpoint, NULL},
        {"--metrics", &line->metrics, NULL},
        {"--broker-config", &line->broker_config, NULL},
        {"--key", &line->key, NULL},
        {"--at", &line->at, NULL},
        {"-h", NULL, &line->wants_help},
        {"--help", NULL, &line->wants_help},
        {"--stats", NULL, &line->wants_stats},
        {"--follow", NULL, &line->follows},
        {"--live", NULL, &line->is_live},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (strcmp(word, options[i].word) == 0) {
            return options[i];
        }
        suggestion_offer(suggestion, text_of(options[i].word + 2));
    }
    return (OwnOption){0};
}

static bool takes_value(const char *option) {
    return ensue_option_takes_value(option) || miner_has_option(option) ||
           learner_has_option(option);
}

/* Takes the option at `*at`, and moves on to its value if that is the next word. */
static EnsueStatus take_option(CommandLine *line, char ***at) {
    char *word = **at;
    char *value = word[1] == '-' ? strchr(word, '=') : NULL;
    if (value) {
        *value++ = '\0';
    }
    bool is_long = word[1] == '-';
    Suggestion suggestion = {.wrong = text_of(word + 1 + is_long)};
    OwnOption own = own_option(line, word, &suggestion);
    bool is_known_elsewhere = is_long && takes_value(word + 2);
    if (!value && (own.value || (!own.word && is_known_elsewhere))) {
        if (!(*at)[1]) {
            return complain(ENSUE_REFUSED, "%s needs a value", word);
        }
        value = *++*at;
    }
    if (own.value ? *own.value != NULL : own.word && value) {
        return complain(ENSUE_REFUSED, own.value ? "%s is given twice" : "%s takes no value", word);
    }
    if (own.value) {
        *own.value = value;
    } else if (own.word) {
        *own.is_given = true;
    } else if (!is_long) {
        return complain(ENSUE_REFUSED, "there is no option %s; see --help", SHOWN(text_of(word)));
    } else if (!is_known_elsewhere && suggestion.best.bytes && suggestion.distance <= 1) {
        /* The engine suggests only the options that it knows, so slips in the others are caught
         * here. */
        return complain(ENSUE_REFUSED, "there is no option --%s%s", SHOWN(suggestion.wrong),
                        SUGGESTED(&suggestion));
    } else {
        line->flags[line->flag_count++] = (Flag){word + 2, value};
    }
    return ENSUE_OK;
}

static bool reads_broker(const CommandLine *line) {
    for (size_t i = 0; i < line->input_count; i++) {
        const char *word = line->inputs[i];
        const char *equals = strchr(word, '=');
        if (is_broker_address(word) || (equals && is_broker_address(equals + 1))) {
            return true;
        }
    }
    return false;
}

static bool asks_for_service(const CommandLine *line) {
    return line->follows || line->is_live || line->state_path || line->checkpoint ||
           line->metrics || line->broker_config || reads_broker(line) ||
           (line->output_path && is_broker_address(line->output_path));
}

EnsueStatus command_line_parse(CommandLine *line, char **words) {
    size_t count = 0;
    while (words[count]) {
        count++;
    }
    *line = (CommandLine){.flags = calloc(count + 1, sizeof(Flag)),
                          .inputs = calloc(count + 1, sizeof(char *))};
    if (!line->flags || !line->inputs) {
        return complain(ENSUE_FAILED, "out of memory");
    }
    bool takes_options = true;
    for (char **at = words; *at; at++) {
        if (takes_options && strcmp(*at, "--") == 0) {
            takes_options = false;
        } else if (!takes_options || (*at)[0] != '-' || !(*at)[1]) {
            line->inputs[line->input_count++] = *at;
        } else if (take_option(line, &at) != ENSUE_OK) {
            return ENSUE_REFUSED;
        }
    }
    line->is_service = asks_for_service(line);
    line->are_pipes_live = line->is_live || line->follows || reads_broker(line);
    return ENSUE_OK;
}

void command_line_free(CommandLine *line) {
    for (size_t i = 0; i < line->source_count; i++) {
        free(line->sources[i].path);
    }
    free(line->sources);
    free(line->flags);
    free(line->inputs);
}
