/* The folder of --state: a lock, the last checkpoint, and the one before it. */
#ifndef CONNECT_FILE_STATE_FOLDER_H
#define CONNECT_FILE_STATE_FOLDER_H

#include "base/text.h"
#include "connect/file/mapped_file.h"
#include "connect/file/scratch_file.h"

typedef enum Generation { CHECKPOINT_LAST, CHECKPOINT_BEFORE } Generation;

typedef struct StateFolder {
    int descriptor, lock; /* -1 until it is open */
    char identity[24];    /* random, and the same in every run */
    bool is_last_damaged; /* so it must not take the place of the one before */
} StateFolder;

extern const char *const checkpoint_names[2];

/* Each returns 0 or an errno value. Opening makes the folder, and gives EWOULDBLOCK if it is in
 * use. */
int state_folder_open(StateFolder *folder, const char *path);
int state_folder_map(const StateFolder *folder, Generation generation, MappedFile *file);

/* A new checkpoint is created and written. Committing syncs it, makes it the last one and closes
 * it. Discarding removes and closes it. */
int state_folder_create(const StateFolder *folder, ScratchFile *file);
int state_folder_commit(StateFolder *folder, ScratchFile *file);
void state_folder_discard(const StateFolder *folder, ScratchFile *file);

void state_folder_close(StateFolder *folder);

/* Makes the name of a new file last. */
int sync_parent_of(const char *path);

#endif
