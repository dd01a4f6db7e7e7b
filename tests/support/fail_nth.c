/* For LD_PRELOAD: makes one call that writes, syncs or renames fail, the one numbered by FAIL_NTH,
 * and then says so on standard error. A write first gets half of its bytes out. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(void) {
    static const char news[] = "(a call was made to fail)\n";
    static long count;
    const char *nth = getenv("FAIL_NTH");
    if (!nth || ++count != strtol(nth, NULL, 10)) {
        return false;
    }
    syscall(SYS_write, STDERR_FILENO, news, sizeof news - 1);
    return true;
}

static int failure(void) {
    errno = EIO;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */
ssize_t write(int descriptor, const void *bytes, size_t length) {
    bool is_failed = descriptor > STDERR_FILENO && fails();
    ssize_t count = syscall(SYS_write, descriptor, bytes, is_failed ? length / 2 : length);
    return is_failed ? failure() : count;
}

ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset) {
    bool is_failed = fails();
    ssize_t count =
        syscall(SYS_pwrite64, descriptor, bytes, is_failed ? length / 2 : length, offset);
    return is_failed ? failure() : count;
}

int fsync(int descriptor) {
    return fails() ? failure() : (int)syscall(SYS_fsync, descriptor);
}

int fdatasync(int descriptor) {
    return fails() ? failure() : (int)syscall(SYS_fdatasync, descriptor);
}

int ftruncate(int descriptor, off_t length) {
    return fails() ? failure() : (int)syscall(SYS_ftruncate, descriptor, length);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return fails() ? failure() : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
