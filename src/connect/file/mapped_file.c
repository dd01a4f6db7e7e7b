#include "connect/file/mapped_file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>

int mapped_file_open(MappedFile *file, int descriptor) {
    struct stat status;
    *file = (MappedFile){0};
    if (fstat(descriptor, &status) != 0) {
        return errno;
    }
    if (S_ISDIR(status.st_mode)) {
        return EISDIR;
    }
    size_t length = (size_t)status.st_size;
    void *bytes = length > 0 ? mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    if (bytes == MAP_FAILED) {
        return errno;
    }
    *file = (MappedFile){bytes, length};
    return 0;
}

void mapped_file_evict(void *file) {
    const MappedFile *own = file;
    madvise(own->bytes, own->length, MADV_DONTNEED);
}

void mapped_file_close(MappedFile *file) {
    if (file->bytes) {
        munmap(file->bytes, file->length);
    }
    *file = (MappedFile){0};
}
