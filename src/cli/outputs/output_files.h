/* What the files of rows and rejects need beyond being opened: privacy, and surviving rotation. */
#ifndef CLI_OUTPUTS_OUTPUT_FILES_H
#define CLI_OUTPUTS_OUTPUT_FILES_H

#include "cli/outputs/outputs.h"

/* For --rejects, before it is opened. */
void protect_as_inputs(FileSink *sink, const CommandLine *line);

/* outputs_open, and all of that. */
EnsueStatus output_files_open(Job *job, bool is_live);
void output_files_free(Job *job);

#endif
