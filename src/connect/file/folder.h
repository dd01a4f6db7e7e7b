/* The files of a folder that is an input. */
#ifndef CONNECT_FILE_FOLDER_H
#define CONNECT_FILE_FOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Each path, and the list, is from malloc. */
typedef struct Paths {
    char **items;
    size_t count, capacity;
} Paths;

typedef struct FolderVisitor {
    void *user;
    /* Whether a file or a subfolder is to be left out. */
    bool (*excludes)(void *user, const char *path, const struct stat *identity);
    /* Of what is passed over, though it might hold data. */
    void (*passes_over)(void *user, const char *path, const char *why);
    void (*fails)(void *user, const char *path, int error);
} FolderVisitor;

/* Lists the regular files in and below it, in the order of their paths' bytes. Links are followed,
 * and each file is listed once, by its own name if that is in the folder. False if it failed. */
bool folder_list(const char *folder, const FolderVisitor *visitor, Paths *files);
void paths_free(Paths *paths);

#endif
