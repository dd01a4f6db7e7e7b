#include "connect/file/fingerprint.h"

#include "base/hash.h"

#include <unistd.h>

enum { BLOCK_SIZE = 4096, MAX_BLOCKS = 64 };

uint64_t fingerprint_through(BlockReader *read_block, void *file, uint64_t length) {
    char block[BLOCK_SIZE];
    uint64_t count = MIN((length + BLOCK_SIZE - 1) / BLOCK_SIZE, MAX_BLOCKS);
    size_t size = MIN(length, BLOCK_SIZE);
    uint64_t hash = length;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t offset = i + 1 == count ? length - size : i * (length - size) / (count - 1);
        if (!read_block(file, offset, block, size)) {
            return 0;
        }
        hash = hash_long_text((Text){block, size}, hash);
    }
    return hash | 1;
}

static bool read_from_descriptor(void *descriptor, uint64_t offset, char *room, size_t size) {
    return pread(*(int *)descriptor, room, size, (off_t)offset) == (ssize_t)size;
}

uint64_t fingerprint_of(int descriptor, uint64_t length) {
    return fingerprint_through(read_from_descriptor, &descriptor, length);
}
