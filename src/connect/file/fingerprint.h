/* Tells whether the start of a file is still what it was. It reads at most 256 KB, in blocks that
 * are spread evenly over that part and include both its ends. */
#ifndef CONNECT_FILE_FINGERPRINT_H
#define CONNECT_FILE_FINGERPRINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 0 if the file is shorter than that, or cannot be read. */
uint64_t fingerprint_of(int descriptor, uint64_t length);

typedef bool BlockReader(void *file, uint64_t offset, char *room, size_t size);
uint64_t fingerprint_through(BlockReader *read_block, void *file, uint64_t length);

#endif
