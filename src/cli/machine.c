/* What this process may use. */
#include "cli/cli.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t number_in_file(const char *path) {
    char line[32] = "";
    FILE *file = fopen(path, "r");
    if (!file) {
        return SIZE_MAX;
    }
    bool has_number = fgets(line, sizeof line, file) && is_digit(line[0]);
    fclose(file);
    return has_number ? strtoull(line, NULL, 10) : SIZE_MAX;
}

static size_t memory_available(void) {
    static const char *const container_limits[] = {"/sys/fs/cgroup/memory.max",
                                                   "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < COUNT_OF(container_limits); i++) {
        size_t limit = number_in_file(container_limits[i]);
        size = MIN(size, limit);
    }
    struct rlimit addresses;
    return getrlimit(RLIMIT_AS, &addresses) == 0 ? MIN(size, addresses.rlim_cur) : size;
}

Shown default_memory_limit(void) {
    Shown size;
    snprintf(size.string, sizeof size.string, "%zu", memory_available() / 2);
    return size;
}

size_t cores_available(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

/* Pipes and followed files are all open at once. */
void allow_many_open_files(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}
