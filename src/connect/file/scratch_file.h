/* A temporary file in TMPDIR, made at the first write. It has no name, so it goes when it is closed
 * or the process dies. A zeroed one is ready. */
#ifndef CONNECT_FILE_SCRATCH_FILE_H
#define CONNECT_FILE_SCRATCH_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ScratchFile {
    int descriptor;
    bool is_open;
    uint64_t written_count, read_count; /* bytes */
} ScratchFile;

/* Each returns 0 or an errno value. */
int scratch_file_write(ScratchFile *file, uint64_t offset, const char *bytes, size_t length);
int scratch_file_read(ScratchFile *file, uint64_t offset, char *room, size_t length);

void scratch_file_close(ScratchFile *file);

#endif
