/* The command: the library's first client. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/text.h"
#include "connect/file_sink.h"
#include "connect/file_source.h"
#include "ensue.h"

typedef struct Flag {
    const char *name, *value;
} Flag;

/* A command line, without the command's own name. */
typedef struct CommandLine {
    const char *rule_text, *rule_path;
    const char *output_path, *rejects_path;
    bool wants_help, wants_stats;
    Flag *flags; /* for the engine */
    char **inputs;
    size_t flag_count, input_count;
} CommandLine;

/* An engine with its files. */
typedef struct Job {
    const CommandLine *line;
    Ensue *engine;
    FileSource *sources;
    const char **paths;
    size_t source_count;
    FileSink rows, rejects;
} Job;

/* command_line.c */
EnsueStatus command_line_parse(CommandLine *line, char **words);
void command_line_free(CommandLine *line);

/* Prints the message, and returns the status. */
EnsueStatus complain(EnsueStatus status, const char *format, ...) PRINTF_LIKE(2, 3);

/* job.c */
EnsueStatus job_open(Job *job, const CommandLine *line);
EnsueStatus job_work(Job *job, EnsueStatus (*work)(Ensue *, EnsueRequest *));
void job_close(Job *job);

/* machine.c */
size_t memory_available(void);
void allow_many_open_files(void);

/* One file for each command. */
extern const char run_help[], check_help[];
EnsueStatus run_command(CommandLine *line);
EnsueStatus check_command(CommandLine *line);

#endif
