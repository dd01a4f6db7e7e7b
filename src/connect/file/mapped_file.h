/* A whole file in the address space, of which only what is being read need be resident. */
#ifndef CONNECT_FILE_MAPPED_FILE_H
#define CONNECT_FILE_MAPPED_FILE_H

#include <stddef.h>

typedef struct MappedFile {
    char *bytes; /* null if the file is empty */
    size_t length;
} MappedFile;

int mapped_file_open(MappedFile *file, int descriptor); /* returns 0 or an errno value */

/* Drops the pages of a MappedFile. Each comes back when it is read again. */
void mapped_file_evict(void *file);

void mapped_file_close(MappedFile *file); /* which may be zeroed */

#endif
